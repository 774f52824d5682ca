#!/usr/bin/python3
"""The hydrodynamics code: CloverLeaf's answers, and how it reads decks."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from example_programs import PROGRAMS, ExampleTest, Launch, run_all, run_serial
from runner.launch import REPOSITORY

DECKS = REPOSITORY / "examples/hydro/decks"
KINETIC_ENERGY = {
    "problem1.in": 1.82280367310258,
    "problem2.in": 1.19316898756307,
    "wall.in": 1.05519267564374,
}
WALL = (DECKS / "wall.in").read_text()


class HydroTest(ExampleTest):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def deck(self, text: str, encoding: str = "utf-8") -> Path:
        path = self.folder / "clover.in"
        path.write_bytes(text.encode(encoding))
        return path


class Answers(HydroTest):
    def test_serial(self) -> None:
        for name in ("problem1.in", "wall.in"):
            report = run_serial("hydro_serial", DECKS / name)
            self.assertEqual(list(report)[-1], "kinetic energy")
            self.assert_close(report["kinetic energy"], KINETIC_ENERGY[name], 1e-10)

    def test_parallel(self) -> None:
        # Problem 1 has two rows of cells, which leaves some ranks without any.
        launches = [
            Launch(program, [str(DECKS / name)], ranks, {"TWIN_HALO": style})
            for program, name, ranks, style in (
                ("hydro", "problem2.in", 2, ""),
                ("hydro", "problem1.in", 4, ""),
                ("hydro", "wall.in", 1, ""),
                ("hydro", "wall.in", 7, ""),
                ("hydro", "wall.in", 9, ""),
                ("hydro_omp", "wall.in", 2, ""),
                ("hydro_mpi", "problem1.in", 4, "in-place"),
                ("hydro_mpi", "wall.in", 6, "packed"),
                ("hydro_mpi_omp", "wall.in", 4, "datatype"),
            )
        ]
        for launch, report in run_all(launches):
            with self.subTest(launch):
                expected = KINETIC_ENERGY[Path(launch.arguments[0]).name]
                self.assert_close(report["kinetic energy"], expected, 1e-10)

    def test_a_moving_circle_is_painted_on_its_cells_and_their_vertices(self) -> None:
        # One cell of density 2 moves at speed 3. Its four sides and four corners touch resting
        # cells of density 1, which have two vertices and one vertex in motion.
        deck = self.deck(
            "*clover\nstate 1 density=1 energy=1\nxmax=10 ymax=10 end_step=0\n"
            "state 4 density=2 energy=1 xvel=3 geometry=circle xmin=4.5 ymin=4.5 radius=0.5\n"
            "*endclover\n"
        )
        expected = 9 / 8 * (2 * 4 + 4 * 2 + 4 * 1)
        self.assert_close(run_serial("hydro_serial", deck)["kinetic energy"], expected, 1e-14)

    def test_a_picture_holds_every_cell(self) -> None:
        deck = self.deck(WALL.replace("end_step=100", "end_step=3 visit_frequency=2"))
        command = [PROGRAMS / "hydro_serial", deck]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        names = sorted(path.name for path in self.folder.glob("hydro.*"))
        self.assertEqual(names, [f"hydro.00000{step}.0.vtk" for step in (0, 2, 3)])
        density = (self.folder / names[-1]).read_text().split("SCALARS")[1].splitlines()[2:]
        self.assertAlmostEqual(sum(map(float, density)) * 100 / (24 * 15), 28)


class Decks(HydroTest):
    def test_spellings_of_one_deck(self) -> None:
        for name, text in {
            "CRLF": WALL.replace("\n", "\r\n"),
            "byte order mark": "\ufeff" + WALL[WALL.index("*clover") :],
            "tabs": WALL.replace(" ", "\t"),
            "capitals": WALL.upper(),
            "blank lines": WALL.replace("\n", "\n \n\n"),
            "no last newline": WALL.rstrip(),
            "separators": WALL.replace("=", " = ").replace(" energy", ", energy"),
            "comments": WALL.replace("=24", "=24 ! or x_cells=48").replace("=15", "=15;rows"),
            "text around": f"My deck\n{WALL}notes\n",
            "Fortran's exponents": WALL.replace("0.04", "4.0D-2"),
            "tuning": WALL.replace("*endclover", "profiler_on tiles_per_chunk 4\n*endclover"),
        }.items():
            with self.subTest(name):
                report = run_serial("hydro_serial", self.deck(text))
                self.assert_close(report["kinetic energy"], KINETIC_ENERGY["wall.in"], 1e-10)

    def test_mistakes_are_named_with_their_line(self) -> None:
        for old, new, message in (
            ("x_cells", "x_cels", ":6: unknown word 'x_cels'"),
            ("=24", "=2.5", ":6: x_cells needs a whole number from 2 to 100000000, not '2.5'"),
            ("=15", "=", ":7: y_cells needs a whole number"),
            ("=15", "=99999999999999999999", ":7: y_cells needs a whole number"),
            ("xmax=10.0", "xmax=nan", ":10: xmax needs a number, not 'nan'"),
            ("xmax=10.0", "xmax=1e999", ":10: xmax needs a number"),
            ("xmax=10.0", "xmax=-1", ":10: xmax (-1) must be above xmin (0)"),
            ("energy=2.5", "energy=2,5", ":4: unknown word '5'"),
            ("density=0.2", "density=-0.2", ":3: density must be above 0, not -0.2"),
            ("density=0.2", "", ":3: state 1 needs a density"),
            ("rectangle", "square", ":4: geometry must be rectangle, circle or point"),
            ("rectangle", "circle", ":4: the circle of state 2 needs a radius"),
            ("xmax=5.0", "", ":4: the rectangle of state 2 needs xmin < xmax"),
            ("state 2", "state 1", ":4: state 1 is already defined on line 3"),
            (" state 1", "!", ":18: there is no state 1"),
            ("*endclover\n", "", ":17: the deck ends without '*endclover'"),
            ("*clover", "", ": there is no line '*clover'"),
            ("\n", "\r", ":1: a carriage return stands inside the line"),
        ):
            with self.subTest(message):
                deck = self.deck(WALL.replace(old, new))
                self.assert_refused(["hydro_serial", deck], f"{deck}{message}")

    def test_other_files_are_refused(self) -> None:
        self.assert_refused(["hydro_serial", self.deck(WALL, "utf-16")], ":1: this is not plain")
        self.assert_refused(["hydro_serial", self.folder / "none.in"], "No such file")
        self.assert_refused(["hydro_serial", self.folder], "Is a directory")

    def test_a_collapsed_time_step_ends_the_run(self) -> None:
        deck = self.deck(WALL.replace("energy=2.5", "energy=1e20"))
        self.assert_refused(["hydro_serial", deck], "the time step has fallen to")


if __name__ == "__main__":
    unittest.main()
