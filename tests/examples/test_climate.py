#!/usr/bin/python3
"""The climate model: its physics in serial, then the same bits from every parallel variant."""

import math
import unittest

from example_programs import ExampleTest, Launch, run_all, run_serial
from runner.applications import APPLICATIONS, FORCED_METHODS
from runner.launch import RunError

# Uneven blocks, strongly non-linear waves, and enough exchanges for the tuner to try every method.
STORM = ["13", "10", "6", "60", "--amplitude", "10"]


class Physics(ExampleTest):
    def test_waves_converge_at_fourth_order(self) -> None:
        # The time step halves with the spacing, so all three runs end at the same time.
        errors = [
            float(run_serial("climate_serial", *size.split())["relative error of the waves"])
            for size in ("12 8 8 24", "24 16 16 48", "48 32 32 96")
        ]
        self.assertLess(errors[-1], 5e-4)
        for coarse, fine in zip(errors, errors[1:], strict=False):
            self.assertAlmostEqual(math.log2(coarse / fine), 4, delta=0.15)

    def test_strong_waves_conserve_mass(self) -> None:
        report = run_serial("climate_serial", *STORM)
        self.assertGreater(float(report["relative error of the waves"]), 0.1)
        self.assertLess(abs(float(report["relative change of mass"])), 1e-15)

    def test_checksum_sees_a_small_change(self) -> None:
        nudged = run_serial("climate_serial", *STORM[:-1], "10.0000000001")
        self.assertNotEqual(nudged["checksum"], run_serial("climate_serial", *STORM)["checksum"])


class SameBitsAsSerial(ExampleTest):
    def check(self, launches: list[Launch], arguments: list[str]) -> None:
        checksum = run_serial("climate_serial", *arguments)["checksum"]
        for launch, report in run_all(launches):
            with self.subTest(launch):
                self.assertEqual(report["checksum"], checksum)
                self.assertLess(abs(float(report["relative change of mass"])), 1e-15)

    def test_every_method(self) -> None:
        cases = [(STORM, ranks) for ranks in (1, 2, 3, 4, 6)] + [([*STORM, "--async"], 4)]
        launches = [
            Launch("climate", arguments, ranks, {"XMP_REFLECT_METHOD": method})
            for method in (*FORCED_METHODS, "auto")
            for arguments, ranks in cases
        ]
        self.check(launches, STORM)

    def test_threads_and_twin(self) -> None:
        styles = APPLICATIONS["climate"].twin_styles
        launches = [
            Launch("climate_omp", STORM, 2),
            Launch("climate_omp", [*STORM, "--async"], 1),
            Launch("climate_mpi_omp", STORM, 2, {"TWIN_HALO": "in-place"}),
            *(Launch("climate_mpi", STORM, 6, {"TWIN_HALO": style}) for style in styles),
        ]
        self.check(launches, STORM)

    def test_blocks_that_are_empty_or_narrower_than_the_halo(self) -> None:
        tiny = ["4", "4", "2", "5", "--amplitude", "10"]
        self.check([Launch("climate", tiny, 5), Launch("climate", [*tiny, "--async"], 5)], tiny)


class Arguments(ExampleTest):
    def test_mistakes_are_named(self) -> None:
        for arguments, message in (
            ("8 8 8", "expected the four numbers NX NY NZ STEPS, but got 3"),
            ("8 8 8 1 1", "unexpected argument '1'"),
            ("8 3 8 1", "NY must be a whole number from 4 to 1000000, not '3'"),
            ("8 8 8x 1", "NZ must be a whole number"),
            ("8 8 8 -1", "STEPS must be a whole number"),
            ("--asink", "unexpected argument '--asink'"),
            ("--amplitude", "--amplitude must be a number"),
            ("--amplitude nan", "--amplitude must be a number"),
            ("1000000 1000000 100000 1", "cannot allocate"),
        ):
            with self.subTest(arguments):
                self.assert_refused(["climate_serial", *arguments.split()], message)

    def test_a_job_reports_a_mistake_once(self) -> None:
        with self.assertRaises(RunError) as failure:
            Launch("climate", ["8", "3", "8", "1"], 3).output()
        self.assertEqual(str(failure.exception).count("NY must be"), 1)


if __name__ == "__main__":
    unittest.main()
