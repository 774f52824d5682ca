"""The benchmarks and their targets. To add one, write a function here and mark it @benchmark.

Its name is the one on the command line, and its docstring stands above its table.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from operator import attrgetter

from .applications import (
    APPLICATIONS,
    BUILDS,
    CONJUGATE_GRADIENTS,
    DIRECTIVES,
    GAUSS_SEIDEL,
    HEAPSORT,
    MESSAGE_STYLES,
    MULTIGRID,
    SERIAL,
    Problem,
    grid_arguments,
    parse_problem,
)
from .bench import Bench, NotRunError
from .comparisons import (
    EXCHANGE_SECONDS,
    against,
    against_best,
    against_one,
    against_twins,
    beside_memory,
    by_hand,
    each_case,
    mean_of_all,
)
from .launch import REPOSITORY, RunError, note, run_command
from .memory import memory_against_serial
from .results import CALLS, WINDOW, Row, best_twin, geometric_mean, within
from .scale import messages_a_step
from .sizes import in_cache, large

Benchmark = Callable[[Bench], list[Row]]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    BENCHMARKS[function.__name__.replace("_", "-")] = function
    return function


BARE = "Bare copy"
KINDS_OF_CONTENDER = {"mpi": CALLS, "window": WINDOW, "bare": BARE, "petsc": "PETSc"}


def raced(case: str, times: Mapping[str, float], target: float | None = None) -> Row:
    """Against the best twin in one case of a race."""
    kinds = [(kind, times[key]) for key, kind in KINDS_OF_CONTENDER.items() if key in times]
    return best_twin([Row(case, times["xmp"], kind, cost) for kind, cost in kinds], target)


@benchmark
def shapes(bench: Bench) -> list[Row]:
    """Six halo exchanges on one host: write the edge cells, exchange, read the halo."""
    rows = [raced(case, t, within(0.15)) for case, t in bench.typical_race("shapes").items()]
    mean = geometric_mean("six shapes", rows, within(0.15))
    return [*rows, mean, mean.against(CALLS, 1.6)]


FORCED_SETTINGS = (
    ("datatype", ""),
    ("pack", "in_place=off"),
    ("pack", "in_place=on"),
    ("rdma", "puts=packed"),
    ("rdma", "puts=direct"),
    ("neighbor", ""),
    ("shared", "copy=mailbox"),
    ("shared", "copy=direct"),
)


@benchmark
def tuner(bench: Bench) -> list[Row]:
    """The same exchanges under `auto` against the best forced setting.

    A setting needs a launch of its own, so its time is scaled by that of the bare copy in the same
    launch.
    """
    contenders = {"RACE_CONTENDERS": "xmp,bare"}
    auto = bench.typical_race("shapes", contenders)
    if any("bare" not in times for times in auto.values()):
        raise NotRunError("the ranks are not on one host")
    rows: dict[str, list[Row]] = {case: [] for case in auto}
    for method, options in FORCED_SETTINGS:
        name = f"{method} {options}".strip()
        note(f"  {name}")
        settings = {"XMP_REFLECT_METHOD": method, "XMP_REFLECT_OPTIONS": options}
        for case, times in bench.race("shapes", contenders | settings).items():
            scaled = times["xmp"] * auto[case]["bare"] / times["bare"]
            rows[case].append(Row(case, auto[case]["xmp"], f"`{name}`", scaled, within(0.05)))
    return [min(tried, key=lambda row: row.theirs) for tried in rows.values()]


def on_two_hosts(bench: Bench) -> Bench:
    try:
        run_command([*bench.two_hosts.command(ranks=2, threads=1), "true"], 60)
    except RunError as error:
        note(str(error))
        raise NotRunError("the launcher of --two-hosts does not work here") from error
    return replace(bench, launcher=bench.two_hosts, ranks=2)


@benchmark
def two_hosts(bench: Bench) -> list[Row]:
    """The same exchanges between two hosts, with one rank on each.

    By default the hosts are simulated: two network namespaces of one machine, joined by TCP.
    """
    times = on_two_hosts(bench).typical_race("shapes", {"RACE_CONTENDERS": "xmp,mpi,bare"})
    if any("bare" in case for case in times.values()):
        raise NotRunError("the launcher of --two-hosts put both ranks on one host")
    rows = [raced(f"{case}, two hosts", t, 0.97) for case, t in times.items()]
    return [*rows, geometric_mean("two hosts", rows, 0.97)]


def whole_runs(
    bench: Bench,
    problem: Problem,
    whole: float | None,
    exchange: float | None = None,
    memory: float | None = None,
) -> list[Row]:
    """Rows for the given targets. That of the exchanges is against messages."""
    runs = replace(bench, times_exchanges=bool(exchange)).rounds(problem, ["auto", "mpi"])
    rows = [against_twins(str(problem), runs, "auto", whole)]
    if exchange:
        row = against_twins(f"{problem}: exchanges", runs, "auto", None, EXCHANGE_SECONDS)
        rows += [row, row.against(CALLS, exchange)]
    if memory:
        case = f"{problem}: memory a rank"
        row = against_twins(case, runs, "auto", memory, attrgetter("mebibytes"))
        rows.append(replace(row, unit="MiB", error=None))
    return rows


@benchmark
def pages(bench: Bench) -> list[Row]:
    """The share of a rank's resident memory that is not in huge pages.

    That includes libraries, and what it has touched of its neighbour's memory. The climate model
    runs on 96x96x128 cells, against its twin with private and with shared fields.
    """
    ours, *styles = bench.plan(parse_problem("climate:96x96x128:2"), ["auto", "mpi"])
    twins = {job: CALLS for job in styles if job.variant.style == "packed"}
    twins |= {job: WINDOW for job in styles if job.variant.style == "pull"}
    runs = bench.repeat([ours, *twins], 1, 0)
    small = {job: 100 - run.percent_in_huge_pages for job, (run,) in runs.items()}
    return [
        Row("memory in small pages", small[ours], kind, small[job], unit="%")
        for job, kind in twins.items()
    ]


@benchmark
def climate(bench: Bench) -> list[Row]:
    """The climate model against its twin. 16x16x128 is a rank's share of 512x512x128 on 1,024."""
    return [
        *whole_runs(bench, parse_problem("climate:16x16x128:200").per_rank(), None, exchange=1.5),
        *whole_runs(bench, parse_problem("climate:32x16x128:200"), within(0.03), None, within(0.1)),
        *whole_runs(
            bench, parse_problem("climate:128x128x128:12"), within(0.03), None, within(0.1)
        ),
        *whole_runs(bench, parse_problem("climate:256x256x128:4"), 1.0),
    ]


@benchmark
def heat(bench: Bench) -> list[Row]:
    """A 7-point heat solver against its twin."""
    brief = replace(bench, seconds=bench.seconds / 2)
    sizes_and_steps = ((16, 80000), (32, 20000), (64, 3000), (128, 300), (192, 80))
    problems = [parse_problem(f"heat3d:{n}x{n}x{n}:{steps}") for n, steps in sizes_and_steps]
    rows = [whole_runs(brief, problem, 0.97)[0] for problem in problems]
    return [*rows, geometric_mean("heat", rows, 1.1)]


@benchmark
def hydro(bench: Bench) -> list[Row]:
    """The first steps of CloverLeaf's problem 2, and that problem on a small mesh."""
    patient = replace(bench, seconds=2 * bench.seconds)
    return [
        *whole_runs(bench, parse_problem("hydro:96x96:1500"), 1.0, exchange=1.5),
        *whole_runs(patient, parse_problem("hydro:960x960:15"), 1.0),
    ]


@benchmark
def himeno(bench: Bench) -> list[Row]:
    """Himeno's sizes XS and M against the twin."""
    return [
        *whole_runs(bench, parse_problem("himeno:XS:2500"), 1.0, exchange=1.5),
        *whole_runs(bench, parse_problem("himeno:M:20"), 1.0),
    ]


STENCILS = [APPLICATIONS[name] for name in ("jacobi", "heat3d", "shallow", "acoustic")]
BASELINES = ("native_omp", "native_mpi")
TILING_TARGETS = {
    "jacobi": 1.4,
    "heat3d": 1.4,
    "shallow": 2.2,
    "acoustic": 1.0,
    "hydro": 1.6,
    "climate": 1.3,
}


@benchmark
def tiling(bench: Bench) -> list[Row]:
    """`xmpcc -O2` and no other flag, on arrays of ten times the last-level cache.

    The times include the tuner's trials. The baselines have `gcc -O3 -march=native`. A sweep is
    the time that the memory takes to deliver every array once, at the bandwidth measured beside it.
    """
    brief = replace(bench, seconds=0)

    def measure(problem: Problem) -> Row:
        baselines = BASELINES if problem.application in STENCILS else ["native_mpi"]
        target = TILING_TARGETS[problem.application.name]
        row = by_hand(brief, problem, ["O2", *baselines, "unoptimized"], target)
        return beside_memory(bench, problem, row)

    stencils = each_case(bench, [large(bench, stencil, 100) for stencil in STENCILS], measure)
    hydro = APPLICATIONS["hydro"]
    # Small waves on a fine grid are so exact that their error would depend on how a build rounds.
    climate = replace(
        APPLICATIONS["climate"], arguments=lambda *run: [*grid_arguments(*run), "--amplitude", "1"]
    )
    models = each_case(bench, [large(bench, hydro, 30), large(bench, climate, 25)], measure)
    return [*stencils, *mean_of_all("four stencils", stencils, len(STENCILS), 1.5), *models]


@benchmark
def tiling_in_cache(bench: Bench) -> list[Row]:
    """The same four stencils on arrays of an eighth of the last-level cache."""
    brief = replace(bench, seconds=bench.seconds / 2)
    problems = [in_cache(bench, stencil) for stencil in STENCILS]
    builds = ["O2", *BASELINES, "unoptimized"]
    rows = each_case(bench, problems, lambda problem: by_hand(brief, problem, builds, 0.9))
    return [*rows, *mean_of_all("four stencils", rows, len(STENCILS), 1.0)]


@benchmark
def optimizer_cost(bench: Bench) -> list[Row]:
    """`xmpcc -O2` against itself with `-fno-xmp-optimize`, where there is little to gain.

    The two benchmarks above have a column for this at their sizes.
    """
    texts = (
        *("jacobi:32x32:200000", "jacobi:1500x1500:250"),
        *("heat3d:16x16x16:60000", "heat3d:128x128x128:200"),
        *("acoustic:24x24x24:15000", "acoustic:128x128x128:80"),
        *("shallow:32x32:30000", "shallow:600x600:150"),
        *("climate:16x16x32:800", "climate:64x64x64:20"),
        *("hydro:96x96:600", "hydro:480x480:30", "himeno:XS:1500", "himeno:M:20"),
    )
    brief = replace(bench, seconds=bench.seconds / 3)
    return each_case(
        bench,
        map(parse_problem, texts),
        lambda problem: against_one(brief, problem, "O2", "unoptimized", within(0.03)),
    )


@benchmark
def serial_c(bench: Bench) -> list[Row]:
    """The examples without their directives, under `xmpcc -O2 -fxmp-parallelize`.

    The first four are the large grids of `tiling`, against its baselines. The last row is a program
    with nothing to divide, where both builds have `-O3 -march=native`.
    """
    brief = replace(bench, seconds=0, devito=None)
    stencils = each_case(
        bench,
        [large(bench, stencil, 100) for stencil in STENCILS],
        lambda problem: by_hand(brief, problem, ["parallelized", *BASELINES, "O2"], None),
    )
    others = each_case(
        bench,
        map(parse_problem, ("hydro:960x960:100", "climate:64x64x128:100", "himeno:M:100")),
        lambda problem: against_one(brief, problem, "parallelized", "O2", 0.9),
    )
    undivided = each_case(
        bench,
        [Problem(HEAPSORT, HEAPSORT.default_size, HEAPSORT.default_steps)],
        lambda problem: against_one(brief, problem, "native_parallelized", "native", within(0.1)),
    )
    return [
        *stencils,
        *mean_of_all("four stencils in serial C", stencils, len(STENCILS), 1.4),
        *(row.against(DIRECTIVES, 0.9) for row in stencils if DIRECTIVES in row.kinds),
        *others,
        *undivided,
    ]


@benchmark
def solvers(bench: Bench) -> list[Row]:
    """Solvers in plain C under `-fxmp-parallelize`, on arrays of ten times the last-level cache.

    All builds have `-O3 -march=native`. With `-ffast-math` the serial one may reorder its sums.
    """
    targets = {
        large(bench, GAUSS_SEIDEL, 30): 1.6,
        large(bench, MULTIGRID, 10): 1.6,
        large(bench, CONJUGATE_GRADIENTS, 40): 1.7,
    }
    builds = ["native_parallelized", "native", "fast_math"]

    def measure(problem: Problem) -> Row:
        runs = replace(bench, seconds=0).rounds(problem, builds)
        return against_best(str(problem), runs, builds[0], [SERIAL], targets[problem])

    return each_case(bench, targets, measure)


@benchmark
def memory(bench: Bench) -> list[Row]:
    """Peak resident memory under `-fxmp-parallelize`: 1 GiB of arrays, and one `fwrite`."""
    return [memory_against_serial(bench, side=8192, ranks=8, target=4)]


@benchmark
def deep_halos(bench: Bench) -> list[Row]:
    """`jacobi` on 64x64 points between two hosts, for 20,000 steps. Its twin exchanges in each.

    Penumbra has `-O2` and the twin `-O3 -march=native`.
    """
    remote = replace(on_two_hosts(bench), seconds=0, only=())
    problem = Problem(replace(APPLICATIONS["jacobi"], twin_styles=MESSAGE_STYLES), (64, 64), 20000)
    builds = {
        f"jacobi, two hosts, {BUILDS[name].label}": name for name in ("inferred", "parallelized")
    }

    def measure(case: str) -> Row:
        runs = remote.rounds(problem, [builds[case], "native_mpi"])
        return best_twin([against(case, runs, builds[case], CALLS)], 1.5)

    return each_case(bench, builds, measure)


@benchmark
def coarrays(bench: Bench) -> list[Row]:
    """Coarrays on one host against MPI's one-sided calls, and loads and stores in a shared window.

    MPI's calls use the fastest kind of window. Each put includes `xmp_sync_memory`, `MPI_Win_flush`
    or a fence. The strided put moves 25x40x50 `int`s: by one `MPI_Put` of a derived type, or by a
    loop whose strides are constants. A lock guards one increment; the shared window's is a spin
    lock, which unlike Penumbra's is not fair.
    """
    times = bench.typical_race("coarrays")
    rows = []
    for case, costs in times.items():
        rows.append(raced(case, costs, 0.9 if case == "1 MiB put" else None))
        if case == "8-byte put":
            rows.append(rows[-1].against(CALLS, 2.0))
    return rows


@benchmark
def shift(bench: Bench) -> list[Row]:
    """The GTS particle shift, 1.5 million particles a rank: 10 shifts, without the pushes.

    MPI's calls are the better of the single-stage and the multi-stage shifter.
    """
    problem = parse_problem("shift:1500000:10").per_rank()
    runs = dict(
        replace(bench, times_exchanges=True).rounds(problem, list(problem.application.ways))
    )
    runs[WINDOW] = runs["shared-window"]
    runs[CALLS] = min(
        runs["single-stage"], runs["multi-stage"], key=lambda way: sum(map(EXCHANGE_SECONDS, way))
    )
    atomics, locks = (
        against_twins(f"shift by {way}", runs, way, None, EXCHANGE_SECONDS)
        for way in ("atomics", "locks")
    )
    return [atomics, atomics.against(CALLS, 1.2), locks]


@benchmark
def himeno_coarray(bench: Bench) -> list[Row]:
    """Himeno's size S with coarray halos, 400 iterations, against the twin."""
    problem = parse_problem("himeno-coarray:S:400")
    ways = list(problem.application.ways)
    runs = bench.rounds(problem, ways)
    return [
        against_twins(f"Himeno S, {way}", runs, way, 1.0 if way == "puts" else None)
        for way in ways
        if way != "mpi"
    ]


@benchmark
def hydro_one_sided(bench: Bench) -> list[Row]:
    """The exchanges of `hydro` on 96x96 cells, 1,500 steps, by `XMP_REFLECT_METHOD` alone."""
    problem = parse_problem("hydro:96x96:1500")
    try:
        runs = replace(bench, times_exchanges=True).rounds(problem, ["pack", "rdma", "shmem"])
    except RunError as error:
        if "built without OpenSHMEM" not in str(error):
            raise
        raise NotRunError("the runtime was built without OpenSHMEM") from error
    rows = [
        against(f"hydro's exchanges by `{method}`", runs, method, "pack", EXCHANGE_SECONDS)
        for method in ("rdma", "shmem")
    ]
    return [replace(row, baseline="`pack`") for row in rows]


@benchmark
def reduction(bench: Bench) -> list[Row]:
    """The `reduction` directive against `MPI_Allreduce`, and against a sum in a shared window."""
    (row,) = (raced(case, t) for case, t in bench.typical_race("reduction").items())
    return [row, row.against(CALLS, 1.5)]


@benchmark
def sums(bench: Bench) -> list[Row]:
    """`-fxmp-sums=exact` against `fast` on 4000x4000 cells, compiled for plain x86-64."""
    times = bench.typical_race("sums")
    return [Row(case, t["xmp"], "`fast`", t["fast"], 1 / 2) for case, t in times.items()]


@benchmark
def cyclic(bench: Bench) -> list[Row]:
    """`y[i] += x[i]` over 16,384 elements, in cache, under cyclic distributions."""
    times = bench.typical_race("cyclic")
    return [Row(case, t["xmp"], "block", t["block"], within(0.15)) for case, t in times.items()]


@benchmark
def transpose(bench: Bench) -> list[Row]:
    """A 2048x2048 array of doubles, from row slabs to column slabs or to its transpose.

    MPI's calls are the fastest of `MPI_Alltoall` and of its `v` and `w` forms, with which a rank
    copies its own part only once. Through the shared window every part is copied once. All
    transpose in blocks of cache lines, and are tried with and without streaming stores.
    """
    rows = []
    for case, times in bench.typical_race("transpose").items():
        row = raced(case, times)
        rows += [row, row.against(CALLS, 1.3 if case.startswith("gmove") else 1.0)]
    return rows


@benchmark
def planning(bench: Bench) -> list[Row]:
    """Planning one rank's exchange with its 26 neighbours, in a simulated million-rank grid."""
    costs = bench.typical_race("planning")
    seconds, heap = costs["time"], costs["memory"]
    return [
        Row("planning time", seconds["xmp"], "limit", 1e-3, 1.0),
        Row("planning memory", heap["xmp"] / 1024, "27 ranks", heap["27"] / 1024, 1.0, "KiB"),
    ]


@benchmark
def scale(bench: Bench) -> list[Row]:
    """Messages a step from the busiest rank of `jacobi`, with 64x64 points a rank.

    They are all that MPI carried in 500 steps, with start-up, tuning and the final sums. The ranks
    share this machine's cores.
    """
    builds = {"directives": "jacobi_O2", "serial C": "jacobi_parallelized"}
    return [
        messages_a_step(bench, case, program, ranks, target=within(0.25))
        for case, program in builds.items()
        for ranks in (4, 16, 64)
        if bench.wants(f"{case}, {ranks} ranks")
    ]


def renamed(problem: Problem, suffix: str) -> Problem:
    """The same problem for another build of its program."""
    name = f"{problem.application.name}_{suffix}"
    return replace(problem, application=replace(problem.application, name=name))


SMALLEST = ("heat3d:32x32x32:20000", "hydro:96x96:1500", "climate:32x16x128:40")


@benchmark
def checks(bench: Bench) -> list[Row]:
    """Programs with the default checks against builds in which those are defined away."""
    rows = []
    for plain in map(parse_problem, SMALLEST):
        ours, theirs = bench.in_turns([plain, renamed(plain, "unchecked")])
        rows.append(Row(str(plain), ours.seconds, "no checks", theirs.seconds, 0.98))
    return rows


@benchmark
def checker(bench: Bench) -> list[Row]:
    """Programs with `-fxmp-check` against themselves without."""
    rows = []
    for plain in map(parse_problem, (*SMALLEST, "climate:128x128x128:2")):
        ours, theirs = bench.in_turns([renamed(plain, "checked"), plain])
        rows.append(Row(f"{plain}, checked", ours.seconds, "unchecked", theirs.seconds, 1 / 2))
    return rows


@benchmark
def translation(bench: Bench) -> list[Row]:
    """What `xmpcc -O2 -c` takes beyond `mpicc` on the generated C, and on the serial source."""
    xmpcc = str(bench.build / "bin/xmpcc")
    flags = run_command([xmpcc, "--show-optimization-flags"], 60).split()
    mpicc = ["mpicc", *flags, "-isystem", str(bench.build / "include")]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:

        def seconds(compiler: list[str], source: str) -> float:
            start = time.perf_counter()
            run_command([*compiler, "-O2", "-c", source, "-o", f"{scratch}/object.o"], 60)
            return time.perf_counter() - start

        for name in ("climate", "hydro"):
            source, generated = str(REPOSITORY / "examples" / name / f"{name}.c"), f"{scratch}/c.c"
            run_command([xmpcc, "-O2", "--translate", source, "-o", generated], 60)
            turns = [
                (seconds([xmpcc], source), seconds(mpicc, generated), seconds(mpicc, source))
                for _ in range(bench.repeats)
            ]
            ours, back_end, serial = (
                statistics.median(times) for times in zip(*turns, strict=True)
            )
            rows.append(Row(f"translating {name}.c", max(ours - back_end, 1e-3), "limit", 0.5, 1.0))
            rows.append(Row(f"compiling {name}.c", ours, "serial build", serial, None))
    return rows
