#!/usr/bin/python3
"""The twins on shared windows, and the twins' memory. Nothing here asserts a time."""

import unittest
from pathlib import Path

from example_programs import ExampleTest, Launch, run_all, run_serial
from runner.applications import WINDOW_STYLES
from runner.launch import REPOSITORY, RunError

HUGE_PAGE_POLICY = Path("/sys/kernel/mm/transparent_hugepage/enabled")


class SharedWindows(ExampleTest):
    """test_climate.py has the exchange without corners."""

    def answers(self, program: str, arguments: list[str], ranks: int, line: str) -> list[str]:
        launches = [Launch(program, arguments, ranks, {"TWIN_HALO": s}) for s in WINDOW_STYLES]
        return [report[line] for _, report in run_all(launches)]

    def assert_serial_bits(self, name: str, arguments: list[str], ranks: int) -> None:
        expected = run_serial(f"{name}_serial", *arguments)["checksum"]
        self.assertEqual(self.answers(f"{name}_mpi", arguments, ranks, "checksum"), [expected] * 3)

    def test_corners_of_a_rank_that_is_its_own_neighbour(self) -> None:
        self.assert_serial_bits("shallow", ["17", "13", "50"], 2)

    def test_corners_between_uneven_tiles_and_a_reduction(self) -> None:
        self.assert_serial_bits("himeno", ["15x11x9", "40", "--skew", "0.05"], 4)

    def test_staggered_fields_that_do_not_alternate(self) -> None:
        deck = str(REPOSITORY / "examples/hydro/decks/wall.in")
        for energy in self.answers("hydro_mpi", [deck], 4, "kinetic energy"):
            self.assert_close(energy, 1.05519267564374, 1e-10)

    def test_a_rank_without_cells(self) -> None:
        self.assert_serial_bits("heat3d", ["9", "7", "16", "21"], 5)

    def test_padded_rows(self) -> None:
        self.assert_serial_bits("jacobi", ["19", "14", "21"], 4)


class Memory(ExampleTest):
    def percent_in_huge_pages(self, pages: str) -> float:
        ((_, report),) = run_all([Launch("himeno_mpi", ["S", "1"], 1, {"TWIN_PAGES": pages})])
        return float(report["percent in huge pages"])

    @unittest.skipUnless(
        HUGE_PAGE_POLICY.exists() and "[never]" not in HUGE_PAGE_POLICY.read_text(),
        "this system gives no huge pages",
    )
    def test_fields_get_huge_pages(self) -> None:
        self.assertGreater(self.percent_in_huge_pages("huge"), self.percent_in_huge_pages("small"))

    def test_a_mistake_is_named(self) -> None:
        with self.assertRaisesRegex(RunError, "TWIN_PAGES must be huge or small, not 'big'"):
            self.percent_in_huge_pages("big")


if __name__ == "__main__":
    unittest.main()
