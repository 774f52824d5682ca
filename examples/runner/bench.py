"""The two ways in which a benchmark takes its measurements."""

import json
import math
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .applications import BUILDS, TWINS, WINDOW_STYLES, Problem
from .launch import Launcher, RunError, note
from .results import CALLS, WINDOW
from .sweep import Job, Run, Summary, Sweep, plan_jobs, summarize_styles

Times = dict[str, dict[str, float]]  # seconds or bytes, by case and contender
Rounds = Mapping[str, Sequence[Run]]  # by method or kind of twin

MOST_STYLE_TRIALS = 4
BOUND_THREADS = (("OMP_PROC_BIND", "close"), ("OMP_PLACES", "cores"), ("OMP_WAIT_POLICY", "active"))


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
    times_exchanges: bool = False
    cases: re.Pattern[str] | None = None  # the problems to run, if not all
    only: Sequence[str] = ()  # the builds to compare, if not all
    devito: Path | None = None  # a virtual environment that has it

    def make(self, programs: Iterable[str]) -> None:
        """Brings programs of examples/benchmarks up to date that `all` leaves out."""
        if targets := sorted({f"{program}_program" for program in programs}):
            command = ["cmake", "--build", str(self.build), "--target", *targets]
            if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
                raise RunError(f"cannot build {', '.join(targets)}")

    def wants(self, case: object) -> bool:
        return self.cases is None or bool(self.cases.search(str(case)))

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
        self, problem: Problem, methods: Sequence[str], guests: Sequence[Job] = ()
    ) -> Rounds:
        """Whole runs of each method and guest, in rounds, until the time is spent.

        A twin gives the runs of CALLS and of WINDOW, each in its best style.
        """
        note(f"  {problem}")
        jobs = {job.variant.method: job for job in (*self.plan(problem, methods), *guests)}
        if self.only:
            jobs = {name: job for name, job in jobs.items() if name in (methods[0], *self.only)}
        self.make(f"{problem.application.name}_{name}" for name in jobs if name in BUILDS)
        for twin in TWINS:
            if jobs.pop(twin, None):
                jobs |= self.best_styles(problem, twin)
        runs = self.repeat(list(jobs.values()), self.repeats, self.seconds)
        for job, its_runs in runs.items():
            median = statistics.median(run.seconds for run in its_runs)
            note(f"    {median:.3f} s in {len(its_runs)} runs of {job.variant}")
        return {name: runs[job] for name, job in jobs.items()}

    def best_styles(self, problem: Problem, twin: str) -> dict[str, Job]:
        """For each kind of twin, the style that exchanges fastest in shorter runs."""
        shorter = replace(problem, steps=2 * math.ceil(problem.steps / 8))
        trials = replace(self, times_exchanges=True).repeat(
            self.plan(shorter, [twin]), 1, self.seconds / 2, MOST_STYLE_TRIALS
        )
        best: dict[str, Job] = {}
        for job in sorted(
            trials, key=lambda j: statistics.median(r.exchange_seconds for r in trials[j])
        ):
            kind = WINDOW if job.variant.style in WINDOW_STYLES else CALLS
            best.setdefault(kind, replace(job, problem=problem))
        return dict(sorted(best.items()))

    def plan(self, problem: Problem, methods: Sequence[str]) -> list[Job]:
        """A build without ranks runs as one process, with a bound thread for each if it can."""
        jobs = []
        for job in plan_jobs([problem], methods, [self.ranks], [1]):
            build = BUILDS.get(job.variant.method)
            if build is None or build.has_ranks:
                jobs.append(job)
            else:
                variant = replace(job.variant, environment=BOUND_THREADS)
                jobs.append(Job(problem, variant, 1, self.ranks if build.has_threads else 1))
        return jobs

    def repeat(
        self, jobs: Sequence[Job], least: int, seconds: float, most: float = math.inf
    ) -> dict[Job, list[Run]]:
        """Rounds of all the jobs, in alternating order."""
        sweep = Sweep(self.launcher, self.build / "examples", self.times_exchanges)
        runs: dict[Job, list[Run]] = {job: [] for job in jobs}
        deadline = time.monotonic() + seconds
        while (done := len(runs[jobs[0]])) < least or (done < most and time.monotonic() < deadline):
            for job in jobs[:: -1 if done % 2 else 1]:
                runs[job].append(sweep.run(job))
        return runs

    def in_turns(self, problems: Sequence[Problem]) -> list[Summary]:
        """Whole runs of each problem under `auto`."""
        sweep = Sweep(self.launcher, self.build / "examples", self.times_exchanges)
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
