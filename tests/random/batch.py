"""Builds and launches many programs as one executable, and keeps the score."""

import argparse
import json
import os
import re
import shlex
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from programs import File, Kind, Program, source_files

HERE = Path(__file__).resolve().parent
COMMON_FLAGS = ["-std=gnu11", "-ffp-contract=off", f"-I{HERE}"]
STRICT_FLAGS = ["-Wall", "-Wextra", "-Werror"]
SANITIZER_FLAGS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
SECONDS_PER_COMMAND = "300"
ENVIRONMENT = {
    "OMP_NUM_THREADS": "2",
    "OMP_WAIT_POLICY": "passive",
    "XMP_TIMEOUT": "60",
    "ASAN_OPTIONS": "detect_leaks=0",  # an early return frees nothing
    # Ranks share their cores, so one that waits must give way.
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    # Open MPI would spend most of a launch looking for network cards, or waiting after a failure.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
PLACE = r"seed(\d+)(?:-\w+)?\.c:\d+"  # in a message
REMARK = r".*: remark: .*\n(?:(?: .*|.*: note: .*)\n)*"


@dataclass(frozen=True)
class Launch:
    ranks: int
    method: str
    tile: str
    depth: str
    overlap: str


@dataclass(frozen=True)
class Ending:
    status: int
    output: str
    errors: str

    def __str__(self) -> str:
        return f"{self.errors}status {self.status}"


class BuildError(Exception):
    """The compiler's messages."""

    def culprits(self) -> dict[int, str]:
        """The first error of each seed."""
        errors = re.finditer(rf"^{PLACE}.*error.*(?:\n .*)?", str(self), re.MULTILINE)
        return {int(error[1]): error[0] for error in reversed(list(errors))}


@dataclass
class Batch:
    options: argparse.Namespace
    folder: Path
    kind: Kind
    flags: str
    launches: Sequence[Launch]
    counts: Counter[str] = field(default_factory=Counter)
    required: set[str] = field(default_factory=set)  # counts that a large sweep must not lack

    def run(self, *words: str | Path, folder: Path | None = None, text: str = "") -> Ending:
        process = subprocess.run(
            ["timeout", SECONDS_PER_COMMAND, *words],
            cwd=folder or self.folder,
            env=ENVIRONMENT | dict(os.environ),
            input=text,
            capture_output=True,
            text=True,
            errors="replace",
        )
        return Ending(process.returncode, process.stdout, process.stderr)

    def compile(self, *words: str | Path) -> str:
        """Returns the compiler's remarks."""
        ending = self.run(*words, *COMMON_FLAGS)
        if ending.status:
            raise BuildError(re.sub(REMARK, "", str(ending)))
        return ending.errors

    def build(self, name: str, programs: Sequence[Program], *compiler: str) -> str:
        inputs: list[str | Path] = [HERE / "harness.c"] * (self.kind is not Kind.SERIAL)
        for file, text in source_files(programs, self.kind).items():
            source = self.folder / f"{file.value}.c"
            source.write_text(text)
            if file is File.PLAIN:
                self.compile(self.options.serial_cc, "-c", source)
            inputs.append(source.with_suffix(".o") if file is File.PLAIN else source)
        return self.compile(*compiler, *inputs, "-o", name, "-lm")

    def build_serial(self, programs: Sequence[Program], *flags: str) -> None:
        warnings = [*STRICT_FLAGS, "-Wno-unknown-pragmas", *SANITIZER_FLAGS]
        checks = warnings if self.options.validate else ["-w"]
        self.build("serial", programs, self.options.serial_cc, *checks, *flags)

    def build_xmp(self, name: str, programs: Sequence[Program], *flags: str) -> str:
        compiler = [self.options.xmpcc, "-fopenmp", *shlex.split(self.flags), *flags]
        return self.build(name, programs, *compiler)

    def build_without_culprits(
        self, programs: Sequence[Program], *flags: str
    ) -> tuple[str, dict[int, str]]:
        """Returns the remarks, and the errors of the programs that had to be left out."""
        refused: dict[int, str] = {}
        while programs:
            try:
                return self.build_xmp("parallel", programs, *flags), refused
            except BuildError as error:
                if not error.culprits():
                    raise
                refused |= error.culprits()
                programs = [program for program in programs if program.seed not in refused]
        return "", refused

    def launcher(self, launch: Launch) -> list[str]:
        """The words before the executable."""
        self.counts["launches"] += 1
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        settings = {
            "XMP_REFLECT_METHOD": launch.method,
            "XMP_TILE": launch.tile,
            "XMP_TILE_STEPS": launch.depth,
            "XMP_OVERLAP": launch.overlap,
            "XMP_DIVIDE": "always",
            "XMP_HALO_DEPTH": launch.depth,
            "XMP_REPORT": report if self.required else "",
        }
        assignments = (f"{name}={value}" for name, value in settings.items())
        return [*shlex.split(self.options.mpirun), "-n", str(launch.ranks), "env", *assignments]

    def count_report(self) -> None:
        path = self.folder / "report.json"
        report = json.loads(path.read_text()) if path.exists() else {}
        for chain in report.get("chains", []):
            self.counts["tiled runs"] += "tiles" in chain["way"]
            self.counts["overlapped runs"] += "overlap" in chain["way"]
        for nest in report.get("nests", []):
            self.counts["divided calls"] += nest.get("divided_calls", 0)

    def fail(self, seed: int, launch: Launch, why: str, count: str = "failures") -> None:
        self.counts[count] += 1
        again = [f"--kind={self.kind.value}", f"--first={seed}", "--count=1"]
        again += [f"--flags={self.flags}", f"--ranks={launch.ranks}", f"--methods={launch.method}"]
        again += [f"--tiles={launch.tile}", f"--depths={launch.depth}"]
        again.append(f"--overlaps={launch.overlap}")
        again += [
            f"--{mode}" for mode in ("spoil", "plant", "validate") if vars(self.options)[mode]
        ]
        heading = "FAILED" if count == "failures" else count.upper()
        print(f"{heading}: {shlex.join(again)}\n{why.strip()[:1500]}\n", flush=True)
