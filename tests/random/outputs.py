"""Judges programs without directives by their standard output, files and exit status."""

import itertools
import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from batch import STRICT_FLAGS, Batch, BuildError, Ending, Launch
from programs import Program

INPUT = "".join(f"{number * 7 % 10}\n" for number in range(1000))


@dataclass(frozen=True)
class Outputs:
    ending: Ending
    lines: dict[int, list[str]]  # of each program that began
    files: dict[int, dict[str, bytes]]

    def difference(self, serial: "Outputs", seed: int) -> str | None:
        for a, b in itertools.zip_longest(serial.lines[seed], self.lines.get(seed, [])):
            if a != b:
                return f"serial {a!r}, parallel {b!r}"
        unequal = dict(serial.files[seed].items() ^ self.files[seed].items())
        return f"these files differ: {', '.join(unequal)}" if unequal else None


def run(batch: Batch, name: str, launch: Launch | None, seeds: Sequence[int]) -> Outputs:
    folder = batch.folder / "run"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    launcher = batch.launcher(launch) if launch else []
    ending = batch.run(*launcher, batch.folder / name, *map(str, seeds), folder=folder, text=INPUT)
    # Whatever is unexpected, such as a second heading, counts against the program before it.
    lines: dict[int, list[str]] = {}
    current = seeds[0]
    for line in ending.output.splitlines(keepends=True):
        if heading := re.fullmatch(r"seed (\d+)\n", line):
            current = int(heading[1])
        lines.setdefault(current, []).append(line)
    files: dict[int, dict[str, bytes]] = defaultdict(dict)
    for path in folder.iterdir():
        owner = re.search(r"_(\d+)\.", path.name)
        files[int(owner[1]) if owner else seeds[0]][path.name] = path.read_bytes()
    return Outputs(ending, lines, files)


def compare(batch: Batch, programs: Sequence[Program]) -> None:
    any_terms = ["-DSERIAL_SUMS"] * ("-fxmp-sums=serial" in batch.flags)
    batch.build_serial(programs, *any_terms)
    batch.counts["programs"] += len(programs)
    refused: dict[int, str] = {}
    if not batch.options.validate:
        batch.required = {"divided calls"} if any(x.ranks > 1 for x in batch.launches) else set()
        _, refused = batch.build_without_culprits(programs, *STRICT_FLAGS, *any_terms)
    for seed, error in refused.items():
        batch.fail(seed, batch.launches[0], error)
    for launch in [None] if batch.options.validate else batch.launches:
        seeds = [program.seed for program in programs if program.seed not in refused]
        while seeds:
            seeds = compare_launch(batch, launch, seeds)


def compare_launch(batch: Batch, launch: Launch | None, seeds: list[int]) -> list[int]:
    """Returns the seeds that were not reached, since a program has ended the job."""
    serial = run(batch, "serial", None, seeds)
    if serial.ending.errors or not serial.lines:
        raise BuildError(f"the serial program failed: {serial.ending}")
    reached = list(serial.lines)
    if launch is None:
        return seeds[len(reached) :]
    parallel = run(batch, "parallel", launch, seeds)
    batch.count_report()
    last = max(parallel.lines, default=seeds[0])
    for seed in (seed for seed in reached if seed <= last):
        batch.counts["comparisons"] += 1
        difference = parallel.difference(serial, seed)
        ends_alike = parallel.ending.status == serial.ending.status and last == reached[-1]
        if seed == min(last, reached[-1]) and not ends_alike:
            difference = f"serial status {serial.ending.status}, parallel {parallel.ending}"
        if difference:
            batch.fail(seed, launch, difference)
    return [seed for seed in seeds if seed > min(last, reached[-1])]
