"""Compiles and runs each program of the tutorial, which must print the answer that it states."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> None:
    page, xmpcc, mpirun = sys.argv[1:]
    text = Path(page).read_text(encoding="utf-8")
    (answer,) = re.findall(r"It prints `(.*?)`", text)
    programs = re.findall(r"```c\n(.*?)```", text, re.DOTALL)
    assert programs, "the tutorial has no programs"
    with tempfile.TemporaryDirectory() as folder:
        for program in programs:
            Path(folder, "ring.c").write_text(program, encoding="utf-8")
            is_parallel = "#pragma xmp" in program
            for flags in [[], ["-fxmp-check"]] if is_parallel else [[]]:
                build = [xmpcc, "-O2", "-fopenmp", "-Wall", "-Werror", *flags]
                subprocess.run([*build, "ring.c", "-o", "ring"], cwd=folder, check=True)
                launch = [mpirun, "-n", "3" if is_parallel else "1", "./ring"]
                output = subprocess.check_output(launch, cwd=folder, text=True, timeout=120)
                assert output == answer + "\n", f"{output!r} from {flags} and\n{program}"


if __name__ == "__main__":
    main()
