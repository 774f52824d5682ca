"""Compares random XMP/C programs, bit for bit, with their serial builds.

Programs are compiled and launched in batches. A failure names its seed and the options that
repeat it alone.
"""

import argparse
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from generator import Program, generate, source_file
from writer import Halos

HERE = Path(__file__).resolve().parent
COMMON_FLAGS = ["-std=gnu11", "-ffp-contract=off", f"-I{HERE}"]
STRICT_FLAGS = ["-Wall", "-Wextra", "-Werror"]
METHODS = ["auto", "datatype", "pack", "rdma", "shared", "neighbor"]
# Optimising takes several times as long as all the rest.
UNOPTIMISED = ["--cc=clang-19 -O0", "-O0", "--cc=clang-19 -O0"] * 3
BUILDS = [*UNOPTIMISED, "-O2", *UNOPTIMISED, "--cc=clang-19 -O2"]
FLAGS_BY_HALOS = {
    Halos.WRITTEN: [],
    Halos.INFERRED: ["-fxmp-auto-reflect"],
    Halos.CARELESS: ["-fxmp-optimize"],
}
SECONDS_PER_COMMAND = "300"

# What -Rxmp says, by the name under which it is counted.
REMARKS = {
    "inferred reflects": "inferred '#pragma xmp reflect",
    "trimmed halos": "trimmed to|nothing reads this halo",
    "skipped halos": "it is still fresh",
    "halos sent once": "is sent only once",
    "merged reflects": "shares the messages",
    "chains": "where that measures faster",
}
# A sweep of this many programs fails if its flags never had one of their effects.
LARGE_SWEEP = 20

Results = dict[int, list[str]]  # what each seed recorded


@dataclass(frozen=True)
class Launch:
    ranks: int
    method: str
    tile: str
    overlap: str


@dataclass(frozen=True)
class Outcome:
    message: str | None  # why the job failed
    nodes: list[Results]

    def differing(self, expected: Results, seeds: Sequence[int]) -> list[int]:
        return [seed for seed in seeds if any(node[seed] != expected[seed] for node in self.nodes)]


class BuildError(Exception):
    """The compiler's messages."""


@dataclass
class Batch:
    """One source file of programs, in a folder of its own."""

    options: argparse.Namespace
    folder: Path
    flags: str
    launches: Sequence[Launch]
    counts: Counter[str]
    output: str = ""  # of the last command

    def command(self, *words: str | Path) -> str | None:
        """Returns the output of a command that fails."""
        process = subprocess.run(
            ["timeout", SECONDS_PER_COMMAND, *words],
            cwd=self.folder,
            env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive", "XMP_TIMEOUT": "60"}
            | dict(os.environ),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        self.output = process.stdout
        return f"{process.stdout}status {process.returncode}" if process.returncode else None

    def build(self, name: str, programs: Sequence[Program], *compiler: str) -> Path:
        source = self.folder / f"{name}.c"
        source.write_text(source_file(programs))
        inputs = (source, HERE / "harness.c")
        if errors := self.command(*compiler, *COMMON_FLAGS, *inputs, "-o", name, "-lm"):
            raise BuildError(errors)
        return self.folder / name

    def build_xmp(self, name: str, programs: Sequence[Program], *flags: str) -> Path:
        compiler = [self.options.xmpcc, "-fopenmp", *self.xmp_flags(), *flags]
        return self.build(name, programs, *compiler)

    def xmp_flags(self) -> list[str]:
        return [*FLAGS_BY_HALOS[self.options.halos], *shlex.split(self.flags)]

    def effects(self) -> list[str]:
        """What must be counted at least once, or the programs do not test the flags."""
        flags, halos = self.xmp_flags(), self.options.halos
        effects = ["skipped halos", "halos sent once"] * (halos is not Halos.WRITTEN)
        effects += ["inferred reflects"] * (halos is Halos.INFERRED)
        effects += ["trimmed halos", "merged reflects"] * (halos is Halos.CARELESS)
        if "-fxmp-optimize" in flags and "-fxmp-check" not in flags:
            effects.append("chains")
            effects += ["tiled runs"] * any(launch.tile.isdigit() for launch in self.launches)
            effects += ["overlapped runs"] * any(launch.overlap == "on" for launch in self.launches)
        return effects

    def count_remarks(self) -> None:
        for name, pattern in REMARKS.items():
            self.counts[name] += len(re.findall(f"remark: .*(?:{pattern})", self.output))

    def count_chains(self, report: Path) -> None:
        for chain in json.loads(report.read_text())["chains"]:
            self.counts["tiled runs"] += "tiles" in chain["way"]
            self.counts["overlapped runs"] += "overlap" in chain["way"]

    def run(self, ranks: int, *command: str | Path, seeds: Sequence[int] = ()) -> Outcome:
        files = [self.folder / f"results.{node}" for node in range(1, ranks + 1)]
        for file in files:
            file.write_text("")
        message = self.command(*command, "results", *map(str, seeds))
        nodes: list[Results] = [defaultdict(list) for _ in files]
        for node, file in zip(nodes, files, strict=True):
            for seed, result in re.findall(r"^(\d+) (.*)\n", file.read_text(), re.MULTILINE):
                node[int(seed)].append(result)
        return Outcome(message, nodes)

    def launch(self, executable: Path, launch: Launch, seeds: Sequence[int]) -> Outcome:
        self.counts["launches"] += 1
        mpirun = [*shlex.split(self.options.mpirun), "-n", str(launch.ranks)]
        report = self.folder / "report.json"
        settings = [f"XMP_REFLECT_METHOD={launch.method}", f"XMP_TILE={launch.tile}"]
        settings.append(f"XMP_OVERLAP={launch.overlap}")
        has_chains = "chains" in self.effects()
        settings += [f"XMP_REPORT={report}"] * has_chains
        outcome = self.run(launch.ranks, *mpirun, "env", *settings, executable, seeds=seeds)
        if has_chains and outcome.message is None:
            self.count_chains(report)
        return outcome

    def serial_results(self, programs: Sequence[Program]) -> Results:
        outcome = self.run(1, self.build("serial", programs, self.options.serial_cc, "-w"))
        if outcome.message:
            raise BuildError(f"the serial program failed: {outcome.message}")
        return outcome.nodes[0]

    def fail(self, seed: int, launch: Launch, why: str) -> None:
        self.counts["failures"] += 1
        again = ["--first", str(seed), "--count", "1", f"--flags={self.flags}"]
        again += ["--ranks", str(launch.ranks), "--methods", launch.method]
        if self.options.halos is not Halos.WRITTEN:
            again += ["--halos", self.options.halos.value]
        if "-fxmp-optimize" in self.xmp_flags():
            again += ["--tiles", launch.tile, "--overlaps", launch.overlap]
        again += ["--spoil"] * self.options.spoil
        print(f"FAILED: {shlex.join(again)}\n{why.strip()[:1500]}\n", flush=True)

    def compare(self, programs: Sequence[Program]) -> None:
        expected = self.serial_results(programs)
        try:
            executable = self.build_xmp("parallel", programs, *STRICT_FLAGS, "-Rxmp")
        except BuildError as error:
            self.go_on_without_culprits(programs, str(error))
            return
        self.count_remarks()
        self.counts["programs"] += len(programs)
        for launch in self.launches:
            seeds = [program.seed for program in programs]
            while seeds:
                seeds = self.compare_launch(executable, launch, expected, seeds)

    def go_on_without_culprits(self, programs: Sequence[Program], errors: str) -> None:
        lines = re.findall(r"^(seed(\d+)\.c:\d+.*error.*)", errors, re.MULTILINE)
        culprits = {int(seed): line for line, seed in reversed(lines)}
        if not culprits:
            raise BuildError(errors)
        for seed, line in culprits.items():
            self.fail(seed, self.launches[0], "".join(errors.partition(line)[1:]).partition("^")[0])
        if others := [program for program in programs if program.seed not in culprits]:
            self.compare(others)

    def compare_launch(
        self, executable: Path, launch: Launch, expected: Results, seeds: list[int]
    ) -> list[int]:
        """Returns the seeds that a failed job did not reach."""
        outcome = self.launch(executable, launch, seeds)
        finished = [seed for seed in seeds if all(node[seed] for node in outcome.nodes)]
        if outcome.message is None:
            finished = seeds
        for seed in outcome.differing(expected, finished):
            pairs = (zip(expected[seed], node[seed], strict=False) for node in outcome.nodes)
            wrong = next((pair for pair in itertools.chain(*pairs) if pair[0] != pair[1]), None)
            self.fail(seed, launch, f"serial and parallel results: {wrong or 'unequal in number'}")
        self.counts["comparisons"] += len(finished)
        if outcome.message is None:
            return []
        culprit, *unreached = seeds[len(finished) :] or seeds[-1:]
        self.fail(culprit, launch, outcome.message)
        return unreached

    def spoil(self, originals: Sequence[Program]) -> None:
        """Whenever a missing or narrow reflect changes a result, the checked run must stop."""
        programs = [spoilt for program in originals if (spoilt := program.spoilt())]
        if not programs:
            return
        self.counts["spoilt programs"] += len(programs)
        expected, seeds = self.serial_results(programs), [program.seed for program in programs]
        unchecked = self.build_xmp("unchecked", programs, "-w")
        checked = self.build_xmp("checked", programs, "-w", "-fxmp-check")
        for launch in self.launches:
            outcome = self.launch(unchecked, launch, seeds)
            if outcome.message:
                self.fail(seeds[0], launch, f"in this batch, unchecked: {outcome.message}")
                continue
            for seed in outcome.differing(expected, seeds):
                self.counts["changed results"] += 1
                message = self.launch(checked, launch, [seed]).message or "the run ended normally"
                if not re.search(rf"seed{seed}\.c:\d+", message):
                    self.fail(seed, launch, f"-fxmp-check named no line: {message}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0, metavar="SEED")
    add("--count", type=int, default=50, help="how many programs")
    add("--batch", type=int, default=50, help="programs in one executable")
    add("--launches", type=int, default=4, help="of each executable, taken in turn from:")
    add("--ranks", type=int, nargs="+", default=[4, 3, 6, 2, 1])
    add("--methods", nargs="+", default=METHODS)
    add("--tiles", nargs="+", default=["1", "2", "3", "5", "off"], help="values of XMP_TILE")
    add("--overlaps", nargs="+", default=["on", "off"], help="values of XMP_OVERLAP")
    kinds = ", ".join(kind.value for kind in Halos)
    add("--halos", type=Halos, default=Halos.WRITTEN, help=f"the kind of program: {kinds}")
    add("--flags", action="append", help="for xmpcc; if repeated, the batches take turns")
    add("--spoil", action="store_true", help="weaken a reflect, and expect -fxmp-check to notice")
    add("--print", action="store_true", help="only print the programs; build them with harness.c")
    add("--xmpcc", type=os.path.abspath, default=str(HERE.parents[1] / "build/bin/xmpcc"))
    add("--mpirun", default="mpirun", metavar="COMMAND")
    add("--serial-cc", default="clang-19", metavar="COMPILER")
    options = parser.parse_args()
    if options.first < 0 or min(options.count, options.batch, options.launches) < 1:
        parser.error("seeds start at 0, and counts at 1")
    return options


def launches_of(options: argparse.Namespace, batch: int) -> list[Launch]:
    turns = range(batch * options.launches, (batch + 1) * options.launches)
    ranks, methods = options.ranks, options.methods
    tiles, overlaps = options.tiles, options.overlaps
    # Each round of ranks or methods skips a choice, so that all pairs meet.
    launches = (
        Launch(
            ranks[turn % len(ranks)],
            methods[turn % len(methods)],
            tiles[(turn + turn // len(ranks)) % len(tiles)],
            overlaps[(turn + turn // len(METHODS)) % len(overlaps)],
        )
        for turn in turns
    )
    return list(dict.fromkeys(launches))


def default_builds(halos: Halos) -> list[str]:
    if halos is not Halos.INFERRED:
        return BUILDS
    return [flags + " -fxmp-optimize" * (number % 5 != 3) for number, flags in enumerate(BUILDS)]


def main() -> int:
    options = parse_options()
    seeds = range(options.first, options.first + options.count)
    if options.print:
        programs = [generate(seed, options.halos) for seed in seeds]
        print(source_file([options.spoil and p.spoilt() or p for p in programs]), end="")
        return 0

    counts, builds = Counter(failures=0), options.flags or default_builds(options.halos)
    effects: set[str] = set()
    for start in seeds[:: options.batch]:
        number = start // options.batch
        stop = min(start + options.batch, seeds.stop)
        programs = [generate(seed, options.halos) for seed in range(start, stop)]
        with tempfile.TemporaryDirectory(prefix="penumbra-random-") as folder:
            flags = builds[number % len(builds)]
            batch = Batch(options, Path(folder), flags, launches_of(options, number), counts)
            effects.update(batch.effects())
            try:
                (batch.spoil if options.spoil else batch.compare)(programs)
            except BuildError as error:
                batch.fail(start, batch.launches[0], f"in the batch that starts here: {error}")
    if options.count >= LARGE_SWEEP and not options.spoil:
        for effect in sorted(effects - set(+counts)):
            counts["failures"] += 1
            print(f"FAILED: the sweep had no {effect}")
    print(", ".join(f"{n} {what}" for what, n in counts.items() if n or what == "failures"))
    return int(counts["failures"] > 0)


if __name__ == "__main__":
    sys.exit(main())
