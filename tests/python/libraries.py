"""Builds the libraries that the tests load."""

import os
import subprocess
from pathlib import Path

XMPCC = Path(os.environ["PENUMBRA_BUILD"], "bin/xmpcc")
MPIEXEC = os.environ["MPIEXEC"]
ROOT = Path(__file__).resolve().parents[2]
FUNCTIONS = ROOT / "tests/python/functions.c"


def build(source: Path, library: Path, compiler: str | Path = XMPCC, *flags: str) -> Path:
    subprocess.run([compiler, "-O2", "-shared", "-fPIC", *flags, source, "-o", library], check=True)
    return library
