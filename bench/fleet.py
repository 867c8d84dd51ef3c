#!/usr/bin/env python3
"""Measures `gpuvet fleet report` on generated fleets, and how many nodes it wrongly suspects.

A node has 8 GPUs, each with 60 checks of 6 metrics and 50 samples: 0.6 MB. Prints a Markdown table.
"""

import argparse
import json
import math
import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import InvalidRunError, execute

GPUS, CHECKS, SAMPLES = 8, 60, 50
# Name, unit, which way is better, the usual value, and the scatter from one measurement to the next.
METRICS = [
    ("bandwidth", "GB/s", "higher", 3000.0, 0.005),
    ("rate", "Top/s", "higher", 700.0, 0.015),
    ("to_device", "GB/s", "higher", 40.0, 0.01),
    ("latency", "us", "lower", 4.0, 0.05),
    ("power_mean", "W", "", 690.0, 0.02),
    ("temperature_max", "C", "", 65.0, 0.05),
]
PLANTED_LAG = 0.2  # in one rate of one GPU, in every 200th node


def line(event: str, **fields: object) -> str:
    """With %.17g for each "#", to be filled in later."""
    return json.dumps({"event": event, **fields}, separators=(",", ":")).replace('"#"', "%.17g") + "\n"


def gpu_template(device: str) -> str:
    metrics: dict[str, dict[str, object]] = {}
    for name, unit, better, usual, scatter in METRICS:
        metrics[name] = {"value": "#", "unit": unit}
        if better:
            limit = {"min": usual / 2} if better == "higher" else {"max": usual * 5}
            metrics[name] |= {"better": better, "noise": usual * scatter, **limit, "limit_source": "the peak"}
    readings = {"clock_mhz": 1980, "link_generation": 5, "link_width": 16, "memory_clock_mhz": 2619}
    readings |= {"memory_temperature_celsius": 71, "power_watts": 690, "temperature_celsius": 65}
    readings |= {"throttle_hardware": 0, "throttle_power": 1, "throttle_thermal": 0}
    check = {"device": device, "status": "pass", "message": "", "seconds": 0.153211, "metrics": metrics}
    check |= {"at": 3.141592, "compile_seconds": 0.031, "cached": True, "required": True, "line": 12}
    check |= {"file": "/opt/gpuvet/share/gpuvet/suites/hardware/burn.toml"}
    check |= {"description": "Each product matches an answer that is known to the host, at a sustained rate."}
    samples = (line("sample", device=device, at=at / 5, readings=readings) for at in range(SAMPLES))
    return "".join(samples) + "".join(line("check", id=f"hardware/check-{n}", **check) for n in range(CHECKS))


def healthy_figures(chance: random.Random, slot: int) -> list[float]:
    """Chips differ by 1%, half the slots have a link 12% slower, and scatter is wider on its bad side."""
    chip = chance.gauss(0, 0.01)
    figures = []
    for name, _, better, usual, scatter in METRICS * CHECKS:
        loss = chip + scatter * (chance.gauss(0, 1) + chance.expovariate(3))
        loss += 0.12 if name == "to_device" and slot >= GPUS / 2 else 0
        figures.append(usual * math.exp(-loss if better == "higher" else loss))
    return figures


def generate(folder: Path, nodes: range) -> None:
    templates = [gpu_template(f"cuda:{slot}") for slot in range(GPUS)]
    for node in nodes:
        chance = random.Random(node)
        text = line("start", format=1, host=f"gpu{node:05}", command="qualify", level="quick")
        for slot in range(GPUS):
            facts = {"device_name": "Generated GPU", "uuid": f"GPU-{node}-{slot}", "driver_version": "13.0"}
            facts |= {"kernel_driver": "570.86" if node % 500 == 333 else "580.178", "firmware": "96.00.99"}
            text += line("device", device=f"cuda:{slot}", cases=CHECKS, facts=facts)
        for slot, template in enumerate(templates):
            figures = healthy_figures(chance, slot)
            if node % 200 == 77 and slot == 3:
                figures[1] *= 1 - PLANTED_LAG
            text += template % tuple(figures)
        (folder / f"gpu{node:05}.jsonl").write_text(text + line("end", verdict="pass", seconds=9.5))


def seconds_to_open(chromium: str, page: Path) -> float:
    """From starting the browser to having a screenshot."""
    with tempfile.TemporaryDirectory() as profile:
        command = [
            chromium,
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
        ]
        command += [
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--window-size=1280,1000",
        ]
        command += [f"--user-data-dir={profile}", f"--screenshot={profile}/shot.png", page.as_uri()]
        no_bus = dict.fromkeys(("DBUS_SYSTEM_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"), "disabled:")
        return execute(command + (["--no-sandbox"] if os.geteuid() == 0 else []), no_bus).seconds


def measure(gpuvet: str, chromium: str, folder: Path, nodes: int, runs: int) -> str:
    page = folder / "fleet.html"
    command = [gpuvet, "fleet", "report", str(folder), "--html", str(page)]
    watched = execute(command, {})
    if f"{nodes} of {nodes} nodes passed" not in watched.output:
        raise InvalidRunError(f"every node should pass:\n{watched.output[-2000:]}")
    lagging = {int(node) for node in re.findall(r"gpu(\d+) +lagging", watched.output)}
    planted = set(range(77, nodes, 200))
    timed = [execute(command, {}) for _ in range(runs)]
    seconds, processor = median(run.seconds for run in timed), median(run.processor_seconds for run in timed)
    opening = median(seconds_to_open(chromium, page) for _ in range(runs))
    size = sum(file.stat().st_size for file in folder.glob("*.jsonl"))
    return (
        f"| {nodes:,} | {size / 1e9:.2f} GB | {seconds:.2f} s | {processor:.2f} s "
        f"| {watched.peak_bytes / 1e6:.0f} MB | {page.stat().st_size / 1e6:.1f} MB | {opening:.2f} s "
        f"| {len(lagging & planted)} of {len(planted)} | {len(lagging - planted)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpuvet", required=True)
    parser.add_argument("--chromium", default=shutil.which("chromium"), required=not shutil.which("chromium"))
    parser.add_argument("--nodes", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| Nodes | Results | Time | CPU time | Peak memory | Page | Opens in | Laggards | False alarms |")
    print("| --- " * 9 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        made = 0
        for nodes in sorted(options.nodes):
            generate(folder, range(made, nodes))
            made = nodes
            print(measure(options.gpuvet, options.chromium, folder, nodes, options.runs), flush=True)
        (folder / "empty.html").write_text("<!DOCTYPE html>")
        empty = median(seconds_to_open(options.chromium, folder / "empty.html") for _ in range(options.runs))
        print(f"\nThe browser takes {empty:.2f} s of that for an empty page.")


if __name__ == "__main__":
    try:
        main()
    except InvalidRunError as error:
        sys.exit(str(error))
