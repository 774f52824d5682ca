#!/usr/bin/python3
"""What pip installs runs the example, which is also the one that the manual shows."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from libraries import MPIEXEC, ROOT, XMPCC, build

EXAMPLE = ROOT / "examples/python"
MANUAL = (ROOT / "docs/python.md").read_text(encoding="utf-8")


def mean_temperature() -> float:
    plate = np.zeros((200, 200))
    plate[0, 50:150] = 100
    plate[120:160, 40:80] = 400
    for _ in range(2000):
        sums = plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]
        plate[1:-1, 1:-1] = sums / 4
    return plate.mean()


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        source = shutil.copytree(ROOT / "python", cls.folder / "source")
        offline = ["--no-index", "--no-deps", "--no-build-isolation"]
        pip = [sys.executable, "-m", "pip", "install", "-q", *offline]
        subprocess.run([*pip, "--target", cls.folder / "site", source], check=True)
        build(EXAMPLE / "heat.c", cls.folder / "heat.so")
        cls.answer = f"mean temperature: {mean_temperature():.6f}"

    def output_of(self, *command: str | Path) -> str:
        path = f"{Path(MPIEXEC).parent}:{os.environ['PATH']}"
        env = os.environ | {"PYTHONPATH": str(self.folder / "site"), "PATH": path}
        return subprocess.check_output(command, cwd=self.folder, env=env, text=True).strip()

    def test_the_package_is_typed_and_has_the_compilers_version(self) -> None:
        self.assertTrue((self.folder / "site/xmp/py.typed").exists())
        script = "from importlib.metadata import version; print(version('penumbra-xmp'))"
        version = self.output_of(sys.executable, "-c", script)
        self.assertIn(version, self.output_of(XMPCC, "--version").split())

    def test_the_example(self) -> None:
        self.assertEqual(self.output_of(sys.executable, EXAMPLE / "plot_heat.py"), self.answer)
        self.assertEqual((self.folder / "heat.png").read_bytes()[:4], b"\x89PNG")

    def test_the_manual(self) -> None:
        for name in ("heat.c", "plot_heat.py"):
            self.assertIn((EXAMPLE / name).read_text(), MANUAL)
        self.assertIn(self.answer, MANUAL)
        (script,) = (s for s in re.findall(r"(?s)```python\n(.*?)```", MANUAL) if ".call(" in s)
        said = self.output_of(MPIEXEC, "-n", "4", sys.executable, "-m", "mpi4py", "-c", script)
        self.assertEqual(said, self.answer)


if __name__ == "__main__":
    unittest.main()
