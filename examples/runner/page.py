"""The generated part of docs/performance.md: the machine, a plot, and each benchmark's table."""

import importlib.util
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from .launch import RunError
from .results import MPI

PLOT = "images/performance.png"
GENERATED = re.compile(
    r"(?<=<!-- examples/benchmark writes from here -->\n).*(?=<!-- to here -->)", re.S
)
TIME_AGAINST_MPI = re.compile(rf"^\| (.*?) +\| \S+ [nµm]?s +\| {MPI} +\|.*?\| ([\d.]+)", re.M)


def generated_part(page: Path) -> str:
    found = GENERATED.search(page.read_text(encoding="utf-8"))
    if not found:
        raise RunError(f"{page} has lost the comments around its generated part")
    return found[0]


def require_publishable(page: Path, machine: str, *, is_partial: bool) -> None:
    """Checked before the measurements, rather than after."""
    if importlib.util.find_spec("matplotlib") is None:
        raise RunError("publishing needs matplotlib")
    if not generated_part(page).startswith(machine + "\n") and is_partial:
        raise RunError("the other tables are from another machine; publish all of them")


def publish(page: Path, machine: str, measured: Mapping[str, str], order: Iterable[str]) -> None:
    """Replaces the sections that were measured, keeps the others, and redraws the plot."""
    from .plots import plot_speed_ups

    _, *parts = re.split(r"^### (.*)\n", generated_part(page), flags=re.M)
    sections = {**dict(zip(parts[::2], parts[1::2], strict=True)), **measured}
    tables = [f"### {name}\n\n{sections[name].strip()}" for name in order if name in sections]
    text = "\n\n".join([machine, f"![Speed against {MPI}]({PLOT})", *tables]) + "\n"

    (page.parent / PLOT).parent.mkdir(exist_ok=True)
    ratios = [(case, float(ratio)) for case, ratio in TIME_AGAINST_MPI.findall(text)]
    plot_speed_ups(ratios, page.parent / PLOT)
    whole = GENERATED.sub(lambda _: text, page.read_text(encoding="utf-8"))
    page.write_text(whole, encoding="utf-8")
