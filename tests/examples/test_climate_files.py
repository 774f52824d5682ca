#!/usr/bin/python3
"""The climate model's history and checkpoints: other readers, restarts, and what can go wrong."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import xarray
from example_programs import PROGRAMS, ExampleTest, Launch, run_serial
from runner.launch import LOCAL_ENVIRONMENT, RunError, run_command
from runner.sweep import parse_lines

GRID = ["13", "10", "6"]
STORM = ["--amplitude", "10"]
# One rank, started without a launcher and without a daemon of Open MPI's.
ALONE = {**LOCAL_ENVIRONMENT, **os.environ, "OMPI_MCA_ess_singleton_isolated": "1"}


def arguments(steps: int, **options: str | Path) -> list[str]:
    pairs = [(f"--{name.replace('_', '-')}", str(value)) for name, value in options.items()]
    return [*GRID, str(steps), *STORM, *(word for pair in pairs for word in pair)]


def checksum(ranks: int, words: list[str]) -> str:
    return parse_lines(Launch("climate", words, ranks).output())["checksum"]


class Files(ExampleTest):
    """Each test has its own copy of the files of a run that stopped at step 25."""

    first_run: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.first_run = Path(tempfile.mkdtemp(prefix="climate "))
        cls.addClassCleanup(shutil.rmtree, cls.first_run)
        folder = cls.first_run
        checksum(4, arguments(25, history=folder / "history.nc", checkpoint=folder / "state.nc"))

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="climate "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.history = Path(shutil.copy(self.first_run / "history.nc", self.folder))
        self.state = Path(shutil.copy(self.first_run / "state.nc", self.folder))

    def assert_fails(self, command: list[str], message: str) -> None:
        with self.assertRaises(RunError) as failure:
            run_command(command, 60, ALONE)
        self.assertIn(message, str(failure.exception))

    def test_other_programs_read_the_history(self) -> None:
        header = run_command(["ncdump", "-h", str(self.history)], 60)
        self.assertIn("time = UNLIMITED ; // (3 currently)", header)
        self.assertIn("double u(time, y, x, z) ;", header)
        with xarray.open_dataset(self.history) as history:
            self.assertEqual(history.attrs["Conventions"], "CF-1.8")
            self.assertEqual(list(history.time.dt.year), [2000] * 3)
            self.assertAlmostEqual(float(history.z[0]), 10e3 / 12)
            for mean in history.rho.mean(["y", "x", "z"]):  # mass is conserved
                self.assertAlmostEqual(float(mean), 1.2, delta=1e-14)
            self.assertAlmostEqual(float(history.u[0].mean()), 20, delta=1e-12)
            self.assertGreater(float(history.u[2].std()), 1)

    def test_a_restart_on_other_ranks_gives_the_same_bits(self) -> None:
        wanted = run_serial("climate_serial", *arguments(60))["checksum"]
        unbroken = self.folder / "unbroken.nc"
        self.assertEqual(checksum(1, arguments(60, history=unbroken)), wanted)
        self.assertEqual(
            checksum(3, arguments(60, restart=self.state, history=self.history)), wanted
        )
        self.assertEqual(self.history.read_bytes(), unbroken.read_bytes())

    def test_a_kill_during_a_checkpoint_leaves_the_previous_one(self) -> None:
        draft = Path(f"{self.state}.partial")
        words = arguments(10**9, restart=self.state, checkpoint=self.state, checkpoint_every="1")
        command = [str(PROGRAMS / "climate"), *words]
        with subprocess.Popen(command, env=ALONE, stdout=subprocess.DEVNULL) as model:
            try:
                while True:  # until it is caught with a draft that has contents
                    time.sleep(0.002)
                    self.assertIsNone(model.poll())
                    model.send_signal(signal.SIGSTOP)
                    os.waitpid(model.pid, os.WUNTRACED)
                    if draft.exists() and draft.stat().st_size > 0:
                        break
                    model.send_signal(signal.SIGCONT)
            finally:
                model.kill()
        with xarray.open_dataset(self.state) as state:
            steps = int(state.attrs["step"]) + 5
        self.assertEqual(
            checksum(2, arguments(steps, restart=self.state, checkpoint=self.state)),
            run_serial("climate_serial", *arguments(steps))["checksum"],
        )
        self.assertFalse(draft.exists())

    def test_a_full_disk_leaves_the_previous_files(self) -> None:
        disk, left = self.folder / "disk", self.folder / "left"
        disk.mkdir()
        # Runs a command on a disk with a few spare pages, in a mount namespace of its own.
        script = """disk=$1 file=$2 left=$3; shift 3
            mount -t tmpfs -o size=$(($(stat -c %s "$file") + 8192)) tmpfs "$disk" || exit
            cp "$file" "$disk"; "$@"; status=$?; cp -rT "$disk" "$left"; exit $status"""
        for file, option in ((self.state, "checkpoint"), (self.history, "history")):
            on_disk = ["unshare", "-rm", "sh", "-c", script, "sh", str(disk), str(file), str(left)]
            if subprocess.run([*on_disk, "true"], check=False).returncode != 0:
                self.skipTest("this system does not let a user mount a tmpfs")
            shutil.rmtree(left)
            words = arguments(30, restart=self.state, **{option: disk / file.name})
            self.assert_fails([*on_disk, str(PROGRAMS / "climate"), *words], "No space left")
            self.assertEqual(os.listdir(left), [file.name])
            self.assertEqual((left / file.name).read_bytes(), file.read_bytes())

    def test_unsuitable_files_are_refused(self) -> None:
        whole = self.state.read_bytes()
        short, newer = self.folder / "short.nc", self.folder / "newer.nc"
        short.write_bytes(whole[:-8])
        version = whole.index(b"checkpoint_version") + 35  # past its name, type and count
        newer.write_bytes(whole[:version] + b"\2" + whole[version + 1 :])
        for words, message in (
            (
                ["10", *arguments(60, restart=self.state)[1:]],
                "has shape [y=10][x=13][z=6], but the section of 'field' has shape [10][10][6]",
            ),
            (arguments(60, restart=short), "it is cut short: 'b' needs"),
            (arguments(60, restart=newer), "has checkpoint_version 2, but this run needs 1"),
            (arguments(60, restart=self.history), "the attribute ':checkpoint_version'"),
            (arguments(20, restart=self.state), "has step 25, but this run needs one from 0 to 20"),
            (arguments(60, restart=self.folder / "absent.nc"), "No such file"),
            (
                arguments(60, history=self.folder / "x.nc", checkpoint=f"{self.folder}/./x.nc"),
                "the history and the checkpoint cannot both be",
            ),
        ):
            with self.subTest(message):
                self.assert_fails([str(PROGRAMS / "climate"), *words], message)

    def test_only_programs_that_use_netcdf_load_it(self) -> None:
        self.assertIn("pnetcdf", run_command(["ldd", str(PROGRAMS / "climate")], 60))
        self.assertNotIn("netcdf.so", run_command(["ldd", str(PROGRAMS / "heat")], 60))
        self.assert_refused(["climate_serial", "--history", "h.nc"], "--history needs a build")


if __name__ == "__main__":
    unittest.main()
