#!/usr/bin/env python3
"""Measures the burn in each format, beside cuBLAS with nothing checked. Prints a Markdown table."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import InvalidRunError, execute

FORMATS = ["fp16", "bf16", "tf32", "fp8", "int8", "fp32", "fp64"]
SUITE = """
[[check]]
name = "burn"
kind = "burn"
matrix.format = {formats}
type = "${{format}}"
method = "{method}"
seconds = {seconds}
"""
COLUMNS = {
    "rate": "With every product checked",
    "product_rate": "Products alone",
    "power_share": "Share of the power limit",
    "seconds_to_full_power": "Seconds to full power",
}


def burn(options: argparse.Namespace) -> dict[str, dict[str, float]]:
    """The metrics of each format that the device has."""
    with tempfile.TemporaryDirectory(prefix="gpuvet-bench-") as folder:
        suite, results = Path(folder, "bench.toml"), Path(folder, "results.jsonl")
        suite.write_text(SUITE.format(formats=FORMATS, method=options.method, seconds=options.seconds))
        backend = ["--backend", options.backend] if options.backend else []
        execute([options.gpuvet, "run", str(suite), "--device", "0", *backend, "--results", str(results)], {})
        events = [json.loads(line) for line in results.read_text().splitlines()]
    passes = {event["id"]: event["metrics"] for event in events if event.get("status") == "pass"}
    found = {name: passes.get(f"bench/burn[format={name}]") for name in FORMATS}
    return {
        name: {key: it["value"] for key, it in metrics.items()} for name, metrics in found.items() if metrics
    }


def peer_rates(options: argparse.Namespace, formats: list[str]) -> dict[str, float]:
    script = str(Path(__file__).parent / "peers" / "products.py")
    output = execute([options.peer_python, script, str(options.seconds), *formats], {}).output
    lines = (line.partition(" ") for line in output.splitlines())
    return {name: float(rate) for name, _, rate in lines if name in formats}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpuvet", required=True, metavar="PATH", help="the program to measure")
    parser.add_argument("--backend", help="passed on to gpuvet, which runs on device 0")
    parser.add_argument("--peer-python", metavar="PATH", help="a Python with PyTorch")
    parser.add_argument("--method", choices=["library", "portable"], default="library")
    parser.add_argument("--seconds", type=float, default=3, help="of each format (3)")
    options = parser.parse_args()
    try:
        ours = burn(options)
        theirs = peer_rates(options, list(ours)) if options.peer_python else {}
    except (InvalidRunError, OSError) as error:
        print(error, file=sys.stderr)
        return 1

    titles = ["Format", *COLUMNS.values(), "cuBLAS, unchecked", "gpuvet / cuBLAS"]
    print(f"Rates in tera-operations a second, over {options.seconds:g} s.\n")
    print(f"| {' | '.join(titles)} |\n|{' --- |' * len(titles)}")
    for name, metrics in ours.items():
        cells = [f"{metrics[key]:.4g}" if key in metrics else "" for key in COLUMNS]
        cells += [f"{theirs[name]:.4g}", f"{metrics['rate'] / theirs[name]:.1%}"] if theirs else ["", ""]
        print(f"| {name} | {' | '.join(cells)} |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
