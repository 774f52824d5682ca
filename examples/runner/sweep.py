"""Runs problems in every variant, in turns, and sums the runs up."""

import math
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from .applications import ROUGHLY, Problem, Size, Variant, variants_of
from .launch import Launcher, RunError


@dataclass(frozen=True)
class Job:
    problem: Problem
    variant: Variant
    ranks: int
    threads: int

    def __str__(self) -> str:
        threads = f" x {self.threads} threads" if self.threads > 1 else ""
        ranks = f"{self.ranks} rank{'s' if self.ranks > 1 else ''}"
        return f"{self.problem}, {ranks}{threads}, {self.variant}"


@dataclass(frozen=True)
class Run:
    job: Job
    seconds: float
    exchange_seconds: float
    mebibytes: float
    answer: str  # empty from a variant that rounds differently
    estimate: float
    percent_in_huge_pages: float  # of the first rank's memory; NaN if the program does not say


@dataclass(frozen=True)
class Summary:
    """Medians over the repeats of one job."""

    job: Job
    seconds: float
    exchange_seconds: float
    compute_seconds: float
    mebibytes: float
    spread: float  # slowest less fastest, as a fraction of the median


def plan_jobs(
    problems: Iterable[Problem],
    methods: Sequence[str],
    ranks: Sequence[int],
    threads: Sequence[int],
) -> list[Job]:
    """One round. Repeating whole rounds lets all variants meet the same drifts of the machine."""
    return [
        Job(problem, variant, rank_count, thread_count)
        for problem, thread_count, rank_count, method in product(problems, threads, ranks, methods)
        for variant in variants_of(problem.application, method)
    ]


class Sweep:
    """Runs jobs, and checks that all runs of one problem give one answer."""

    def __init__(self, launcher: Launcher, programs: Path, times_exchanges: bool = True) -> None:
        self.launcher = launcher
        self.programs = programs
        self.times_exchanges = times_exchanges
        self._runs: dict[tuple[Problem, Size], list[Run]] = defaultdict(list)

    def run(self, job: Job) -> Run:
        application, size = job.problem.application, job.problem.size_on(job.ranks)
        timed = self.times_exchanges and job.variant.method != "optimized"
        # Other hosts see the current folder, but not this host's temporary one.
        shared = None if self.launcher.words is None else Path.cwd()
        with tempfile.TemporaryDirectory(prefix="compare-", dir=shared) as scratch:
            arguments = application.arguments(size, job.problem.steps, Path(scratch))
            output = self.launcher.run(
                self.programs / job.variant.program(application, job.threads > 1),
                arguments + job.variant.arguments(),
                ranks=job.ranks,
                threads=job.threads,
                settings=job.variant.settings() | {"TIME_EXCHANGES": str(int(timed))},
            )
        run = parse_run(job, output)
        earlier = self._runs[job.problem, size]
        require_agreement(run, earlier)
        earlier.append(run)
        return run


def require_agreement(run: Run, earlier: Sequence[Run]) -> None:
    application = run.job.problem.application
    for other in earlier:
        if run.answer and other.answer:
            if not application.agree(run.answer, other.answer):
                raise RunError(
                    f"its {application.answer} is {run.answer}, but {other.job} gave {other.answer}"
                )
        elif not math.isclose(run.estimate, other.estimate, rel_tol=ROUGHLY):
            raise RunError(
                f"its {application.estimate} is {run.estimate}, "
                f"but {other.job} gave {other.estimate}"
            )


def parse_lines(output: str) -> dict[str, str]:
    return dict(line.split(": ", 1) for line in output.splitlines() if ": " in line)


def parse_run(job: Job, output: str) -> Run:
    if output.count("total seconds: ") > 1:
        raise RunError("each rank ran alone: the launcher does not belong to the program's MPI")
    lines, application = parse_lines(output), job.problem.application
    try:
        return Run(
            job,
            float(lines["total seconds"]),
            float(lines.get("exchange seconds", "nan")),
            float(lines.get("MiB per rank", "nan")),
            lines[application.answer].strip() if job.variant.rounds_alike else "",
            float(lines.get(application.estimate, "nan")),
            float(lines.get("percent in huge pages", "nan")),
        )
    except KeyError as missing:
        raise RunError(f"the program printed no line {missing}") from None
    except ValueError as error:
        raise RunError(f"the program's output is garbled: {error}") from None


def summarize_styles(runs: Iterable[Run]) -> list[Summary]:
    repeats: dict[Job, list[Run]] = defaultdict(list)
    for run in runs:
        repeats[run.job].append(run)
    summaries = []
    for job, group in repeats.items():
        totals = [run.seconds for run in group]
        median = statistics.median(totals)
        summaries.append(
            Summary(
                job,
                median,
                statistics.median(run.exchange_seconds for run in group),
                statistics.median(run.seconds - run.exchange_seconds for run in group),
                statistics.median(run.mebibytes for run in group),
                (max(totals) - min(totals)) / median if median else 0,
            )
        )
    return summaries


def summarize(runs: Iterable[Run]) -> list[Summary]:
    """One summary per method, in the order of the runs; the twin's is that of its fastest style."""
    best: dict[tuple[Problem, str, int, int], Summary] = {}
    for summary in summarize_styles(runs):
        job = summary.job
        key = (job.problem, job.variant.method, job.ranks, job.threads)
        if key not in best or summary.seconds < best[key].seconds:
            best[key] = summary
    return list(best.values())


def group_by_problem(summaries: Iterable[Summary]) -> dict[tuple[Problem, int], list[Summary]]:
    """By problem and thread count: what one table or one row of plots shows."""
    groups: dict[tuple[Problem, int], list[Summary]] = defaultdict(list)
    for summary in summaries:
        groups[summary.job.problem, summary.job.threads].append(summary)
    return groups
