"""Judges programs with directives by the results that each node records."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from batch import PLACE, STRICT_FLAGS, Batch, BuildError, Ending, Launch
from programs import Kind, Program, Slip

# What -Rxmp says, by the name under which it is counted.
REFUSAL_TO_INFER = (
    "cannot infer the halo|this needs the shadow|which the same nest may write"
    "|cannot tell which cells|wraps round, and the loop is not known|leaves the row"
    "|for which no exchange was inferred|element of .* through a plain pointer"
)
MOST_REFUSED_SHARE = 0.15
REMARKS = {
    "inferred reflects": "inferred '#pragma xmp reflect",
    "trimmed halos": "trimmed to|nothing reads this halo",
    "skipped halos": "it is still fresh",
    "halos sent once": "is sent only once",
    "merged reflects": "shares the messages",
}
PLANTED = [Slip.DROPPED_REFLECT, Slip.NARROWED_SHADOW, Slip.WIDENED_STENCIL, Slip.DROPPED_TASK]
MISSED = "silently wrong"
# Some mistakes leave a valid program, or are beyond the default checks; see docs/testing.md.
MOST_MISSED_SHARE = 0.01
SPOILT = [Slip.DROPPED_REFLECT, Slip.NARROWED_REFLECT]

Results = dict[int, list[str]]  # what each seed recorded


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    nodes: list[Results]

    def finished(self, seeds: Sequence[int]) -> list[int]:
        return [seed for seed in seeds if all("end 0" in node[seed] for node in self.nodes)]

    def difference(self, expected: Results, seed: int) -> str | None:
        pairs = (itertools.zip_longest(expected[seed], node[seed]) for node in self.nodes)
        unequal = (f"serial '{a}', parallel '{b}'" for a, b in itertools.chain(*pairs) if a != b)
        return next(unequal, None)

    def blamed(self, seeds: Sequence[int]) -> int | None:
        """The program whose line the job stopped with."""
        named = (int(seed) for seed in re.findall(f"{PLACE}: error", self.ending.errors))
        return next((seed for seed in named if seed in seeds), None)


def run(batch: Batch, name: str, launch: Launch | None, seeds: Sequence[int]) -> Outcome:
    files = [batch.folder / f"results.{n + 1}" for n in range(launch.ranks if launch else 1)]
    for file in files:
        file.write_text("")
    launcher = batch.launcher(launch) if launch else []
    ending = batch.run(*launcher, batch.folder / name, "results", *map(str, seeds))
    nodes: list[Results] = [defaultdict(list) for _ in files]
    for node, file in zip(nodes, files, strict=True):
        for seed, result in re.findall(r"^(\d+) (.*)\n", file.read_text(), re.MULTILINE):
            node[int(seed)].append(result)
    return Outcome(ending, nodes)


def serial_results(batch: Batch, programs: Sequence[Program]) -> Results:
    batch.build_serial(programs)
    outcome = run(batch, "serial", None, [])
    if outcome.ending.status:
        raise BuildError(f"the serial program failed: {outcome.ending}")
    return outcome.nodes[0]


def effects(batch: Batch) -> set[str]:
    """What must be counted at least once, or the programs do not test the flags."""
    names = {
        Kind.INFERRED: ["inferred reflects", "skipped halos", "halos sent once"],
        Kind.CARELESS: ["trimmed halos", "merged reflects", "skipped halos", "halos sent once"],
    }.get(batch.kind, [])
    if "-fxmp-optimize" in batch.flags and "-fxmp-check" not in batch.flags:
        names += ["tiled runs"] * any(launch.tile[0].isdigit() for launch in batch.launches)
        names += ["overlapped runs"] * any(launch.overlap == "on" for launch in batch.launches)
    return set(names)


def is_refusal_to_infer(batch: Batch, error: str) -> bool:
    """Inference refuses by name what it cannot prove, such as a row pointer with any subscript."""
    return batch.kind is Kind.INFERRED and re.search(REFUSAL_TO_INFER, error) is not None


def compare(batch: Batch, programs: Sequence[Program]) -> None:
    expected = serial_results(batch, programs)
    batch.counts["programs"] += len(programs)
    if batch.options.validate:
        return
    batch.required = effects(batch)
    remarks, refused = batch.build_without_culprits(programs, *STRICT_FLAGS, "-Rxmp")
    for seed, error in refused.items():
        if is_refusal_to_infer(batch, error):
            batch.counts["refused by inference"] += 1
        else:
            batch.fail(seed, batch.launches[0], error)
    if batch.counts["refused by inference"] > 2 + len(programs) * MOST_REFUSED_SHARE:
        batch.fail(programs[0].seed, batch.launches[0], "inference refuses too many of this batch")
    for name, pattern in REMARKS.items():
        batch.counts[name] += len(re.findall(f"remark: .*(?:{pattern})", remarks))
    for launch in batch.launches:
        seeds = [program.seed for program in programs if program.seed not in refused]
        while seeds:
            seeds = compare_launch(batch, launch, expected, seeds)


def compare_launch(batch: Batch, launch: Launch, expected: Results, seeds: list[int]) -> list[int]:
    """Returns the seeds that a failed job did not reach."""
    outcome = run(batch, "parallel", launch, seeds)
    finished = outcome.finished(seeds) if outcome.ending.status else seeds
    for seed in finished:
        if difference := outcome.difference(expected, seed):
            batch.fail(seed, launch, difference)
    batch.counts["comparisons"] += len(finished)
    if outcome.ending.status == 0:
        batch.count_report()
        return []
    unfinished, culprit = seeds[len(finished) :], outcome.blamed(seeds)
    culprit = (unfinished or seeds[-1:])[0] if culprit is None else culprit
    if is_refusal_to_infer(batch, str(outcome.ending)):
        batch.counts["runs stopped by inference"] += 1
    else:
        batch.fail(culprit, launch, str(outcome.ending))
    return [seed for seed in unfinished if seed != culprit]


def plant(batch: Batch, programs: Sequence[Program]) -> None:
    """Each program has a mistake, and must give the serial results or stop with its line."""
    expected = serial_results(batch, programs)
    slips = {program.seed: program.planted.value for program in programs if program.planted}
    batch.counts.update(f"with a {slip}" for slip in slips.values())
    _, refused = batch.build_without_culprits(programs)
    batch.counts.update({"programs": len(programs), "refused": len(refused)})
    for launch in batch.launches:
        seeds = [seed for seed in slips if seed not in refused]
        while seeds:
            outcome = run(batch, "parallel", launch, seeds)
            finished = outcome.finished(seeds) if outcome.ending.status else seeds
            stopped = outcome.blamed(seeds)
            batch.counts["stopped"] += stopped is not None
            if outcome.ending.status and stopped is None:
                stopped = (seeds[len(finished) :] or seeds[-1:])[0]
                batch.fail(stopped, launch, f"{slips[stopped]}, no line named: {outcome.ending}")
            for seed in (seed for seed in finished if seed != stopped):
                if outcome.difference(expected, seed):
                    batch.fail(seed, launch, slips[seed], MISSED)
                else:
                    batch.counts["harmless"] += 1
            seeds = [seed for seed in seeds[len(finished) :] if seed != stopped]


def spoil(batch: Batch, programs: Sequence[Program]) -> None:
    """Whenever a missing or narrow reflect changes a result, the checked run must stop."""
    batch.counts["programs"] += len(programs)
    expected = serial_results(batch, programs)
    batch.build_xmp("unchecked", programs, "-w")
    batch.build_xmp("checked", programs, "-w", "-fxmp-check")
    for launch in batch.launches:
        seeds = [program.seed for program in programs]
        while seeds:
            outcome = run(batch, "unchecked", launch, seeds)
            finished = outcome.finished(seeds)
            changed = {seed for seed in finished if outcome.difference(expected, seed)}
            seeds = seeds[len(finished) :]
            if outcome.ending.status and (stopped := outcome.blamed(seeds)) is not None:
                changed.add(stopped)
            elif outcome.ending.status or seeds:
                batch.fail(programs[0].seed, launch, f"in this batch, unchecked: {outcome.ending}")
                break
            for seed in sorted(changed):
                batch.counts["changed results"] += 1
                checked = run(batch, "checked", launch, [seed])
                if checked.blamed([seed]) is None:
                    batch.fail(seed, launch, f"-fxmp-check named no line: {checked.ending}")
            seeds = [seed for seed in seeds if seed not in changed]
