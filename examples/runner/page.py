"""The generated parts of docs/performance.md (the machine, a plot, the tables) and the README."""

import importlib.util
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from .headlines import headline_table
from .launch import RunError
from .results import BY_HAND, MPI

PLOT = "images/performance.png"
ELSEWHERE = "This table is from an earlier run."
PARTIAL_OR_WEAKER = ("RACE_CASES", "RACE_CONTENDERS", "TWIN_PAGES")
GENERATED = re.compile(
    r"(?<=<!-- examples/benchmark writes from here -->\n).*(?=<!-- to here -->)", re.S
)
TIME_AGAINST_MPI = re.compile(
    rf"^\| (.*?) +\| \S+ [nµm]?s +\| (?:{MPI}|{BY_HAND}) +\|.*?\| ([\d.]+)", re.M
)


def generated_part(page: Path) -> str:
    found = GENERATED.search(page.read_text(encoding="utf-8"))
    if not found:
        raise RunError(f"{page} has lost the comments around its generated part")
    return found[0]


def rewrite_generated_part(page: Path, text: str) -> None:
    whole = GENERATED.sub(lambda _: text, page.read_text(encoding="utf-8"))
    page.write_text(whole, encoding="utf-8")


def require_publishable(page: Path, readme: Path) -> None:
    """Checked before the measurements, rather than after."""
    if importlib.util.find_spec("matplotlib") is None:
        raise RunError("publishing needs matplotlib")
    for variable in PARTIAL_OR_WEAKER:
        if variable in os.environ:
            raise RunError(f"figures measured under {variable} are not for publishing")
    generated_part(page)
    generated_part(readme)


def kept_sections(page: Path, machine: str) -> dict[str, str]:
    """The page's sections by name. Each that is from another machine says so."""
    head, *parts = re.split(r"^### (.*)\n", generated_part(page), flags=re.M)
    sections = {name: text.strip() for name, text in zip(parts[::2], parts[1::2], strict=True)}
    earlier = head.partition("\n\n")[0]
    if earlier == machine:
        return sections
    return {
        name: text if ELSEWHERE in text else f"{text}\n\n{ELSEWHERE} {earlier}"
        for name, text in sections.items()
    }


def publish(
    page: Path, readme: Path, machine: str, measured: Mapping[str, str], order: Iterable[str]
) -> None:
    """Replaces the sections that were measured, and renews the plot and the README's table."""
    from .plots import plot_speed_ups

    sections = {**kept_sections(page, machine), **measured}
    tables = [f"### {name}\n\n{sections[name]}" for name in order if name in sections]
    text = "\n\n".join([machine, f"![Speed against {MPI}]({PLOT})", *tables]) + "\n"

    (page.parent / PLOT).parent.mkdir(exist_ok=True)
    ratios = [(case, float(ratio)) for case, ratio in TIME_AGAINST_MPI.findall(text)]
    plot_speed_ups(ratios, page.parent / PLOT)
    rewrite_generated_part(page, text)
    rewrite_generated_part(readme, headline_table(sections))
