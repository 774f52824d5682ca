"""What a benchmark reports, and its table in Markdown."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MPI = "hand-written MPI"


@dataclass(frozen=True)
class Row:
    """A cost against its baseline's. The ratio is above 1 where Penumbra's is the lower."""

    case: str
    ours: float
    baseline: str
    theirs: float
    target: float | None = None  # the least ratio that meets it
    unit: str = "s"
    error: float | None = None  # the standard error of the ratio, as a fraction of it

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours if self.ours > 0 else float("inf")

    @property
    def met(self) -> bool:
        return self.target is None or self.ratio >= self.target


def within(fraction: float) -> float:
    """The target of costing at most this fraction more than the baseline."""
    return 1 / (1 + fraction)


def paired(case: str, costs: Sequence[tuple[float, float]], target: float | None) -> Row:
    """From rounds of (ours, theirs), less the tenth with the highest and the lowest ratio."""
    ranked = sorted(costs, key=lambda pair: pair[1] / pair[0])
    outliers = len(ranked) // 10
    ours, theirs = map(
        statistics.geometric_mean, zip(*ranked[outliers : len(ranked) - outliers], strict=True)
    )
    logarithms = [math.log(theirs / ours) for ours, theirs in costs]
    error = statistics.stdev(logarithms) / math.sqrt(len(costs)) if len(costs) > 1 else None
    return Row(case, ours, MPI, theirs, target, error=error)


def geometric_mean(case: str, rows: Sequence[Row], target: float | None = None) -> Row:
    ours = statistics.geometric_mean(row.ours for row in rows)
    theirs = statistics.geometric_mean(row.theirs for row in rows)
    return Row(f"{case}, geometric mean", ours, rows[0].baseline, theirs, target)


def amount(value: float, unit: str) -> str:
    if unit == "s":
        for scale, name in ((1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms")):
            if value < 999.5 * scale:
                return f"{value / scale:.3g} {name}"
    return f"{value:.3g} {unit}" if value < 999.5 else f"{value:.0f} {unit}"


def markdown_table(rows: Iterable[Row]) -> str:
    """Padded, so that it reads well in a terminal too."""
    cells = [["Case", "Penumbra", "Baseline", "Its cost", "Ratio", "Target"]]
    for row in rows:
        target = "" if row.target is None else f"{row.target:.2f} {'met' if row.met else 'missed'}"
        ours, theirs = amount(row.ours, row.unit), amount(row.theirs, row.unit)
        error = "" if row.error is None else f" ± {row.error * row.ratio:.2f}"
        cells.append([row.case, ours, row.baseline, theirs, f"{row.ratio:.2f}{error}", target])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in cells)
