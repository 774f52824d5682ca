#!/usr/bin/env python3
"""The examples jacobi, heat3d and acoustic in Devito: the same grids, steps and lines of output.

usage: devito_stencils.py EXTENT... STEPS EXAMPLE TUNING_FILE

The first run autotunes, untimed, and leaves the block sizes in TUNING_FILE for the later ones.
"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from devito import (
    Differentiable,
    Eq,
    Function,
    Grid,
    Operator,
    SparseTimeFunction,
    TimeFunction,
    configuration,
)

Shape = tuple[int, ...]  # the slowest axis first


@dataclass(frozen=True)
class Model:
    field: TimeFunction
    initial: np.ndarray
    equations: list[Eq]
    radius: int = 1  # of the boundary, which is held fixed


def ripples(shape: Shape, factors: Shape) -> np.ndarray:
    axes = np.ogrid[tuple(map(slice, shape))]
    terms = [
        (factor * axis % 16).astype(np.uint8) for factor, axis in zip(factors, axes, strict=True)
    ]
    return np.asarray(sum(terms) % 16)


def neighbours(u: TimeFunction, distance: int) -> Differentiable:
    return sum(
        u.subs(d, d + side * d.spacing) for d in u.grid.dimensions for side in (-distance, distance)
    )


def diffusion(shape: Shape, own_weight: float, weight: float) -> Model:
    grid = Grid(shape, dtype=np.float64)
    u = TimeFunction(name="u", grid=grid, space_order=1)
    initial = 10 + ripples(shape, (7, 3, 1)[: len(shape)])
    initial[0] = 100
    return Model(u, initial, [Eq(u.forward, own_weight * u + weight * neighbours(u, 1))])


def acoustic(shape: Shape, steps: int) -> Model:
    grid = Grid(shape, extent=tuple(n - 1.0 for n in shape), dtype=np.float32)
    u = TimeFunction(name="u", grid=grid, time_order=2, space_order=8)
    courant_squared = Function(name="c", grid=grid, space_order=8)
    courant_squared.data[:] = 0.25**2
    courant_squared.data[: 2 * shape[0] // 3] = 0.15**2
    source = SparseTimeFunction(name="source", grid=grid, npoint=1, nt=steps)
    source.coordinates.data[0] = [n // 2 for n in shape]
    phase = np.pi * (15 * 0.001 * np.arange(steps) - 1)
    source.data[:, 0] = (1 - 2 * phase**2) * np.exp(-(phase**2))
    weights = (8 / 5, -1 / 5, 8 / 315, -1 / 560)
    laplacian = 3 * -205 / 72 * u + sum(w * neighbours(u, r) for r, w in enumerate(weights, 1))
    step = Eq(u.forward, 2 * u - u.backward + courant_squared * laplacian)
    initial = np.float32(1e-6) * (1 + ripples(shape, (7, 3, 1)))
    return Model(u, initial, [step, source.inject(field=u.forward, expr=source)], radius=4)


def seconds(operator: Operator, arguments: dict[str, int]) -> float:
    return float(sum(section.time for section in operator.apply(**arguments).values()))


def best_blocks(operator: Operator, shape: Shape, bounds: dict[str, int]) -> dict[str, int]:
    """The autotuner's choice, or one that it does not try: a slab for each thread."""
    tuned = operator.arguments(autotune=("aggressive", "destructive"), **bounds)
    outer, inner = sorted(name for name in tuned if "_blk" in name)
    slab = math.ceil((bounds["x_M"] - bounds["x_m"] + 1) / tuned["nthreads"])
    widths = [bounds["y_M"] - bounds["y_m"] + 1, *([16] if len(shape) == 3 else [])]
    candidates = [{outer: int(tuned[outer]), inner: int(tuned[inner])}]
    candidates += [{outer: slab, inner: min(width, widths[0])} for width in widths]
    brief = bounds | {"time_M": bounds["time_M"] // 10}
    return min(candidates, key=lambda blocks: seconds(operator, brief | blocks))


def main() -> None:
    *numbers, example, tuning_file = sys.argv[1:]
    steps, *extents = map(int, reversed(numbers))
    shape, tuning = tuple(extents), Path(tuning_file)
    configuration["language"] = "openmp"
    configuration["autopadding"] = configuration["first-touch"] = True
    configuration["log-level"] = "ERROR"
    model = {
        "jacobi": lambda: diffusion(shape, 0, 0.25),
        "heat3d": lambda: diffusion(shape, 0.4, 0.1),
        "acoustic": lambda: acoustic(shape, steps),
    }[example]()
    u = model.field
    # Without blocks, threads would take a plane's rows in turns.
    options = {"openmp": True, "blockinner": len(shape) == 2}
    operator = Operator(model.equations, opt=("advanced", options))
    bounds = {"time_m": 0, "time_M": steps - 1}
    for axis, extent in zip(u.grid.dimensions, shape, strict=True):
        bounds |= {f"{axis}_m": model.radius, f"{axis}_M": extent - 1 - model.radius}

    u.data[:] = model.initial
    if not tuning.exists():
        tuning.write_text(json.dumps(best_blocks(operator, shape, bounds)))
        u.data[:] = model.initial
    print(f"total seconds: {seconds(operator, bounds | json.loads(tuning.read_text())):.6f}")
    last = np.asarray(u.data[steps % u.time_size], dtype=np.float64)
    if example == "acoustic":
        print(f"norm of the pressure: {np.linalg.norm(last.ravel()):.6e}")
    else:
        print(f"mean temperature: {last.mean():.9f}")


if __name__ == "__main__":
    main()
