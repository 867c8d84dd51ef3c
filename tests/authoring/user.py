"""A test that runs the built program in a folder of its own."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUVET_BUILD_DIR", SOURCE / "build")).resolve()


class UserTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def write(self, name: str, text: str | bytes) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)

    def gpuvet(self, *words: str, status: int = 0) -> str:
        """What it prints, on both streams."""
        done = subprocess.run(
            [BUILD / "bin/gpuvet", *words],
            cwd=self.folder,
            env={**os.environ, "XDG_CACHE_HOME": str(self.folder / ".cache")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        )
        self.assertEqual(done.returncode, status, done.stdout[-4000:])
        return done.stdout
