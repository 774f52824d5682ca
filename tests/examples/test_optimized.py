#!/usr/bin/python3
"""The examples under -fxmp-auto-reflect and -fxmp-optimize."""

import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from example_programs import BUILD, ExampleTest, Launch, run_all, run_serial
from runner.launch import REPOSITORY, run_command

TILED = {"XMP_TILE": "3", "XMP_TILE_STEPS": "2", "XMP_OVERLAP": "on"}


def stripped(source: str) -> str:
    source = re.sub(r"^#pragma xmp (shadow|reflect) (.*\\\n)*.*\n", "", source, flags=re.M)
    return re.sub(r", shadow (\[\w+\])+", "", source)


class Stripped(ExampleTest):
    def assert_sends_no_more(self, name: str, arguments: list[str], answer: str) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for part in (name, "support"):
                shutil.copytree(REPOSITORY / "examples" / part, folder / part)
            for file in (folder / name).iterdir():
                file.write_text(stripped(file.read_text()))
                self.assertNotRegex(file.read_text(), r"(?m)^#pragma xmp.*(shadow|reflect)")
            program = str(folder / "inferred")
            flags = ["-fxmp-auto-reflect", "-ffp-contract=off", "-fopenmp-simd", "-Wall", "-Werror"]
            run_command(
                [str(BUILD / "bin/xmpcc"), *flags, f"{folder}/{name}/{name}.c", "-o", program], 120
            )

            files = [folder / "written.json", folder / "inferred.json"]
            (_, written), (_, inferred) = run_all(
                [
                    Launch(path, arguments, 4, {"XMP_REPORT": str(file)})
                    for path, file in zip((name, program), files, strict=True)
                ]
            )
            self.assertEqual(inferred[answer], written[answer])
            by_hand, by_compiler = (
                sum(entry["bytes"] for entry in json.loads(file.read_text())["reflect"])
                for file in files
            )
            self.assertLessEqual(by_compiler, by_hand)
            self.assertGreater(by_compiler, 0)

    def test_heat(self) -> None:
        self.assert_sends_no_more("heat", [], "mean temperature after 2000 steps")

    def test_climate(self) -> None:
        self.assert_sends_no_more("climate", ["12", "10", "6", "3"], "checksum")


class Tiled(ExampleTest):
    def test_shallow_water(self) -> None:
        arguments = ["37", "29", "50"]
        serial = run_serial("shallow_serial", *arguments)
        self.assertLess(abs(float(serial["relative change of mass"])), 1e-14)
        start = run_serial("shallow_serial", *arguments[:2], "0")
        self.assert_close(serial["mean kinetic energy"], float(start["mean kinetic energy"]), 1e-2)
        self.assertNotEqual(serial["checksum"], start["checksum"])
        programs = (("shallow", 3), ("shallow_mpi", 4), ("shallow_omp", 4))
        for launch, report in run_all([Launch(name, arguments, n, TILED) for name, n in programs]):
            with self.subTest(launch):
                self.assertEqual(report["checksum"], serial["checksum"])

    def test_tiles_change_no_bit(self) -> None:
        wall = str(REPOSITORY / "examples/hydro/decks/wall.in")
        for name, arguments, answer in (
            ("jacobi", ["40", "50", "21"], "checksum"),
            ("heat3d", ["9", "12", "60", "21"], "checksum"),
            ("acoustic", ["12", "14", "120", "21"], "checksum"),
            ("climate", ["24", "40", "8", "5"], "checksum"),
            ("hydro", [wall], "kinetic energy"),
        ):
            with self.subTest(name), tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "report.json")
                settings = TILED | {"XMP_REPORT": str(file)}
                (_, plain), (_, tiled) = run_all(
                    [
                        Launch(name, arguments, 4, {"XMP_TILE": "off", "XMP_OVERLAP": "off"}),
                        Launch(name, arguments, 4, settings),
                    ]
                )
                self.assertEqual(tiled[answer], plain[answer])
                ways = {chain["way"] for chain in json.loads(file.read_text())["chains"]}
                self.assertIn("tiles of 3 rows, 2 steps deep, with overlap", ways)


if __name__ == "__main__":
    unittest.main()
