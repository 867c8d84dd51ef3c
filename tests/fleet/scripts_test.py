"""The health check, the epilog and the NHC snippet, with the real gpuvet and stand-ins for Slurm."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from rig import HANG, LEVEL, SOURCE, WRONG, write_program, write_script

BUSY = "read:reading=processes=1"


class Scripts(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="gpuvet-test-")))
        self.config = self.folder / "share/gpuvet/config"
        shutil.copytree(SOURCE / "config/slurm", self.config / "slurm")
        write_program(self.folder / "bin/gpuvet", self.folder)
        self.stand_in("sinfo", "echo idle gpu:1")
        self.stand_in("squeue", "")
        self.stand_in("logger", "")
        self.stand_in("scontrol", f"printf '%s|' \"$@\" >{self.folder}/drained")
        self.settings = f"GPUVET_LEVEL='{LEVEL}' GPUVET_STATE={self.folder}/state\n"
        self.settings += "GPUVET_OPTIONS=(--backend faulty)\n"

    def stand_in(self, name: str, body: str) -> None:
        write_script(self.folder / "stand-ins" / name, body)

    def execute(self, command: list[str], faults: str, **more: str) -> subprocess.CompletedProcess[str]:
        for name in ("drained", "n1.pid"):
            (self.folder / name).unlink(missing_ok=True)
        (self.folder / "n1.faults").write_text(faults)
        (self.folder / "settings").write_text(self.settings)
        environment = {"PATH": f"{self.folder}/stand-ins", "GPUVET_SETTINGS": f"{self.folder}/settings"}
        environment |= {"SLURMD_NODENAME": "n1", "GPUVET_SITE_SETTINGS": "", **more}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def drain(self, faults: str = "", script: str = "health-check.sh", **more: str) -> str:
        """What scontrol was told."""
        done = self.execute([str(self.config / "slurm" / script)], faults, **more)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.said = done.stderr
        drained = self.folder / "drained"
        return drained.read_text() if drained.exists() else ""

    def ran(self) -> bool:
        return (self.folder / "n1.pid").exists()

    def test_only_a_failure_drains_and_gives_the_reason(self) -> None:
        self.assertEqual((self.drain(), self.said, self.ran()), ("", "", True))
        told = self.drain(WRONG)
        self.assertRegex(
            told, r"^update\|NodeName=n1\|State=DRAIN\|Reason=gpuvet: add/add on faulty:0: [^|]+\|$"
        )
        self.assertEqual(len(list(self.folder.glob("state/failed-*.jsonl"))), 1)
        self.assertEqual(self.drain(BUSY), "")
        self.assertIn("busy", self.said)
        self.assertEqual(self.drain("open_device:error=busy"), "")
        self.assertEqual(self.drain("open_device:error=out_of_memory"), "")
        self.assertIn("DRAIN", self.drain("open_device:crash"))
        self.settings += "GPUVET_LEVEL=misspelt\n"
        self.assertEqual(self.drain(), "")
        self.assertIn("not judged", self.said)

    def test_a_vanished_gpu_drains(self) -> None:
        self.stand_in("sinfo", "echo 'idle gpu:h100:4(S:0),nvme:2,gpu:a100:3(S:0-1)'")
        for faults in ("", BUSY):
            self.assertIn("Reason=gpuvet: Slurm has 7 GPUs for it, and 1 can be seen", self.drain(faults))
        self.assertIn("Reason=gpuvet: ", self.drain("count_devices:error=no_device"))
        self.settings += "GPUVET_GPUS=3\n"
        self.assertRegex(self.drain(), r"Reason=gpuvet: .*count.*\b3\b")

    def test_more_devices_than_slurm_has_are_no_fault(self) -> None:
        for gres in ("gpu:1", "gpu:1g.10gb:7(S:0)"):
            self.stand_in("sinfo", f"echo 'idle {gres}'")
            self.assertEqual((self.drain(GPUVET_HOST_DEVICES="2"), self.said, self.ran()), ("", "", True))

    def test_a_busy_gpu_does_not_hide_a_broken_one(self) -> None:
        for busy in (BUSY, "open_device:error=busy"):
            faults = f"{busy}:device=0;open_device:crash:device=1"
            self.assertIn("faulty:1", self.drain(faults, GPUVET_HOST_DEVICES="2"))

    def test_only_the_quick_level_is_sure_to_have_hung(self) -> None:
        self.settings += "GPUVET_SECONDS=0.2\n"
        self.assertEqual(self.drain(HANG), "")
        self.settings += "GPUVET_LEVEL=quick\n"
        write_script(self.folder / "bin/gpuvet", "exec sleep 60")
        self.assertIn("hung", self.drain())

    def test_some_nodes_are_left_alone(self) -> None:
        for answer in ("echo drained gpu:1", "echo 'idle (null)'", "exit 1", ""):
            self.stand_in("sinfo", answer)
            self.assertEqual((self.drain(WRONG), self.ran()), ("", False), answer)
        self.stand_in("sinfo", "echo mixed gpu:1")
        for answer in ("echo 42", "exit 1"):
            self.stand_in("squeue", answer)
            self.assertEqual((self.drain(WRONG), self.ran()), ("", False), answer)
        self.stand_in("squeue", f"[[ ! -e {self.folder}/n1.pid ]] || echo 43")  # starts during the check
        self.assertEqual((self.drain(WRONG), self.ran()), ("", True))

    def test_the_epilog_follows_jobs_with_gpus_and_sees_them_all(self) -> None:
        self.assertEqual((self.drain(WRONG, "epilog.sh"), self.ran()), ("", False))
        self.assertIn("DRAIN", self.drain(WRONG, "epilog.sh", SLURM_JOB_GPUS="0", CUDA_VISIBLE_DEVICES="0"))
        self.assertNotIn("CUDA_VISIBLE_DEVICES", (self.folder / "n1.environment").read_text())

    def test_nhc_is_given_the_reason(self) -> None:
        script = 'die() { echo "die $*"; }; source "$0"; check_gpuvet "$1"'
        command = ["/bin/bash", "-c", script, f"{SOURCE}/config/nhc/gpuvet.nhc"]
        command.append(f"{self.config}/slurm/health-check.sh")
        self.assertEqual(self.execute(command, BUSY).returncode, 0)
        self.assertIn("die 1 gpuvet: add/add on faulty:0", self.execute(command, WRONG).stdout)
        self.assertFalse((self.folder / "drained").exists())
        # NHC would resume the node, so only a pass or an administrator lifts the reason.
        self.stand_in("sinfo", "echo drained gpu:1")
        self.assertIn("die 1 gpuvet: add/add", self.execute(command, BUSY).stdout)
        statuses = [self.execute(command, faults).returncode for faults in ("", BUSY, WRONG)]
        self.assertEqual(statuses, [0, 0, 1])
        self.stand_in("sinfo", "echo idle gpu:1")
        self.assertEqual(self.execute(command, BUSY).returncode, 0)
        command[-1] = str(write_script(self.folder / "other", 'echo "the link\'s width"; exit 1'))
        self.assertEqual(self.execute(command, "").stdout, "die 1 the links width\n")


if __name__ == "__main__":
    unittest.main()
