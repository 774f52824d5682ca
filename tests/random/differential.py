"""Compares random programs, bit for bit, with their serial builds.

Programs are compiled and launched in batches. A failure names its seed and the options that
repeat it alone.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import generator
import outputs
import results
import serial.generator
from batch import HERE, Batch, BuildError, Launch
from programs import Kind, Program, source_files

METHODS = ["auto", "datatype", "pack", "rdma", "shared", "neighbor"]
TILES = ["1", "2", "3", "5", "2x3", "off"]
# Optimising takes several times as long as all the rest, and gcc longer than Clang.
UNOPTIMISED = ["--cc=clang-19 -O0", "-O0", "--cc=clang-19 -O0"] * 3
BUILDS = [*UNOPTIMISED, "-O2", *UNOPTIMISED, "--cc=clang-19 -O2"]
# The batches of a kind take turns with these.
FLAGS = {
    Kind.WRITTEN: [""],
    Kind.INFERRED: [*["-fxmp-auto-reflect -fxmp-optimize"] * 6, "-fxmp-auto-reflect"],
    Kind.CARELESS: ["-fxmp-optimize"],
    Kind.STEPPING: ["-fxmp-optimize"],
    Kind.SERIAL: [
        "-fxmp-parallelize -fxmp-optimize",
        "-fxmp-parallelize -fxmp-optimize -fxmp-sums=serial",
        "-fxmp-parallelize",
    ],
}
# A sweep with this many programs of each kind fails if its flags never had one of their effects.
LARGE_SWEEP = 20


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    kinds = ", ".join(kind.value for kind in Kind)
    add("--kind", type=Kind, nargs="+", default=[Kind.WRITTEN], help=f"taken in turn: {kinds}")
    add("--first", type=int, default=0, metavar="SEED")
    add("--count", type=int, default=50, help="how many programs")
    add("--batch", type=int, default=100, help="programs in one executable")
    add("--jobs", type=int, default=1, help="batches at a time; if several, each keeps to one core")
    add("--launches", type=int, help="of each executable, taken in turn from:")
    add("--ranks", type=int, nargs="+")
    add("--methods", nargs="+", default=METHODS)
    add("--tiles", nargs="+", default=TILES, help="values of XMP_TILE")
    add(
        "--depths",
        nargs="+",
        default=["2", "3", "8", "1"],
        help="for XMP_TILE_STEPS, XMP_HALO_DEPTH",
    )
    add("--overlaps", nargs="+", default=["on", "off"], help="values of XMP_OVERLAP")
    add("--flags", action="append", help="all of xmpcc's; if repeated, the batches take turns")
    mode("--plant", action="store_true", help="make a mistake, and expect no wrong result")
    mode("--spoil", action="store_true", help="weaken a reflect, and expect -fxmp-check to notice")
    mode("--validate", action="store_true", help="run only the serial builds, with sanitizers")
    add("--print", action="store_true", help="only print the programs")
    add("--xmpcc", type=os.path.abspath, default=str(HERE.parents[1] / "build/bin/xmpcc"))
    add("--mpirun", default="mpirun", metavar="COMMAND")
    add("--serial-cc", default="clang-19", metavar="COMPILER")
    options = parser.parse_args()
    sizes = [options.count, options.batch, options.jobs, *(options.ranks or [])]
    if options.first < 0 or min(sizes) < 1 or options.launches is not None and options.launches < 1:
        parser.error("seeds start at 0, and counts at 1")
    if (options.plant or options.spoil) and {Kind.INFERRED, Kind.SERIAL} & set(options.kind):
        parser.error("a mistake needs a kind whose reflects are written")
    return options


def launches_of(options: argparse.Namespace, kind: Kind, batch: int) -> list[Launch]:
    count, ranks = 4, [4, 3, 6, 2, 1]
    if options.plant:
        count, ranks = 1, [2, 3, 2, 4]
    elif kind is Kind.SERIAL:
        count, ranks = 5, [3, 2, 4, 5, 1]
    count, ranks = options.launches or count, options.ranks or ranks
    methods, tiles, depths = options.methods, options.tiles, options.depths
    # Each round of ranks or methods skips a choice, so that all pairs meet.
    launches = (
        Launch(
            ranks[turn % len(ranks)],
            methods[turn % len(methods)],
            tiles[(turn + turn // len(ranks)) % len(tiles)],
            depths[(turn + turn // len(METHODS) // 2) % len(depths)],
            options.overlaps[(turn + turn // len(METHODS)) % len(options.overlaps)],
        )
        for turn in range(batch * count, (batch + 1) * count)
    )
    return list(dict.fromkeys(launches))


def flags_of(options: argparse.Namespace, kind: Kind, batch: int) -> str:
    if options.flags:
        return str(options.flags[batch % len(options.flags)])
    features = "" if options.plant else FLAGS[kind][batch % len(FLAGS[kind])]
    return f"{BUILDS[batch % len(BUILDS)]} {features}".strip()


def generate(options: argparse.Namespace, kind: Kind, seed: int) -> Program:
    if kind is Kind.SERIAL:
        return serial.generator.generate(seed)
    if not (options.plant or options.spoil):
        return generator.generate(seed, kind)
    slips = results.PLANTED if options.plant else results.SPOILT
    attempt = 0
    while not (program := generator.generate(seed, kind, attempt).with_mistake(slips)):
        attempt += 1
    return program


def batches(options: argparse.Namespace) -> Iterator[range]:
    seeds = range(options.first, options.first + options.count)
    return (seeds[start : start + options.batch] for start in range(0, len(seeds), options.batch))


def run_batch(options: argparse.Namespace, seeds: range) -> tuple[Counter[str], set[str]]:
    number, turn = divmod(seeds.start // options.batch, len(options.kind))
    kind = options.kind[turn]
    programs = [generate(options, kind, seed) for seed in seeds]
    if options.print:
        for file, text in source_files(programs, kind).items():
            print(f"/* {file.value}.c */\n{text}")
        return Counter(), set()
    judge = outputs.compare if kind is Kind.SERIAL else results.compare
    judge = results.plant if options.plant else results.spoil if options.spoil else judge
    with tempfile.TemporaryDirectory(prefix="penumbra-random-") as folder:
        launches = launches_of(options, kind, number)
        batch = Batch(options, Path(folder), kind, flags_of(options, kind, number), launches)
        try:
            judge(batch, programs)
        except BuildError as error:
            batch.fail(seeds.start, launches[0], f"in the batch that starts here: {error}")
    return batch.counts, batch.required


def keep_to_core(cores: "multiprocessing.SimpleQueue[int]") -> None:
    """A rank that yields then wakes one of its own job, and does not spin beside a compiler."""
    os.sched_setaffinity(0, {cores.get()})


def sweep(options: argparse.Namespace) -> Iterator[tuple[Counter[str], set[str]]]:
    work = partial(run_batch, options)
    if options.jobs == 1:
        yield from map(work, batches(options))
        return
    available = sorted(os.sched_getaffinity(0))
    cores: multiprocessing.SimpleQueue[int] = multiprocessing.SimpleQueue()
    for job in range(options.jobs):
        cores.put(available[job % len(available)])
    with ProcessPoolExecutor(options.jobs, initializer=keep_to_core, initargs=(cores,)) as pool:
        yield from pool.map(work, batches(options))


def main() -> int:
    options = parse_options()
    counts = Counter(failures=0)
    required: set[str] = set()
    for more_counts, more_required in sweep(options):
        counts.update(more_counts)
        required |= more_required
    if options.print:
        return 0
    if options.count >= LARGE_SWEEP * len(options.kind):
        for effect in sorted(required - set(+counts)):
            counts["failures"] += 1
            print(f"FAILED: the sweep had no {effect}")
    if counts[results.MISSED] > options.count * results.MOST_MISSED_SHARE:
        counts["failures"] += 1
        print("FAILED: too many mistakes ran to a wrong result")
    print(", ".join(f"{n} {what}" for what, n in counts.items() if n or what == "failures"))
    print(f"{counts['programs'] / sum(os.times()[:4]):.1f} programs for each second of CPU time")
    return int(counts["failures"] > 0)


if __name__ == "__main__":
    sys.exit(main())
