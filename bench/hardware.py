#!/usr/bin/env python3
"""Measures gpuvet's hardware checks beside the tools that they replace. Prints a Markdown table.

Each peer is optional, and all use the first visible GPU. The exit status is 1 if a target is missed, and 2 if
a run is invalid.
"""

import argparse
import csv
import json
import math
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import burn
from measure import InvalidRunError, caches_in, execute

# By the case's name, then the metric's. "seconds" is the case's own time.
Metrics = dict[str, dict[str, float]]

BURN_SECONDS = 4


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    ours: float
    target: str
    met: bool | None  # None where that takes a peer which was not given
    peer: str = ""
    theirs: float | None = None


def run_checks(given: argparse.Namespace, *selection: str) -> Metrics:
    """With an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.jsonl")
        command = [str(given.gpuvet), "run", *selection, "--backend", given.backend, "--device", "0"]
        execute([*command, "--results", str(results)], caches_in(Path(folder)))
        events = [json.loads(line) for line in results.read_text().splitlines()]
    return {
        event["id"].split("/", 1)[1]: {name: metric["value"] for name, metric in event["metrics"].items()}
        | {"seconds": event["seconds"]}
        for event in events
        if event["event"] == "check" and event["status"] == "pass"
    }


def figures(pattern: str, output: str) -> list[float]:
    if found := re.findall(pattern, output, re.MULTILINE):
        return [float(figure) for figure in found]
    raise InvalidRunError(f"nothing matches {pattern!r} in:\n{output[-2000:]}")


def near(ours: float, theirs: float | None, slack: float) -> bool | None:
    return None if theirs is None else ours >= (1 - slack) * theirs


def memory_rows(ours: Metrics, memtest: Path | None) -> Iterator[Row]:
    inversions = stress = None
    if memtest:
        output = execute(
            [str(memtest), "--device", "0", "--disable_all", "--enable_test", "2", "--num_passes", "1"], {}
        ).output
        inversions = figures(r"Test2 finished in ([\d.]+) seconds", output)[0]
        options = [
            "--device",
            "0",
            "--stress",
            "--num_passes",
            "1",
            "--max_num_blocks",
            "2000",
            "--verbose",
            "1",
        ]
        # It divides mebibytes by milliseconds.
        stress = (
            figures(r"bandwidth=([\d.]+) GB/s", execute([str(memtest), *options], {}).output)[0] * 2**20 / 1e6
        )
    seconds = ours["moving-inversions"]["test_seconds"]
    yield Row(
        "Moving inversions, 8 passes", "s", seconds, "0.3 s", seconds <= 0.3, "cuda_memtest 2", inversions
    )
    patterns = [metrics for metrics in ours.values() if "share_of_free" in metrics]
    rate = min(metrics["bandwidth"] for metrics in patterns)
    yield Row(
        "Slowest memory pattern", "GB/s", rate, "2,900 GB/s", rate >= 2900, "cuda_memtest stress", stress
    )
    share = 100 * min(metrics["share_of_free"] for metrics in patterns)
    yield Row("Free memory covered", "%", share, "98%", share >= 98)


def triad_rows(ours: Metrics, babelstream: Path | None) -> Iterator[Row]:
    rate = seconds = None
    if babelstream:
        # Arrays of 1 GiB, like gpuvet's, give a higher figure than its default.
        run = execute([str(babelstream), "--csv", "--arraysize", str(2**27)], {})
        rates = [float(row[4]) / 1e3 for row in csv.reader(run.output.splitlines()) if row[:1] == ["Triad"]]
        if not rates:
            raise InvalidRunError(f"BabelStream gave no triad:\n{run.output[-2000:]}")
        rate, seconds = rates[0], run.seconds
    triad = ours["memory[operation=triad]"]
    yield Row(
        "Triad",
        "GB/s",
        triad["bandwidth"],
        "within 2%",
        near(triad["bandwidth"], rate, 0.02),
        "BabelStream",
        rate,
    )
    yield Row("Triad, time", "s", triad["seconds"], "0.3 s", triad["seconds"] <= 0.3, "BabelStream", seconds)


def link_rows(ours: Metrics, nvbandwidth: Path | None) -> Iterator[Row]:
    tests = {
        "to_device": ["host_to_device_memcpy_ce"],
        "to_host": ["device_to_host_memcpy_ce"],
        # Each of these gives one direction while the other is busy.
        "both_ways": ["host_to_device_bidirectional_memcpy_ce", "device_to_host_bidirectional_memcpy_ce"],
    }
    names = [name for group in tests.values() for name in group]
    run = execute([str(nvbandwidth), "--testcase", *names], {}) if nvbandwidth else None
    link = ours["host-link"]
    for metric, group in tests.items():
        rate = sum(figures(rf"^SUM {name} ([\d.]+)", run.output)[0] for name in group) if run else None
        work = f"Host link, {metric.replace('_', ' ')}"
        yield Row(
            work, "GB/s", link[metric], "within 5%", near(link[metric], rate, 0.05), "nvbandwidth", rate
        )
    seconds = run.seconds if run else None
    yield Row(
        "Host link, time", "s", link["seconds"], "1.5 s", link["seconds"] <= 1.5, "nvbandwidth", seconds
    )


def burn_rows(given: argparse.Namespace) -> Iterator[Row]:
    formats = ["fp16", "tf32"]  # gpu-burn -tc multiplies in TF32
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "bench.toml")
        suite.write_text(burn.SUITE.format(formats=formats, method="library", seconds=BURN_SECONDS))
        ours = run_checks(given, str(suite))
    fp16, tf32 = (ours[f"burn[format={name}]"] for name in formats)
    seconds = fp16.get("seconds_to_full_power", math.inf)
    yield Row("Burn, to 98% of the power limit", "s", seconds, "2 s", seconds <= 2)

    options = argparse.Namespace(peer_python=given.peer_python, seconds=BURN_SECONDS)
    cublas = burn.peer_rates(options, formats) if given.peer_python else {}
    for name, metrics in zip(formats, (fp16, tf32), strict=True):
        rate, theirs = metrics["rate"], cublas.get(name)
        yield Row(
            f"Burn, {name}, checked", "TFLOP/s", rate, "95%", near(rate, theirs, 0.05), "cuBLAS", theirs
        )
    if given.gpu_burn:
        kernel = str(given.gpu_burn.with_name("compare.fatbin"))
        options_of_peer = ["-tc", "-c", kernel, "-stts", "1", str(2 * BURN_SECONDS)]
        output = execute([str(given.gpu_burn), *options_of_peer], {}).output
        theirs = figures(r"\(([\d.]+) Gflop/s\)", output)[-1] / 1e3
        rate = tf32["rate"]
        yield Row("Burn, tf32, checked", "TFLOP/s", rate, "no slower", rate >= theirs, "gpu-burn -tc", theirs)


def all_rows(given: argparse.Namespace) -> Iterator[Row]:
    quick = ["hardware", "--tag", "quick", "--filter"]
    bandwidth = run_checks(given, *quick, "hardware-bandwidth/*")
    yield from link_rows(bandwidth, given.nvbandwidth)
    yield from triad_rows(bandwidth, given.babelstream)
    yield from memory_rows(run_checks(given, *quick, "hardware-memory/*"), given.cuda_memtest)
    yield from burn_rows(given)


def show(rows: Iterator[Row]) -> bool:
    """Prints each row as it comes, and says whether no target was missed."""
    missed = False
    print("| Work | gpuvet | Peer | Ratio | Target | Met |\n| --- | --- | --- | --- | --- | --- |")
    for row in rows:
        peer = ratio = ""
        if row.theirs is not None:
            peer = f"{row.peer}: {row.theirs:.4g} {row.unit}"
            ratio = f"{row.theirs / row.ours if row.unit == 's' else row.ours / row.theirs:.3f}"
        met = {True: "yes", False: "NO", None: "needs the peer"}[row.met]
        print(
            f"| {row.work} | {row.ours:.4g} {row.unit} | {peer} | {ratio} | {row.target} | {met} |",
            flush=True,
        )
        missed |= row.met is False
    print("\nA ratio above 1 is in gpuvet's favour. The targets are for an H100 80GB HBM3.")
    return not missed


def program(text: str) -> Path:
    if not (Path(text).is_file() and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(text).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--gpuvet", type=program, required=True, metavar="PATH", help="the program to measure"
    )
    parser.add_argument("--backend", default="cuda", help="passed on to gpuvet (cuda)")
    for peer in ("cuda-memtest", "babelstream", "nvbandwidth", "gpu-burn"):
        parser.add_argument(f"--{peer}", type=program, metavar="PATH")
    parser.add_argument("--peer-python", metavar="PATH", help="a Python with PyTorch, to run cuBLAS")
    given = parser.parse_args()
    # nvbandwidth would otherwise add up every GPU.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    try:
        return 0 if show(all_rows(given)) else 1
    except (InvalidRunError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyError as error:
        print(f"gpuvet did not measure {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
