#!/usr/bin/python3
"""Draws the density in the VTK files that hydro's ranks wrote for one step."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Block:
    extent: tuple[float, float, float, float]
    density: list[list[float]]


def read_block(path: Path) -> Block:
    words = path.read_text().split()

    def after(keyword: str, count: int) -> list[float]:
        start = words.index(keyword) + 1
        return [float(word) for word in words[start : start + count]]

    columns, rows = (int(vertices) - 1 for vertices in after("DIMENSIONS", 2))
    (x, y), (dx, dy) = after("ORIGIN", 2), after("SPACING", 2)
    values = after("default", rows * columns)
    return Block(
        (x, x + columns * dx, y, y + rows * dy),
        [values[row * columns : (row + 1) * columns] for row in range(rows)],
    )


def draw(blocks: list[Block], path: Path) -> None:
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    least = min(min(row) for block in blocks for row in block.density)
    most = max(max(row) for block in blocks for row in block.density)
    for block in blocks:
        image = axes.imshow(
            block.density, extent=block.extent, origin="lower", vmin=least, vmax=most, cmap="magma"
        )
    axes.set_xlim(min(b.extent[0] for b in blocks), max(b.extent[1] for b in blocks))
    axes.set_ylim(min(b.extent[2] for b in blocks), max(b.extent[3] for b in blocks))
    figure.colorbar(image, label="density")
    figure.savefig(path, dpi=100, bbox_inches="tight")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="hydro.STEP.RANK.vtk")
    parser.add_argument("-o", "--output", type=Path, default=Path("density.png"))
    options = parser.parse_args()
    try:
        draw([read_block(path) for path in options.files], options.output)
    except (OSError, ValueError) as error:
        parser.error(f"cannot draw these files: {error}")


if __name__ == "__main__":
    main()
