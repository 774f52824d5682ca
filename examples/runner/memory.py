"""The peak memory of each rank of a serial program that writes its whole grid to a file."""

import filecmp
import re
import tempfile
from pathlib import Path

from .bench import Bench
from .launch import REPOSITORY, RunError
from .results import Row

STEPS = 4


def peak_mebibytes(bench: Bench, program: str, side: int, file: Path, ranks: int) -> list[float]:
    bench.make([program])
    output = bench.launcher.run(
        REPOSITORY / "examples/benchmarks/peak_memory.py",
        [str(bench.build / "examples/benchmarks" / program), str(side), str(STEPS), str(file)],
        ranks=ranks,
    )
    peaks = [int(peak) / 1024 for peak in re.findall(r"^peak KiB: (\d+)$", output, re.M)]
    if len(peaks) != ranks:
        raise RunError(f"{len(peaks)} of {ranks} ranks reported their memory")
    return peaks


def memory_against_serial(bench: Bench, side: int, ranks: int, target: float) -> Row:
    # In the build tree, because the usual temporary folder may itself be memory.
    with tempfile.TemporaryDirectory(dir=bench.build) as scratch:
        expected, written = Path(scratch, "serial"), Path(scratch, "divided")
        (serial,) = peak_mebibytes(bench, "jacobi_to_file_native", side, expected, 1)
        peaks = peak_mebibytes(bench, "jacobi_to_file_native_parallelized", side, written, ranks)
        if not filecmp.cmp(expected, written, shallow=False):
            raise RunError("the file differs from the serial run's")
    figures = {"Smallest rank": f"{min(peaks):.0f} MiB", "File": "the same"}
    case = f"Jacobi {side}x{side}, the largest of {ranks} ranks"
    return Row(case, max(peaks), "serial run", serial, target, "MiB", figures=figures)
