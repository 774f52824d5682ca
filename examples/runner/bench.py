"""The two ways in which a benchmark takes its measurements."""

import json
import statistics
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .applications import Problem
from .launch import Launcher, RunError, note
from .sweep import Job, Run, Summary, Sweep, plan_jobs, summarize_styles

Times = dict[str, dict[str, float]]  # seconds or bytes, by case and contender

ROUNDS_OF_ALL_STYLES = 4


class NotRunError(Exception):
    """This machine cannot run the benchmark."""


@dataclass(frozen=True)
class Bench:
    build: Path
    launcher: Launcher
    two_hosts: Launcher
    ranks: int
    repeats: int
    seconds: float = 20  # for one comparison with a twin

    def race(self, program: str, settings: Mapping[str, str] | None = None) -> Times:
        """Runs a program of examples/benchmarks that prints the lines that race.h describes."""
        path = self.build / "examples/benchmarks" / program
        return parse_race(self.launcher.run(path, ranks=self.ranks, settings=settings))

    def typical_race(self, program: str, settings: Mapping[str, str] | None = None) -> Times:
        """For each case, the launch in which "xmp" fared in the middle against the others.

        Times shift together between launches, with the placement of cores and pages, so a row
        never mixes two launches.
        """
        launches = [self.race(program, settings) for _ in range(min(self.repeats, 3))]
        typical = {}
        for case in launches[0]:
            ranked = sorted(
                (launch[case] for launch in launches),
                key=lambda times: statistics.geometric_mean(times.values()) / times["xmp"],
            )
            typical[case] = ranked[(len(ranked) - 1) // 2]
        return typical

    def rounds(
        self, problem: Problem, method: str = "auto", baseline: str = "mpi"
    ) -> tuple[Sequence[Run], Sequence[Run]]:
        """Rounds of whole runs until the time is spent: those of the method, and the baseline's.

        The twin's styles differ in their exchanges alone. All run in the first rounds, and the one
        that exchanged fastest goes on.
        """
        sweep = Sweep(self.launcher, self.build / "examples")
        ours, *styles = plan_jobs([problem], [method, baseline], [self.ranks], [1])
        runs: dict[Job, list[Run]] = defaultdict(list)

        def exchange_seconds(style: Job) -> float:
            return statistics.mean(run.exchange_seconds for run in runs[style])

        deadline = time.monotonic() + self.seconds
        while (rounds := len(runs[ours])) < self.repeats or time.monotonic() < deadline:
            if rounds == ROUNDS_OF_ALL_STYLES:
                styles = [min(styles, key=exchange_seconds)]
            for job in [ours, *styles][:: -1 if rounds % 2 else 1]:
                runs[job].append(sweep.run(job))
        best = min(styles, key=exchange_seconds)
        note(f"    {rounds} rounds against {best.variant}")
        return runs[ours], runs[best]

    def rounds_of_all(self, problem: Problem, methods: Sequence[str]) -> dict[Job, list[Run]]:
        """Whole runs of every variant, in rounds, until the time is spent."""
        sweep = Sweep(self.launcher, self.build / "examples")
        jobs = plan_jobs([problem], methods, [self.ranks], [1])
        runs: dict[Job, list[Run]] = {job: [] for job in jobs}
        deadline = time.monotonic() + self.seconds
        while (done := len(runs[jobs[0]])) < self.repeats or time.monotonic() < deadline:
            for job in jobs[:: -1 if done % 2 else 1]:
                runs[job].append(sweep.run(job))
        return runs

    def in_turns(self, problems: Sequence[Problem]) -> list[Summary]:
        """Whole runs of each problem under `auto`."""
        sweep = Sweep(self.launcher, self.build / "examples")
        jobs = plan_jobs(problems, ["auto"], [self.ranks], [1])
        return list(summarize_styles(map(sweep.run, jobs * self.repeats)))


def parse_race(output: str) -> Times:
    times: Times = defaultdict(dict)
    for line in output.splitlines():
        if line.startswith("{"):
            result = json.loads(line)
            contender = result["contender"].partition(":")[0]
            case = times[result["case"]]
            cost = result["bytes"] if "bytes" in result else result["seconds"]
            case[contender] = min(cost, case.get(contender, float("inf")))
    if not times:
        raise RunError("the benchmark printed no results")
    return dict(times)
