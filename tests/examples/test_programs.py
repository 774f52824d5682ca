#!/usr/bin/python3
"""Himeno, heat, and the programs behind the benchmarks. Nothing here asserts a time."""

import unittest

from example_programs import BUILD, LAUNCHER, ExampleTest, Launch, run_all, run_serial
from runner.bench import Bench
from runner.launch import RunError


class Himeno(ExampleTest):
    def test_known_residuals(self) -> None:
        for size, iterations, gosa in (
            ("XS", "3", 6.229796e-03),
            ("xs", "100", 2.317159e-03),
            ("S", "3", 3.296794e-03),
            ("64x64x128", "200", 1.688480e-03),
        ):
            self.assert_close(run_serial("himeno_serial", size, iterations)["gosa"], gosa, 3e-7)

    def test_same_bits_with_mixed_derivatives(self) -> None:
        # Only these read the halo's corners.
        arguments = ["14x11x9", "80", "--skew", "0.05"]
        serial = run_serial("himeno_serial", *arguments)
        plain = run_serial("himeno_serial", *arguments[:2])
        self.assertNotEqual(serial["checksum"], plain["checksum"])
        programs = (("himeno", 6), ("himeno_omp", 2), ("himeno_mpi", 6), ("himeno_mpi_omp", 2))
        for launch, report in run_all([Launch(name, arguments, ranks) for name, ranks in programs]):
            with self.subTest(launch):
                self.assertEqual(report["checksum"], serial["checksum"])
                self.assert_close(report["gosa"], float(serial["gosa"]), 1e-6)
                self.assertIn("MFLOPS", report)

    def test_mistakes_are_named(self) -> None:
        self.assert_refused(["himeno_serial", "XS"], "expected a size and a number of iterations")
        self.assert_refused(["himeno_serial", "XXL", "3"], "SIZE must be XS, S, M, L, XL or IxJxK")
        self.assert_refused(["himeno_serial", "8x2x8", "3"], "J must be a whole number from 3")
        self.assert_refused(["himeno_serial", "S", "0"], "ITERATIONS must be a whole number")


class LocalView(ExampleTest):
    def assert_one_checksum(self, launches: list[Launch]) -> str:
        checksums = {report["checksum"] for _, report in run_all(launches)}
        self.assertEqual(len(checksums), 1)
        return checksums.pop()

    def test_himeno_has_the_serial_bits(self) -> None:
        arguments = ["14x11x9", "30", "--skew", "0.05"]
        ways = ([], ["--get", "--barrier"], ["--buffers"], ["--buffers", "--get"])
        checksum = self.assert_one_checksum(
            [Launch("himeno_coarray", [*way, *arguments], 4) for way in ways]
        )
        self.assertEqual(checksum, run_serial("himeno_serial", *arguments)["checksum"])

    def test_all_shifters_agree(self) -> None:
        # Each of them also accounts for every particle.
        shifters = (
            ("shift_omp", [], 5),
            ("shift_omp", ["--locks"], 2),
            ("shift_mpi_omp", ["single-stage"], 4),
            ("shift_mpi", ["multi-stage"], 5),
            ("shift_mpi_omp", ["shared-window"], 5),
        )
        self.assert_one_checksum(
            [Launch(name, ["30000", "4", *way], ranks) for name, way, ranks in shifters]
        )

    def test_a_full_queue_is_an_error(self) -> None:
        with self.assertRaisesRegex(RunError, "the queue of image . is full"):
            Launch("shift", ["30000", "1", "--queue", "100"], 2).output()

    def test_hash_table(self) -> None:
        self.assert_one_checksum([Launch("dht", ["150000", "200000"], ranks) for ranks in (1, 3)])


class Heat(ExampleTest):
    def test_plate(self) -> None:
        ((_, report),) = run_all([Launch("heat", [], 4)])
        self.assertEqual(report, run_serial("heat_serial"))
        self.assertGreater(float(report["mean temperature after 2000 steps"]), 5)


class Stencils(ExampleTest):
    def assert_serial_bits(self, name: str, arguments: list[str], ranks: dict[str, int]) -> None:
        expected = run_serial(f"{name}_serial", *arguments)["checksum"]
        for launch, report in run_all([Launch(name + b, arguments, n) for b, n in ranks.items()]):
            with self.subTest(launch):
                self.assertEqual(report["checksum"], expected)

    def test_jacobi(self) -> None:
        self.assert_serial_bits("jacobi", ["19", "14", "21"], {"_omp": 4, "_mpi": 6})
        # The one inner point becomes the mean of 100, 17, 23 and 11.
        total = 3 * 100 + 17 + 151 / 4 + 23 + 24 + 11 + 14
        report = run_serial("jacobi_serial", "3", "3", "1")
        self.assert_close(report["mean temperature"], total / 9, 1e-9)

    def test_heat3d(self) -> None:
        self.assert_serial_bits("heat3d", ["9", "7", "16", "21"], {"": 3, "_mpi": 5})

    def test_acoustic(self) -> None:
        # On five ranks a slab is thinner than the stencil's reach.
        self.assert_serial_bits("acoustic", ["13", "11", "15", "90"], {"": 5, "_omp": 2})

    def test_mistakes_are_named(self) -> None:
        self.assert_refused(["jacobi_serial", "8", "8"], "expected the numbers NX NY STEPS")
        self.assert_refused(
            ["acoustic_serial", "9", "9", "8", "1"], "NZ must be a whole number from 9"
        )

    def test_exchanges_are_timed_only_on_request(self) -> None:
        launches = [Launch("himeno", ["XS", "3"], 2, s) for s in ({}, {"TIME_EXCHANGES": "1"})]
        untimed, timed = (float(report["exchange seconds"]) for _, report in run_all(launches))
        self.assertEqual(untimed, 0)
        self.assertGreater(timed, 0)


class Races(ExampleTest):
    def test_every_contender_gives_the_right_answer(self) -> None:
        # A race ends the job on a wrong one.
        bench = Bench(BUILD, LAUNCHER, LAUNCHER, ranks=2, repeats=1)
        for program, case, contenders in (
            ("shapes", "columns of 256^2 (10 fields)", {"xmp", "mpi", "window", "bare"}),
            ("reduction", "sum of one double", {"xmp", "mpi", "window"}),
            ("coarrays", "strided 3-D put", {"xmp", "mpi", "window"}),
            ("transpose", "xmp_transpose", {"xmp", "mpi", "window"}),
            ("cyclic", "cyclic(3)", {"xmp", "block"}),
        ):
            times = bench.race(program, {"RACE_CASES": case})
            self.assertEqual(list(times), [case])
            self.assertLessEqual(contenders, set(times[case]))


if __name__ == "__main__":
    unittest.main()
