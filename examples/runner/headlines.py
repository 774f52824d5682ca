"""The README's table of figures, which is read off the tables of docs/performance.md."""

import re
from collections.abc import Mapping

from .results import BY_HAND, CALLS, MPI

# What a line says, and the benchmarks and the pattern of the cases that it sums up.
HEADLINES = (
    ("Six halo exchanges on one host, geometric mean", ("shapes",), ".*geometric mean"),
    ("The same between two simulated hosts", ("two-hosts",), ".*geometric mean"),
    ("Heat solver, whole runs from 16³ to 192³, geometric mean", ("heat",), ".*geometric mean"),
    ("Climate model, whole runs", ("climate",), ".* steps"),
    ("Hydrodynamics and Himeno, whole runs", ("hydro", "himeno"), ".* steps"),
    (
        "Four stencils on large grids at plain `-O2`, geometric mean; OpenMP counts as a twin",
        ("tiling",),
        ".*geometric mean",
    ),
    ("Large hydrodynamics and climate at plain `-O2`", ("tiling",), "(hydro|climate) .*"),
    ("The four stencils as serial C, with `-fxmp-parallelize`", ("serial-c",), ".*geometric mean"),
    ("`gmove` of 2048² doubles, from rows to columns", ("transpose",), "gmove.*"),
    ("Coarrays: an 8-byte put", ("coarrays",), "8-byte put"),
    ("Coarrays: a strided put", ("coarrays",), "strided.*"),
    ("Coarrays: the GTS particle shift", ("shift",), "shift by atomics"),
    ("`reduction` of one double", ("reduction",), ".*"),
)

HEADING = """\
| Times as fast as hand-written MPI | Best twin, shared windows included | By MPI's calls alone |
|---|---|---|
"""


def rows_of(section: str) -> list[dict[str, str]]:
    """The rows of a section's table, each by its columns' names."""
    lines = [line for line in section.splitlines() if line.startswith("|")]
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    return [dict(zip(cells[0], row, strict=True)) for row in cells[2:]]


def span(cells: list[str]) -> str:
    if not all(cells):
        return ""
    ratios = sorted({cell.split()[0] for cell in cells}, key=float)
    return ratios[0] if len(ratios) == 1 else f"{ratios[0]} to {ratios[-1]}"


def headline_table(sections: Mapping[str, str]) -> str:
    """Leaves out what has not been measured."""
    table = HEADING
    for text, names, pattern in HEADLINES:
        rows = [
            row
            for name in names
            for row in rows_of(sections.get(name, ""))
            if row["Baseline"] in (MPI, BY_HAND) and re.fullmatch(pattern, row["Case"])
        ]
        if rows:
            best, calls = (
                span([row.get(column, "") for row in rows]) for column in ("Ratio", CALLS)
            )
            table += f"| {text} | {best} | {calls} |\n"
    return table
