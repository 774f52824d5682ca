"""Runs the built examples for their tests."""

import os
import subprocess
import unittest
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from runner.launch import Launcher, run_command
from runner.sweep import parse_lines

BUILD = Path(os.environ["PENUMBRA_BUILD"])
PROGRAMS = BUILD / "examples"
LAUNCHER = Launcher([os.environ["PENUMBRA_MPIEXEC"]], timeout=120)

Report = dict[str, str]


def run_serial(program: str, *arguments: str | Path) -> Report:
    return parse_lines(run_command([str(PROGRAMS / program), *map(str, arguments)], 120))


@dataclass(frozen=True)
class Launch:
    program: str
    arguments: Sequence[str]
    ranks: int
    settings: Mapping[str, str] = field(default_factory=dict)

    def output(self) -> str:
        return LAUNCHER.run(
            PROGRAMS / self.program,
            self.arguments,
            ranks=self.ranks,
            threads=2 if self.program.endswith("_omp") else 1,
            settings={"OMP_WAIT_POLICY": "passive", **self.settings},
        )


def run_all(launches: Sequence[Launch]) -> Iterator[tuple[Launch, Report]]:
    """Two at a time, since a short job mostly waits for MPI to start."""
    with ThreadPoolExecutor(2) as pool:
        yield from zip(launches, map(parse_lines, pool.map(Launch.output, launches)), strict=True)


class ExampleTest(unittest.TestCase):
    def assert_refused(self, command: Sequence[str | Path], message: str) -> None:
        program = [PROGRAMS / command[0], *command[1:]]
        result = subprocess.run(program, capture_output=True, text=True, timeout=60, check=False)
        self.assertIn(message, result.stderr)
        self.assertIn(result.returncode, (1, 2))

    def assert_close(self, text: str, expected: float, tolerance: float) -> None:
        self.assertAlmostEqual(float(text), expected, delta=tolerance * abs(expected))
