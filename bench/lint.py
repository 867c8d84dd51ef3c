#!/usr/bin/env python3
"""Times `gpuvet lint` on 10,000 different checks. Prints a Markdown table, and fails above one second."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import InvalidRunError, execute, print_heading

CHECKS = 10_000
RUNS = 5
GOAL_SECONDS = 1


def check(number: int) -> str:
    return f"""
[[check]]
name = "scale-{number}"
description = "Scales by {number}, and adds a root."
tags = ["generated"]
source = '''
__global__ void scale(const float* x, float* y, int n) {{
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] * {number} + sqrtf(x[i]) * GAIN;
}}
'''
defines.GAIN = 1
params.n = {number + 1}
buffers.x = {{ count = "n", init = "1 + i % {number + 2}" }}
buffers.y.count = "n"
launch = {{ kernel = "scale", threads = "n", args = ["x", "y", "n"] }}
expect.y = {{ equals = "x * {number} + sqrt(x)", ulp = 2 }}
control.defines.GAIN = 2
"""


def measure(gpuvet: str, files: int, folder: Path) -> float:
    for file in range(files):
        (folder / f"{file}.toml").write_text("".join(map(check, range(file, CHECKS, files))))
    command = [gpuvet, "lint", str(folder)]
    runs = [execute(command, {}) for _ in range(RUNS)]
    if not all(run.output.startswith(f"{CHECKS} cases") for run in runs):
        raise InvalidRunError(f"lint should count {CHECKS} cases: {runs[0].output}")
    size = sum(file.stat().st_size for file in folder.iterdir())
    seconds = median(run.seconds for run in runs)
    times = f"{seconds:.2f} s | {median(run.processor_seconds for run in runs):.2f} s"
    listing = median(execute([gpuvet, "list", str(folder)], {}).seconds for _ in range(RUNS))
    peak = max(run.peak_bytes for run in runs)
    print(f"| {files} | {size / 1e6:.1f} MB | {times} | {peak / 1e6:.0f} MB | {listing:.2f} s |")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpuvet", default="build/bin/gpuvet")
    options = parser.parse_args()
    print_heading("Files", "Text", "Time", "CPU time", "Peak memory", "`list`")
    slowest = 0.0
    try:
        for files in (1, 100):
            with tempfile.TemporaryDirectory() as folder:
                slowest = max(slowest, measure(options.gpuvet, files, Path(folder)))
    except InvalidRunError as error:
        print(error, file=sys.stderr)
        return 1
    return int(slowest > GOAL_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
