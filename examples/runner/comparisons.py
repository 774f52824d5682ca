"""Turns rounds of whole runs into the rows of a benchmark's table."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from .applications import BUILDS, OPENMP, Problem, Variant, Way
from .bench import BOUND_THREADS, Bench, Rounds
from .launch import REPOSITORY, RunError, note
from .results import BY_HAND, CALLS, MPI, WINDOW, Row, best_twin, failed, geometric_mean, paired
from .sizes import array_bytes
from .sweep import Job, Run, parse_lines

Case = TypeVar("Case", Problem, str)
Cost = Callable[[Run], float]
SECONDS: Cost = attrgetter("seconds")
EXCHANGE_SECONDS: Cost = attrgetter("exchange_seconds")

DEVITO = "Devito"
IN_DEVITO = ("jacobi", "heat3d", "acoustic")


def against(case: str, runs: Rounds, method: str, baseline: str, cost: Cost = SECONDS) -> Row:
    rounds = zip(runs[method], runs[baseline], strict=True)
    label = BUILDS[baseline].label if baseline in BUILDS else baseline
    return paired(case, label, [(cost(ours), cost(theirs)) for ours, theirs in rounds])


def against_twins(
    case: str, runs: Rounds, method: str, target: float | None, cost: Cost = SECONDS
) -> Row:
    return best_twin([against(case, runs, method, kind, cost) for kind in (CALLS, WINDOW)], target)


def against_best(
    case: str, runs: Rounds, method: str, rivals: Sequence[str], target: float | None = None
) -> Row:
    """Against the fastest of the rivals, given by label, with a column for all else that ran."""
    rows = [against(case, runs, method, other) for other in runs if other != method]
    if not rows:
        raise RunError("none of its baselines was asked for")
    best = min([row for row in rows if row.baseline in rivals] or rows, key=attrgetter("ratio"))
    kinds = {row.baseline: row.ratio for row in rows}
    return replace(best, target=target if best.baseline in rivals else None, kinds=kinds)


def against_one(bench: Bench, problem: Problem, method: str, baseline: str, target: float) -> Row:
    runs = replace(bench, only=()).rounds(problem, [method, baseline])
    return replace(against(str(problem), runs, method, baseline), target=target)


def each_case(bench: Bench, cases: Iterable[Case], measure: Callable[[Case], Row]) -> list[Row]:
    """A row for each case that is wanted. One that fails says so, and the others go on."""
    rows = []
    for case in filter(bench.wants, cases):
        try:
            rows.append(measure(case))
        except RunError as error:
            note(f"    FAILED: {error}")
            rows.append(failed(str(case)))
    return rows


def mean_of_all(case: str, rows: Sequence[Row], count: int, target: float) -> list[Row]:
    """The row of the mean, unless some of the `count` that it is meant to cover are missing."""
    if len(rows) < count or any(row.has_failed for row in rows):
        return []
    return [geometric_mean(case, rows, target)]


def devito_jobs(bench: Bench, problem: Problem, scratch: Path) -> list[Job]:
    name = problem.application.name
    if not bench.devito or name not in IN_DEVITO:
        return []
    script = REPOSITORY / "examples/benchmarks/devito_stencils.py"
    way = Way(str(script), (name, str(scratch / "tuning.json")), has_threads=False)
    environment = (
        *BOUND_THREADS,
        ("PATH", f"{bench.devito / 'bin'}{os.pathsep}{os.environ['PATH']}"),
        ("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),  # transparent huge pages
    )
    return [Job(problem, Variant(DEVITO, way=way, environment=environment), 1, bench.ranks)]


def by_hand(bench: Bench, problem: Problem, builds: Sequence[str], target: float | None) -> Row:
    """The first of the builds against the best of the twins and OpenMP among the others."""
    with tempfile.TemporaryDirectory() as scratch:
        runs = bench.rounds(problem, builds, devito_jobs(bench, problem, Path(scratch)))
    row = against_best(str(problem), runs, builds[0], (OPENMP, CALLS, WINDOW), target)
    return row if bench.only else replace(row, baseline=BY_HAND if "native_omp" in runs else MPI)


def beside_memory(bench: Bench, problem: Problem, row: Row) -> Row:
    """Adds the bandwidth that the memory has now, and what a step costs in sweeps at that rate."""
    bench.make(["bandwidth"])
    mebibytes = array_bytes(problem) >> 20
    output = bench.launcher.run(
        bench.build / "examples/benchmarks/bandwidth",
        [str(mebibytes)],
        ranks=1,
        threads=bench.ranks,
        settings=dict(BOUND_THREADS),
    )
    bandwidth = float(parse_lines(output)["bytes a second"])
    sweeps = row.ours / problem.steps / (array_bytes(problem) / bandwidth)
    figures = {
        "Arrays": f"{mebibytes} MiB",
        "Bandwidth": f"{bandwidth / 1e9:.1f} GB/s",
        "Sweeps a step": f"{sweeps:.2f}",
    }
    return replace(row, figures=figures)
