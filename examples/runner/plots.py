"""The plots. Only this module needs matplotlib, and it is imported only when one is asked for."""

from collections.abc import Callable, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from .applications import METHODS, method_label
from .sweep import Summary, group_by_problem

FORMATS = FigureCanvasBase.get_supported_filetypes()
MARKERS = "sD^v<Po*Xh"


def draw_methods(
    axes: Axes, group: Sequence[Summary], value: Callable[[Summary], float], cores: int
) -> None:
    for index, method in enumerate(METHODS):
        line = sorted(
            (s for s in group if s.job.variant.method == method), key=lambda s: s.job.ranks
        )
        if line:
            axes.plot(
                [summary.job.ranks for summary in line],
                [value(summary) for summary in line],
                color="black" if method == "mpi" else f"C{index}",
                linewidth=2 if method in ("auto", "mpi") else 1,
                marker=MARKERS[index % len(MARKERS)],
                label=method_label(method),
            )
    rank_counts = sorted({summary.job.ranks for summary in group})
    axes.set_xscale("log", base=2)
    axes.set_xticks(rank_counts, labels=map(str, rank_counts))
    axes.set_xlabel("ranks")
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    most = cores / group[0].job.threads
    if rank_counts[-1] > most:
        left, right = axes.get_xlim()
        axes.axvspan(most * 1.05, right, color="0.9", zorder=0, label="more ranks than cores")
        axes.set_xlim(left, right)


def draw_problem(speed: Axes, exchange: Axes, group: Sequence[Summary], cores: int) -> None:
    """All speed-ups have one reference, so that the higher line is the faster program."""
    reference = min(group, key=lambda s: (s.job.ranks, s.job.variant.method != "mpi"))
    problem, threads = reference.job.problem, reference.job.threads

    def speed_up(summary: Summary) -> float:
        work = summary.job.ranks / reference.job.ranks if problem.weak else 1
        return work * reference.seconds / summary.seconds

    draw_methods(speed, group, speed_up, cores)
    speed.set_title(f"{problem}" + (f", {threads} threads" if threads > 1 else ""))
    label = method_label(reference.job.variant.method)
    speed.set_ylabel(f"speed-up over {label} on {reference.job.ranks}")
    draw_methods(exchange, group, lambda summary: summary.exchange_seconds, cores)
    exchange.set_title("halo exchange")
    exchange.set_ylabel("seconds")
    exchange.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def plot_scaling(summaries: Sequence[Summary], cores: int, path: Path) -> None:
    groups = list(group_by_problem(summaries).values())
    figure = Figure(figsize=(11, 3.8 * len(groups)), layout="constrained")
    rows = figure.subplots(len(groups), 2, squeeze=False)
    for (speed, exchange), group in zip(rows, groups, strict=True):
        draw_problem(speed, exchange, group, cores)
    figure.savefig(path, dpi=100, bbox_inches="tight")


def plot_speed_ups(rows: Sequence[tuple[str, float]], path: Path) -> None:
    figure = Figure(figsize=(9, 1 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        range(len(rows)),
        [ratio - 1 for _, ratio in rows],
        left=1,
        color=["C0" if ratio >= 1 else "C1" for _, ratio in rows],
    )
    axes.bar_label(bars, [f"{ratio:.2f}" for _, ratio in rows], padding=3, fontsize=8)
    axes.set_yticks(range(len(rows)), labels=[case for case, _ in rows], fontsize=8)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.08)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("speed of Penumbra, with the best hand-written MPI at 1")
    figure.savefig(path, dpi=100, bbox_inches="tight")
