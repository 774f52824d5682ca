"""The applications that can be compared, and the variants that each is run in."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from .launch import REPOSITORY

Size = tuple[int, ...]

# The values of TWIN_HALO.
MESSAGE_STYLES = ("packed", "datatype", "in-place")
WINDOW_STYLES = ("pull", "push", "mailbox")

ROUGHLY = 1e-3


@dataclass(frozen=True)
class Way:
    """One way to run an application that exchanges its data by itself."""

    program: str
    arguments: tuple[str, ...] = ()
    has_threads: bool = True


@dataclass(frozen=True)
class Application:
    name: str
    default_size: Size
    default_steps: int
    arguments: Callable[[Size, int, Path], list[str]]  # of size, steps and a scratch folder
    divided_axes: tuple[int, int]  # where the size has the slower and the faster divided axis
    answer: str = "checksum"  # the line of output on which all variants must agree
    tolerance: float | None = None  # relative; None asks for the same text
    estimate: str = ""  # a line that builds which round differently still agree on, to ROUGHLY
    bytes_per_cell: int = 0  # of all its arrays
    side_multiple: int = 8  # of a grid whose size a benchmark chooses
    named_sizes: Mapping[str, Size] = field(default_factory=dict)
    overlaps: bool = False
    offloads: bool = False
    twin_styles: tuple[str, ...] = (*MESSAGE_STYLES, *WINDOW_STYLES)
    ways: Mapping[str, Way] = field(default_factory=dict)  # these replace the halo methods

    def agree(self, one: str, other: str) -> bool:
        if self.tolerance is None:
            return one == other
        return math.isclose(float(one), float(other), rel_tol=self.tolerance)


def size_text(size: Size) -> str:
    return "x".join(map(str, size))


def grid_arguments(size: Size, steps: int, _scratch: Path) -> list[str]:
    return [*map(str, size), str(steps)]


def hydro_arguments(size: Size, steps: int, scratch: Path) -> list[str]:
    """Problem 2 with another mesh and length."""
    text = (REPOSITORY / "examples/hydro/decks/problem2.in").read_text()
    settings = f"x_cells={size[0]} y_cells={size[1]} end_step={steps} end_time=1e9 test_problem=0"
    deck = scratch / "hydro.in"
    deck.write_text(text.replace("*endclover", f"{settings}\n*endclover"))
    return [str(deck)]


APPLICATIONS = {
    application.name: application
    for application in (
        Application(
            "jacobi",
            default_size=(512, 512),
            default_steps=5000,
            arguments=grid_arguments,
            divided_axes=(1, 0),
            estimate="mean temperature",
            bytes_per_cell=2 * 8,
        ),
        Application(
            "heat3d",
            default_size=(64, 64, 64),
            default_steps=3000,
            arguments=grid_arguments,
            divided_axes=(2, 2),
            estimate="mean temperature",
            bytes_per_cell=2 * 8,
            twin_styles=("in-place", *WINDOW_STYLES),
        ),
        Application(
            "acoustic",
            default_size=(64, 64, 64),
            default_steps=1500,
            arguments=grid_arguments,
            divided_axes=(2, 2),
            estimate="norm of the pressure",
            bytes_per_cell=4 * 4,
            twin_styles=(),
        ),
        Application(
            "climate",
            default_size=(32, 32, 128),
            default_steps=100,
            arguments=grid_arguments,
            divided_axes=(1, 0),
            estimate="relative error of the waves",
            bytes_per_cell=15 * 8,
            overlaps=True,
            offloads=True,
        ),
        Application(
            "hydro",
            default_size=(96, 96),
            default_steps=2000,
            arguments=hydro_arguments,
            divided_axes=(1, 0),
            answer="kinetic energy",
            tolerance=1e-10,
            estimate="kinetic energy",
            bytes_per_cell=14 * 8,
            offloads=True,
        ),
        Application(
            "shallow",
            default_size=(256, 256),
            default_steps=1000,
            arguments=grid_arguments,
            divided_axes=(1, 0),
            estimate="mean kinetic energy",
            bytes_per_cell=13 * 8,
        ),
        Application(
            "himeno",
            default_size=(32, 32, 64),
            default_steps=5000,
            arguments=lambda size, steps, _: [size_text(size), str(steps)],
            divided_axes=(0, 1),
            named_sizes={
                name: (32 << shift, 32 << shift, 64 << shift)
                for shift, name in enumerate(("xs", "s", "m", "l", "xl"))
            },
        ),
    )
}

APPLICATIONS["himeno-coarray"] = replace(
    APPLICATIONS["himeno"],
    name="himeno-coarray",
    ways={
        "puts": Way("himeno_coarray"),
        "gets": Way("himeno_coarray", ("--get",)),
        "buffered-puts": Way("himeno_coarray", ("--buffers",)),
        "buffered-gets": Way("himeno_coarray", ("--buffers", "--get")),
        "barrier": Way("himeno_coarray", ("--barrier",)),
        "mpi": Way("himeno_mpi"),
    },
)
APPLICATIONS["shift"] = Application(
    "shift",
    default_size=(1000000,),
    default_steps=20,
    arguments=lambda size, steps, _: [str(size[0]), str(steps)],
    divided_axes=(0, 0),
    ways={
        "atomics": Way("shift"),
        "locks": Way("shift", ("--locks",)),
        "single-stage": Way("shift_mpi", ("single-stage",)),
        "multi-stage": Way("shift_mpi", ("multi-stage",)),
        "shared-window": Way("shift_mpi", ("shared-window",)),
    },
)
APPLICATIONS["dht"] = Application(
    "dht",
    default_size=(100000,),
    default_steps=2000000,
    arguments=lambda size, steps, _: [str(size[0]), str(steps)],
    divided_axes=(0, 0),
    ways={"locks": Way("dht", has_threads=False)},
)


def plain_program(
    name: str, estimate: str, size: Size, steps: int, bytes_per_cell: int
) -> Application:
    """One without directives, which only benchmarks run."""
    return Application(
        name, size, steps, grid_arguments, (0, 0), estimate=estimate, bytes_per_cell=bytes_per_cell
    )


GAUSS_SEIDEL = plain_program("gauss_seidel", "mean potential", (256, 256), 200, 2 * 8)
CONJUGATE_GRADIENTS = plain_program("conjugate_gradients", "mean potential", (256, 256), 200, 4 * 8)
MULTIGRID = replace(
    plain_program("multigrid", "mean potential", (256, 256), 10, 4 * 8), side_multiple=256
)
HEAPSORT = plain_program("heapsort", "median key", (500000,), 10, 8)


def node_grid(ranks: int) -> tuple[int, int]:
    """The shape of `nodes p[*][*]`."""
    across = max(side for side in range(1, math.isqrt(ranks) + 1) if ranks % side == 0)
    return ranks // across, across


@dataclass(frozen=True, eq=False)
class Problem:
    application: Application
    size: Size
    steps: int
    weak: bool = False  # the size is one rank's

    def size_on(self, ranks: int) -> Size:
        size = list(self.size)
        if self.weak:
            for axis, parts in zip(self.application.divided_axes, node_grid(ranks), strict=True):
                size[axis] *= parts
        return tuple(size)

    def per_rank(self) -> "Problem":
        return replace(self, weak=True)

    def __str__(self) -> str:
        share = " a rank" if self.weak else ""
        return f"{self.application.name} {size_text(self.size)}{share}, {self.steps} steps"


def parse_problem(text: str) -> Problem:
    """Reads APPLICATION[:SIZE[:STEPS]], or raises ValueError."""
    name, _, rest = text.lower().partition(":")
    size, _, steps = rest.partition(":")
    if name not in APPLICATIONS:
        raise ValueError(f"unknown application '{name}'; choose from {', '.join(APPLICATIONS)}")
    application = APPLICATIONS[name]
    extents = application.named_sizes.get(size) if size else application.default_size
    if extents is None:
        pattern = "x".join(["[1-9][0-9]*"] * len(application.default_size))
        if not re.fullmatch(pattern, size):
            example = size_text(application.default_size)
            raise ValueError(f"a size of {name} looks like {example}, not '{size}'")
        extents = tuple(map(int, size.split("x")))
    if not re.fullmatch("([1-9][0-9]*)?", steps):
        raise ValueError(f"steps must be a whole number above 0, not '{steps}'")
    return Problem(application, extents, int(steps or application.default_steps))


FORCED_METHODS = ("datatype", "pack", "rdma", "neighbor", "shared")
HALO_METHODS = (*FORCED_METHODS, "async", "auto", "mpi", "device", "optimized", "shmem")
# The comparison runs these only if they are named.
ON_REQUEST = ("device", "optimized", "shmem")
WAYS = (name for application in APPLICATIONS.values() for name in application.ways)
METHODS = tuple(dict.fromkeys((*HALO_METHODS, *WAYS)))


@dataclass(frozen=True)
class Build:
    """One of the builds of benchmarks/ComparedBuilds.cmake."""

    label: str
    has_ranks: bool = True
    has_threads: bool = False
    rounds_alike: bool = True  # it neither fuses multiplications and additions nor reorders them


DIRECTIVES = "directives"
OPENMP = "OpenMP"
SERIAL = "serial build"
UNOPTIMIZED = "`-fno-xmp-optimize`"
BUILDS = {
    "O2": Build(DIRECTIVES),
    "unoptimized": Build(UNOPTIMIZED),
    "native_omp": Build(OPENMP, has_ranks=False, has_threads=True, rounds_alike=False),
    "native_mpi": Build("MPI", rounds_alike=False),
    "inferred": Build("inferred shadows"),
    "parallelized": Build("serial C"),
    "native_parallelized": Build("serial C", rounds_alike=False),
    "native": Build(SERIAL, has_ranks=False, rounds_alike=False),
    "fast_math": Build("With `-ffast-math`", has_ranks=False, rounds_alike=False),
}
TWINS = ("mpi", "native_mpi")


@dataclass(frozen=True)
class Variant:
    """One row of the comparison. The twin has several styles, of which its row shows the best."""

    method: str
    style: str = ""
    way: Way | None = None
    environment: tuple[tuple[str, str], ...] = ()

    @property
    def rounds_alike(self) -> bool:
        """Whether it gives the application's answer, and not only its estimate."""
        return BUILDS[self.method].rounds_alike if self.method in BUILDS else self.method in METHODS

    def program(self, application: Application, threaded: bool) -> Path:
        if self.way:
            return Path(self.way.program + ("_omp" if threaded and self.way.has_threads else ""))
        if self.method in BUILDS:
            return Path("benchmarks", f"{application.name}_{self.method}")
        if self.method == "device":
            return Path(application.name + "_device")
        twin = "_mpi" if self.method == "mpi" else ""
        return Path(application.name + twin + ("_omp" if threaded else ""))

    def arguments(self) -> list[str]:
        if self.way:
            return list(self.way.arguments)
        return ["--async"] if self.method == "async" else []

    def settings(self) -> dict[str, str]:
        if self.style:
            return {"TWIN_HALO": self.style}
        is_forced = self.method in (*FORCED_METHODS, "shmem")
        return {"XMP_REFLECT_METHOD": self.method} if is_forced else dict(self.environment)

    def __str__(self) -> str:
        return f"MPI ({self.style})" if self.style else method_label(self.method)


def method_label(method: str) -> str:
    if method not in METHODS:
        return BUILDS[method].label if method in BUILDS else method
    if method.endswith(("-stage", "-window")):
        return f"MPI {method}"
    return "hand-written MPI" if method == "mpi" else f"XMP {method}"


def variants_of(application: Application, method: str) -> list[Variant]:
    way = application.ways.get(method)
    if not way and (application.ways or method not in (*HALO_METHODS, *BUILDS)):
        return []
    if method in TWINS:
        return [Variant(method, style, way) for style in application.twin_styles]
    offered = {"async": application.overlaps, "device": application.offloads}
    return [Variant(method, way=way)] if offered.get(method, True) else []
