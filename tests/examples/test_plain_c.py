#!/usr/bin/python3
"""The examples without directives: three solvers, and a project with its own Makefile."""

import shutil
import tempfile
import unittest
from pathlib import Path

from example_programs import BUILD, ExampleTest, Launch, run_all, run_serial
from runner.launch import REPOSITORY, run_command

DIVIDED = {"XMP_DIVIDE": "always"}


class Solvers(ExampleTest):
    def test_all_converge_to_one_solution(self) -> None:
        reports = [
            run_serial(f"{name}_serial", "24", "16", steps)
            for name, steps in (
                ("gauss_seidel", "2000"),
                ("conjugate_gradients", "200"),
                ("multigrid", "12"),
            )
        ]
        for report in reports:
            self.assertLess(float(report["relative residual"]), 1e-11)
            self.assert_close(report["mean potential"], float(reports[0]["mean potential"]), 1e-9)
        self.assertLess(int(reports[1]["iterations"]), 200)

    def test_the_same_bits_on_any_number_of_ranks(self) -> None:
        arguments = ["24", "16", "5"]
        for name in ("gauss_seidel", "multigrid", "conjugate_gradients"):
            with self.subTest(name):
                serial = run_serial(f"{name}_serial", *arguments)
                # Exact sums steer the conjugate gradients a rounding error away from serial ones.
                (_, exact), (_, divided) = run_all(
                    [Launch(name, arguments, n, DIVIDED) for n in (1, 3)]
                )
                self.assertEqual(divided["checksum"], exact["checksum"])
                self.assert_close(divided["mean potential"], float(serial["mean potential"]), 1e-9)
                if name != "conjugate_gradients":
                    self.assertEqual(divided["checksum"], serial["checksum"])

    def test_a_v_cycle_gains_as_much_on_any_grid(self) -> None:
        for cells in ("32", "512"):
            report = run_serial("multigrid_serial", cells, cells, "6")
            self.assertLess(float(report["relative residual"]), 1e-6)


class Patterns(ExampleTest):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.input, self.picture = self.folder / "small.in", self.folder / "small.pgm"
        self.input.write_text(
            (REPOSITORY / "examples/patterns/spots.in").read_text()
            + f"nx 40\nny 30\nseeds 2\nsteps 300\nreport_every 100\npicture {self.picture}\n"
        )

    def make(self, name: str, *options: str) -> Path:
        project = self.folder / name
        shutil.copytree(REPOSITORY / "examples/patterns", project)
        run_command(["make", "-B", "-C", str(project), *options], 120)
        return project / "patterns"

    def test_three_ranks_print_and_draw_what_the_serial_build_does(self) -> None:
        program = self.make("serial")
        table = run_command([str(program), str(self.input)], 60)
        picture = self.picture.read_bytes()
        self.assertEqual(
            [line.split()[0] for line in table.splitlines()[1:]], ["100", "200", "300"]
        )
        header, _, pixels = picture.partition(b"255\n")
        self.assertEqual((header, len(pixels)), (b"P5\n40 30\n", 40 * 30))
        self.assertEqual(min(pixels), 0)
        self.assertGreaterEqual(max(pixels), 254)

        self.picture.unlink()
        divided = self.make("divided", f"CC='{BUILD}/bin/xmpcc' -fxmp-parallelize")
        self.assertEqual(Launch(str(divided), [str(self.input)], 3, DIVIDED).output(), table)
        self.assertEqual(self.picture.read_bytes(), picture)

        self.input.write_text("nx 40\n\nny many # cells\n")
        self.assert_refused([program, self.input], "small.in:3: unknown name or bad value")


if __name__ == "__main__":
    unittest.main()
