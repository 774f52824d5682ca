#!/usr/bin/python3
"""Climate and hydro on the device: the results of the host, and nothing but halos crossing."""

import json
import tempfile
import unittest
from pathlib import Path

from example_programs import PROGRAMS, ExampleTest, Launch, run_all, run_serial
from runner.launch import REPOSITORY
from runner.sweep import parse_lines

MANDATORY = {"OMP_TARGET_OFFLOAD": "MANDATORY"}
WAVES = ["12", "10", "6", "8", "--amplitude", "10"]
DECKS = REPOSITORY / "examples/hydro/decks"


class OnDevice(ExampleTest):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_climate_gives_the_serial_bits_and_moves_only_its_halos(self) -> None:
        checksum = run_serial("climate_serial", *WAVES)["checksum"]
        path = self.folder / "report.json"
        launches = [
            Launch("climate_device", WAVES, 2, MANDATORY | {"XMP_REPORT": str(path)}),
            Launch("climate_device", [*WAVES, "--async"], 4, MANDATORY),
        ]
        for launch, report in run_all(launches):
            with self.subTest(launch):
                self.assertEqual(report["checksum"], checksum)

        (reflect,) = json.loads(path.read_text())["reflect"]
        calls = 2 * reflect["calls"]
        # Five fields send two layers of 12 columns of 10 doubles each way. Along x a rank is its
        # own neighbour, and nothing leaves the device.
        halo = 5 * 2 * 2 * 12 * 10 * 8
        self.assertEqual(reflect["bytes_from_device"], calls * halo)
        self.assertEqual(reflect["bytes_to_device"], calls * halo)
        self.assertEqual(reflect["device_launches"], calls * 2)
        self.assertEqual(reflect["device_transfers"], calls * 2)

    @unittest.skipUnless((PROGRAMS.parent / "lib/libxmprt_netcdf.so").exists(), "needs PnetCDF")
    def test_a_checkpoint_holds_the_devices_fields(self) -> None:
        saved = str(self.folder / "saved.nc")
        early = [*WAVES[:3], "3", *WAVES[4:], "--checkpoint", saved]
        Launch("climate_device", early, 2, MANDATORY).output()
        resumed = Launch("climate_device", [*WAVES, "--restart", saved], 1, MANDATORY).output()
        self.assertEqual(
            parse_lines(resumed)["checksum"], run_serial("climate_serial", *WAVES)["checksum"]
        )

    def test_hydro_gives_the_serial_energy(self) -> None:
        launches = [
            Launch("hydro_device", [str(DECKS / name)], ranks, MANDATORY)
            for name, ranks in (("wall.in", 4), ("problem1.in", 2))
        ]
        for launch, report in run_all(launches):
            with self.subTest(launch):
                serial = run_serial("hydro_serial", *launch.arguments)["kinetic energy"]
                self.assert_close(report["kinetic energy"], float(serial), 1e-12)


if __name__ == "__main__":
    unittest.main()
