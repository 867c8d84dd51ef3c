#!/usr/bin/env python3
"""Times `report`, `compare` and `calibrate` on generated results files. Prints a Markdown table."""

import argparse
import json
import math
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from fleet import seconds_to_open
from measure import InvalidRunError, execute, print_heading

OUTPUTS = ("html", "markdown", "csv", "junit", "ocp", "prometheus")


@dataclass(frozen=True)
class Shape:
    title: str
    devices: int
    cases: int  # of each device
    seconds: int
    samples: int  # of each device


SHAPES = (
    Shape("1 GPU, 50 cases, 100 samples", 1, 50, 10, 100),
    Shape("8 GPUs, 10,000 cases", 8, 1250, 600, 0),
    Shape("8 GPUs, 100,000 cases", 8, 12_500, 6000, 0),
    Shape("8 GPUs, 400 cases, 2 hours at 10 samples a second", 8, 50, 7200, 72_000),
)


def events(shape: Shape) -> Iterator[dict[str, object]]:
    noise = random.Random(1)
    devices = [f"cuda:{index}" for index in range(shape.devices)]
    yield {
        "event": "start",
        "format": 1,
        "host": "node",
        "time": "2027-01-02T09:30:00Z",
        "command": "qualify",
    }
    for device in devices:
        facts = {"device_name": "GPU", "uuid": f"GPU-{noise.getrandbits(128):032x}", "power_limit_watts": 700}
        yield {"event": "device", "device": device, "cases": shape.cases, "facts": facts}
    for sample in range(shape.samples):
        at = sample * shape.seconds / shape.samples
        load = abs(math.sin(at * 9 / shape.seconds))
        for device in devices:
            readings = {
                "power_watts": round(100 + 590 * load + noise.gauss(0, 3), 1),
                "temperature_celsius": round(35 + 40 * load),
                "clock_mhz": 1980 - 15 * round(40 * load),
                "throttle_power": int(load > 0.9),
                "throttle_thermal": 0,
                "link_width": 16,
            }
            yield {"event": "sample", "device": device, "at": at, "readings": readings}
    for case in range(shape.cases):
        for device in devices:
            rate = {"value": noise.gauss(3000, 9), "unit": "GB/s", "min": 2000, "limit_source": "60% of peak"}
            yield {
                "event": "check",
                "id": f"suite-{case % 7}/check[n={case}]",
                "device": device,
                "status": "pass",
                "seconds": 0.01,
                "at": case * shape.seconds / shape.cases,
                "metrics": {"rate": rate, "max_ulp": {"value": 0.5, "unit": "ulp"}},
                "description": "One sentence that says what the check does, and what it expects of a GPU.",
                "file": "suites/suite.toml",
                "line": 3,
            }
    yield {"event": "end", "verdict": "pass", "seconds": shape.seconds}


def row(shape: Shape, gpuvet: str, chromium: str, folder: Path) -> str:
    results, page = folder / "results.jsonl", folder / "report.html"
    with results.open("w") as file:
        file.writelines(json.dumps(event, separators=(",", ":")) + "\n" for event in events(shape))

    copy = shutil.copy(results, folder / "later.jsonl")

    def command(outputs: tuple[str, ...]) -> list[str]:
        return [
            gpuvet,
            "report",
            str(results),
            *(f"--{output}={folder}/report.{output}" for output in outputs),
        ]

    def seconds(outputs: tuple[str, ...]) -> float:
        return median(execute(command(outputs), {}).seconds for _ in range(3))

    cells = [
        shape.title,
        f"{results.stat().st_size / 1e6:.2f} MB",
        f"{seconds(('html',)):.3f} s",
        f"{page.stat().st_size / 1e6:.2f} MB",
        f"{median(seconds_to_open(chromium, page) for _ in range(3)):.2f} s",
        f"{seconds(OUTPUTS):.3f} s",
        f"{execute(command(OUTPUTS), {}).peak_bytes / 1e6:.0f} MB",
        f"{execute([gpuvet, 'compare', str(results), str(copy)], {}).seconds:.3f} s",
        f"{execute([gpuvet, 'calibrate', str(results)], {}).seconds:.3f} s",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpuvet", default="build/bin/gpuvet")
    parser.add_argument("--chromium", default="chromium")
    options = parser.parse_args()
    print_heading(
        "Run",
        "Results file",
        "`--html`",
        "Page",
        "Opens in",
        "All six outputs",
        "Their peak memory",
        "`compare`",
        "`calibrate`",
    )
    try:
        for shape in SHAPES:
            with tempfile.TemporaryDirectory() as folder:
                print(row(shape, options.gpuvet, options.chromium, Path(folder)), flush=True)
    except InvalidRunError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
