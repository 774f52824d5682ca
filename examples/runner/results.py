"""What a benchmark reports, and its table in Markdown."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

MPI = "hand-written MPI"  # the best of all its kinds
# The kinds: data moves by MPI's own calls, or by loads and stores in an MPI-3 shared window.
CALLS = "MPI calls"
WINDOW = "Shared window"
BY_HAND = "OpenMP or MPI"  # the best of OpenMP and the twins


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
    kinds: Mapping[str, float] = field(default_factory=dict)  # the ratio against each kind of twin
    figures: Mapping[str, str] = field(default_factory=dict)  # further columns

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours if self.ours > 0 else float("inf")

    @property
    def has_failed(self) -> bool:
        return math.isnan(self.ours)

    @property
    def met(self) -> bool:
        return self.target is None or self.ratio >= self.target

    def against(self, kind: str, target: float) -> "Row":
        """For a target that is set against one kind of twin."""
        return Row(self.case, self.ours, kind, self.ours * self.kinds[kind], target, self.unit)


def best_twin(rows: Sequence[Row], target: float | None = None) -> Row:
    """From rows of one case, each against one kind of twin, the one where Penumbra fares worst."""
    kinds = {row.baseline: row.ratio for row in rows}
    return replace(min(rows, key=lambda row: row.ratio), baseline=MPI, target=target, kinds=kinds)


def failed(case: str) -> Row:
    return Row(case, math.nan, "", math.nan)


def within(fraction: float) -> float:
    """The target of costing at most this fraction more than the baseline."""
    return 1 / (1 + fraction)


def paired(
    case: str, baseline: str, costs: Sequence[tuple[float, float]], target: float | None = None
) -> Row:
    """From rounds of (ours, theirs), less the tenth with the highest and the lowest ratio."""
    ranked = sorted(costs, key=lambda pair: pair[1] / pair[0])
    outliers = len(ranked) // 10
    ours, theirs = map(
        statistics.geometric_mean, zip(*ranked[outliers : len(ranked) - outliers], strict=True)
    )
    logarithms = [math.log(theirs / ours) for ours, theirs in costs]
    error = statistics.stdev(logarithms) / math.sqrt(len(costs)) if len(costs) > 1 else None
    return Row(case, ours, baseline, theirs, target, error=error)


def geometric_mean(case: str, rows: Sequence[Row], target: float | None = None) -> Row:
    ours = statistics.geometric_mean(row.ours for row in rows)
    theirs = statistics.geometric_mean(row.theirs for row in rows)
    common = [kind for kind in rows[0].kinds if all(kind in row.kinds for row in rows)]
    kinds = {kind: statistics.geometric_mean(row.kinds[kind] for row in rows) for kind in common}
    return Row(f"{case}, geometric mean", ours, rows[0].baseline, theirs, target, kinds=kinds)


def amount(value: float, unit: str) -> str:
    if unit == "s":
        for scale, name in ((1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms")):
            if value < 999.5 * scale:
                return f"{value / scale:.3g} {name}"
    return f"{value:.3g} {unit}" if value < 999.5 else f"{value:.0f} {unit}"


def markdown_table(rows: Sequence[Row]) -> str:
    """Padded, so that it reads well in a terminal too."""
    kinds = list(dict.fromkeys(kind for row in rows for kind in row.kinds))
    figures = list(dict.fromkeys(name for row in rows for name in row.figures))
    cells = [["Case", "Penumbra", "Baseline", "Its cost", "Ratio", "Target", *kinds, *figures]]
    for row in rows:
        if row.has_failed:
            cells.append([row.case, "failed", *[""] * (len(cells[0]) - 2)])
            continue
        target = "" if row.target is None else f"{row.target:.2f} {'met' if row.met else 'missed'}"
        ours, theirs = amount(row.ours, row.unit), amount(row.theirs, row.unit)
        error = "" if row.error is None else f" ± {row.error * row.ratio:.2f}"
        cells.append([row.case, ours, row.baseline, theirs, f"{row.ratio:.2f}{error}", target])
        cells[-1] += [f"{row.kinds[kind]:.2f}" if kind in row.kinds else "" for kind in kinds]
        cells[-1] += [row.figures.get(name, "") for name in figures]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in cells)
