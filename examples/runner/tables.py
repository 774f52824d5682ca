"""The comparison as text and as CSV."""

import csv
from collections.abc import Sequence
from typing import TextIO

from .applications import METHODS, method_label, size_text
from .sweep import Run, Summary, group_by_problem

LABEL_WIDTH = 18
CELL_WIDTH = 34


def breakdown(summaries: Sequence[Summary], cores: int) -> str:
    """Communication and computation seconds, with a row per method and columns per rank count."""
    lines: list[str] = []
    for (problem, threads), group in group_by_problem(summaries).items():
        cells = {(summary.job.variant.method, summary.job.ranks): summary for summary in group}
        rank_counts = sorted({ranks for _, ranks in cells})
        headings = [f"{ranks}{'*' if ranks * threads > cores else ''}" for ranks in rank_counts]
        columns = f"{'comm.':>10}{'comp.':>8}{'total':>8}{'spread':>8}"
        title = f"{problem}, {threads} threads a rank" if threads > 1 else str(problem)
        lines += [
            f"{title}: median seconds",
            "ranks".ljust(LABEL_WIDTH) + "".join(f"{h:>10}".ljust(CELL_WIDTH) for h in headings),
            " " * LABEL_WIDTH + columns * len(rank_counts),
        ]
        for method in METHODS:
            row = [cells.get((method, ranks)) for ranks in rank_counts]
            if any(row):
                lines.append(method_label(method).ljust(LABEL_WIDTH) + "".join(map(cell, row)))
        if rank_counts[-1] * threads > cores:
            lines.append(f"* more ranks and threads than the {cores} cores: no measure of speed")
        lines.append("")
    return "\n".join(line.rstrip() for line in lines)


def cell(summary: Summary | None) -> str:
    if summary is None:
        return f"{'-':>10}".ljust(CELL_WIDTH)
    return (
        f"{summary.exchange_seconds:10.4f}{summary.compute_seconds:8.3f}"
        f"{summary.seconds:8.3f}{summary.spread:8.0%}"
    )


class RunLog:
    """Writes each run as it ends, so that a sweep that is cut short keeps what it has measured."""

    COLUMNS = (
        *("application", "size", "steps", "scaling", "method", "style", "ranks", "threads"),
        *("oversubscribed", "repeat", "seconds", "exchange_seconds", "mib_per_rank", "answer"),
    )

    def __init__(self, file: TextIO, cores: int) -> None:
        self._file = file
        self._cores = cores
        self._write(self.COLUMNS)

    def add(self, run: Run, repeat: int) -> None:
        job, problem = run.job, run.job.problem
        self._write(
            (
                *(problem.application.name, size_text(problem.size_on(job.ranks)), problem.steps),
                "weak" if problem.weak else "strong",
                *(job.variant.method, job.variant.style, job.ranks, job.threads),
                "yes" if job.ranks * job.threads > self._cores else "no",
                *(repeat, run.seconds, run.exchange_seconds, run.mebibytes, run.answer),
            )
        )

    def _write(self, row: Sequence[object]) -> None:
        csv.writer(self._file).writerow(row)
        self._file.flush()
