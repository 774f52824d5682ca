#!/usr/bin/python3
"""Lib.spawn, and whole scripts."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import xmp
from libraries import FUNCTIONS, MPIEXEC, build


class Spawn(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(prefix="Zoë's files ")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.lib = xmp.Lib(build(FUNCTIONS, cls.folder / "functions.so"))
        tempfile.tempdir = folder.name

    def tearDown(self) -> None:
        self.assertEqual(list(self.folder.glob("xmp-*")), [])

    def spawn(self, *arguments: object) -> xmp.Job:
        return self.lib.spawn(*arguments, launcher=[MPIEXEC])

    def run_script(self, launcher: list[str], text: str) -> subprocess.CompletedProcess[str]:
        script = f"import xmp; lib = xmp.Lib('functions.so'); {text}"
        return subprocess.run(
            [*launcher, sys.executable, "-c", script],
            cwd=self.folder,
            env=os.environ | {"PATH": f"{Path(MPIEXEC).parent}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            timeout=120,
        )

    def test_the_ranks_get_copies(self) -> None:
        values = np.arange(12) ** 2
        job = self.spawn(3, "add_neighbours", values)
        np.testing.assert_array_equal(values, np.arange(12) ** 2)
        np.testing.assert_array_equal(job.arguments[0], np.roll(values, 1) + np.roll(values, -1))
        self.assertGreater(job.elapsed_time(), 0)
        self.assertNotIn("mpi4py.MPI", sys.modules)

    def test_asynchronous_jobs_run_side_by_side(self) -> None:
        flag, value = self.folder / "go", np.array(1)
        first = self.spawn(2, "await_file", (flag, value), True)
        value += 10
        second = self.spawn(1, "await_file", (flag, value), True)
        flag.touch()
        first.wait()
        self.assertEqual((first.arguments[1], second.arguments[1]), (2, 12))

    def test_failures_are_exceptions(self) -> None:
        for message, *request in (
            ("has no function 'missing'", "missing"),
            ("'leave' on 2 new ranks failed with status 3", "leave", np.int32(3)),
            ("'crash_last_node' on 2 new ranks failed", "crash_last_node"),
        ):
            self.assertRaisesRegex(xmp.Error, message, self.spawn, 2, *request)

    def test_mistakes_that_start_nothing(self) -> None:
        self.assertRaisesRegex(xmp.Error, "positive number", self.spawn, 0, "greet")
        self.assertRaisesRegex(xmp.Error, "positive number", self.spawn, 2.5, "greet")
        self.assertRaisesRegex(xmp.Error, "argument 1 of 'place'", self.spawn, 2, "place", None)
        for launcher, message in ((["absent"], "launcher 'absent'"), ("srun", "list of words")):
            with self.assertRaisesRegex(xmp.Error, message):
                self.lib.spawn(2, "greet", launcher=launcher)

    def test_launchers_that_do_not_make_the_job(self) -> None:
        with self.assertRaisesRegex(xmp.Error, "ended without returning"):
            self.lib.spawn(2, "greet", launcher=["true"])
        one_rank = ["sh", "-c", 'shift 2; exec "$0" -n 1 "$@"', MPIEXEC]
        with self.assertRaisesRegex(xmp.Error, "2 ranks were launched, but mpi4py sees 1"):
            self.lib.spawn(2, "greet", launcher=one_rank)

    def test_from_a_process_that_runs_mpi(self) -> None:
        script = (
            "from mpi4py import MPI; print('first'); lib.call(MPI.COMM_SELF, 'greet');"
            "lib.spawn(2, 'greet', (), True)"  # and nothing waits for it
        )
        for launcher in ([], [MPIEXEC, "-n", "1"]):
            result = self.run_script(launcher, script)
            self.assertEqual(result.returncode, 0, result.stderr)
            lines = result.stdout.splitlines()
            self.assertEqual(lines[:2], ["first", "node 0 of 1"])
            self.assertCountEqual(lines[2:], ["node 0 of 2", "node 1 of 2"])

    def test_an_error_of_the_runtime_names_its_line(self) -> None:
        for launcher, script in (
            ([], "lib.spawn(2, 'need_five_nodes')"),
            (
                [MPIEXEC, "-n", "2"],
                "from mpi4py import MPI as M; lib.call(M.COMM_WORLD, 'need_five_nodes')",
            ),
        ):
            result = self.run_script(launcher, script)
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(result.stderr, r"functions.c:\d+: error .* needs 5 nodes")


if __name__ == "__main__":
    unittest.main()
