"""Problems whose size follows this machine's last-level cache."""

import math
import os
from pathlib import Path

from .applications import Application, Problem
from .bench import Bench, NotRunError

PROCESSORS = Path("/sys/devices/system/cpu")


def last_level_cache(cores: int) -> int:
    """The bytes of the last-level caches that the first so many cores have between them."""
    caches = {}
    for core in sorted(os.sched_getaffinity(0))[:cores]:
        levels = list(PROCESSORS.glob(f"cpu{core}/cache/index*/size"))
        if not levels:
            raise NotRunError("the system does not give the size of its caches")
        last = max(levels, key=lambda size: int(size.with_name("level").read_text()))
        sharers = last.with_name("shared_cpu_list").read_text()
        caches[sharers] = 1024 * int(last.read_text().strip().removesuffix("K"))
    return sum(caches.values())


def filling(application: Application, least_bytes: float, steps: int) -> Problem:
    """The smallest square or cube whose arrays take so many bytes."""
    axes, side = len(application.default_size), application.side_multiple
    while side**axes * application.bytes_per_cell < least_bytes:
        side += application.side_multiple
    return Problem(application, (side,) * axes, steps)


def large(bench: Bench, application: Application, steps: int) -> Problem:
    return filling(application, 10 * last_level_cache(bench.ranks), steps)


def in_cache(bench: Bench, application: Application) -> Problem:
    return filling(application, last_level_cache(bench.ranks) / 8, application.default_steps)


def array_bytes(problem: Problem) -> int:
    return math.prod(problem.size) * problem.application.bytes_per_cell
