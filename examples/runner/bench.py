"""The two ways in which a benchmark takes its measurements."""

import json
import math
import statistics
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .applications import WINDOW_STYLES, Problem
from .launch import Launcher, RunError, note
from .results import CALLS, WINDOW
from .sweep import Job, Run, Summary, Sweep, plan_jobs, summarize_styles

Times = dict[str, dict[str, float]]  # seconds or bytes, by case and contender
Rounds = Mapping[str, Sequence[Run]]  # by method or kind of twin

MOST_STYLE_TRIALS = 4


class NotRunError(Exception):
    """This machine cannot run the benchmark."""


@dataclass(frozen=True)
class Bench:
    build: Path
    launcher: Launcher
    two_hosts: Launcher
    ranks: int
    repeats: int
    seconds: float = 10  # for one comparison with a twin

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

    def rounds(self, problem: Problem, methods: Sequence[str]) -> Rounds:
        """Whole runs of each method, in rounds, until the time is spent.

        The method "mpi" gives the runs of CALLS and of WINDOW, each in its best style.
        """
        note(f"  {problem}")
        jobs = {job.variant.method: job for job in self.plan(problem, methods)}
        if jobs.pop("mpi", None):
            jobs |= self.best_styles(problem)
        runs = self.repeat(list(jobs.values()), self.repeats, self.seconds)
        note("    " + ", ".join(f"{len(runs[job])} of {job.variant}" for job in runs))
        return {name: runs[job] for name, job in jobs.items()}

    def best_styles(self, problem: Problem) -> dict[str, Job]:
        """For each kind of twin, the style that exchanges fastest in shorter runs."""
        shorter = replace(problem, steps=2 * math.ceil(problem.steps / 8))
        trials = self.repeat(self.plan(shorter, ["mpi"]), 1, self.seconds / 2, MOST_STYLE_TRIALS)
        best: dict[str, Job] = {}
        for job in sorted(
            trials, key=lambda j: statistics.median(r.exchange_seconds for r in trials[j])
        ):
            kind = WINDOW if job.variant.style in WINDOW_STYLES else CALLS
            best.setdefault(kind, replace(job, problem=problem))
        return dict(sorted(best.items()))

    def plan(self, problem: Problem, methods: Sequence[str]) -> list[Job]:
        return plan_jobs([problem], methods, [self.ranks], [1])

    def repeat(
        self, jobs: Sequence[Job], least: int, seconds: float, most: float = math.inf
    ) -> dict[Job, list[Run]]:
        """Rounds of all the jobs, in alternating order."""
        sweep = Sweep(self.launcher, self.build / "examples")
        runs: dict[Job, list[Run]] = {job: [] for job in jobs}
        deadline = time.monotonic() + seconds
        while (done := len(runs[jobs[0]])) < least or (done < most and time.monotonic() < deadline):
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
