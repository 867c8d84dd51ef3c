"""A slip on the command line or in a suite costs the user no file, and gets a message that helps."""

import unittest

from user import UserTest

SUITE = """
[[check]]
name = "k"
source_file = "k.cu"
buffers = {{ in = {{ type = "u8", file = "in.raw" }}, out.count = 4 }}
launch = {{ kernel = "k", threads = 4, args = ["in", "out"] }}
expect.out.file = "{}"
"""
FILES = {
    "k.cu": '#include "k.h"\n__global__ void k(byte* a, byte* b) { b[threadIdx.x] = a[threadIdx.x]; }',
    "k.h": "using byte = unsigned char;",
    "in.raw": "abcd",
    "golden.raw": "abcd",
    "OTHER.TOML": "# another suite",
}
RUN = ("run", "s.toml", "--backend", "host")


class Slips(UserTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("s.toml", SUITE.format("golden.raw"))
        for name, text in FILES.items():
            self.write(name, text)

    def tearDown(self) -> None:
        self.assertEqual({name: (self.folder / name).read_text() for name in FILES}, FILES)

    def test_no_output_replaces_what_a_suite_reads(self) -> None:
        for name in FILES:
            with self.subTest(name):
                self.assertIn("not written over", self.gpuvet(*RUN, "--junit", name, status=2))

    def test_a_run_replaces_its_last_reports(self) -> None:
        for _ in range(2):
            self.gpuvet(*RUN, "--results", "out", "--junit", "junit", "--csv", "k.csv")

    def test_no_code_is_blessed(self) -> None:
        for name in ("k.cu", "k.h", "OTHER.TOML"):
            with self.subTest(name):
                self.write("s.toml", SUITE.format(name))
                self.assertIn("no golden file", self.gpuvet(*RUN, "--bless", status=3))

    def test_a_suite_named_without_its_ending(self) -> None:
        self.assertIn('did you mean "s.toml"?', self.gpuvet("run", "s", status=2))

    def test_lint_says_when_it_has_not_read_your_suites(self) -> None:
        self.assertIn("of the shipped suites: no mistakes", self.gpuvet("lint"))

    def test_a_level_may_ask_for_less_effort_than_quick(self) -> None:
        self.write("brief.toml", '[[part]]\nsuites = "hardware"\nparams.effort = 0.1\n')
        said = self.gpuvet(
            "qualify", "--level", "brief.toml", "--backend", "host", "--filter", "none", status=3
        )
        self.assertNotIn("error", said)


if __name__ == "__main__":
    unittest.main()
