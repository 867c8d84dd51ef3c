"""What the tests share: an installed copy outside the checkout, and running commands there."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUVET_BUILD_DIR", SOURCE / "build")).resolve()
# This machine's own settings must not reach the program.
os.environ.update(GPUVET_SITE_SETTINGS="", GPUVET_USER_SETTINGS="")
SCRATCH = Path(tempfile.mkdtemp(prefix="gpuvet-package-")).resolve()
atexit.register(shutil.rmtree, SCRATCH)

# Hides any GPU of the machine that runs the tests.
NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}


def folder(name: str) -> Path:
    return Path(tempfile.mkdtemp(prefix=name, dir=SCRATCH))


def run(*words: str | Path, status: int | None = 0, **variables: str) -> str:
    """What the command printed. A `status` of None asks for any failure."""
    result = subprocess.run(
        words,
        cwd=SCRATCH,
        env={**os.environ, "XDG_CACHE_HOME": str(SCRATCH / "cache"), **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if (result.returncode == 0) if status is None else (result.returncode != status):
        raise AssertionError(f"{words} gave {result.returncode}:\n{result.stdout[-6000:]}")
    return result.stdout


@functools.cache
def prefix() -> Path:
    """Installed, then moved to a path that has a space."""
    said = run("cmake", "--install", BUILD, "--prefix", SCRATCH / "staged")
    if "Warning" in said:
        raise AssertionError(said[said.index("Warning") :])
    return (SCRATCH / "staged").rename(SCRATCH / "moved gpuvet")


def events(results: Path, kind: str) -> list[dict[str, Any]]:
    return [event for event in map(json.loads, results.read_text().splitlines()) if event["event"] == kind]
