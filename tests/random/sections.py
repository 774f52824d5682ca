"""Array assignments and gmoves, each with the plain loops that the serial build runs instead."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from arrays import Array
from halos import Window
from stencils import Read, Stencil, random_stencil
from writer import Dice, Writer, block, listed, plus, square


@dataclass(frozen=True)
class Triplet:
    base: int
    length: int = 1
    step: int = 1
    counter: str | None = None  # of the serial loop; None makes it a scalar subscript

    def section(self, extent: int | None = None) -> str:
        if self.counter is None:
            return str(self.base)
        if self.step == 1 and self.base + self.length == extent:
            return f"{self.base or ''}:"
        return f"{self.base}:{self.length}" + (f":{self.step}" if self.step != 1 else "")

    def serial(self) -> str:
        return plus(f"{self.counter} * {self.step}", self.base) if self.counter else str(self.base)


def section(array: Array, triplets: Sequence[Triplet]) -> str:
    pairs = zip(triplets, array.dimensions, strict=True)
    return array.row([t.section(None if array.is_pointer else d.extent) for t, d in pairs])


def with_serial_twin(
    xmp: Sequence[str], target: Array, triplets: Sequence[Triplet], value: str
) -> list[str]:
    """The twin goes through a buffer, since the right side is read before anything is stored."""
    loops = " ".join(
        f"for (int {t.counter} = 0; {t.counter} < {t.length}; {t.counter}++)"
        for t in triplets
        if t.counter
    )
    serial = [
        f"{target.element.type} buffer[{prod(t.length for t in triplets)}], *next = buffer;",
        f"{loops} *next++ = {value};",
        "next = buffer;",
        f"{loops} {target.at([t.serial() for t in triplets])} = *next++;",
    ]
    return ["#ifdef _XCALABLEMP", *xmp, "#else", *block(serial), "#endif"]


def conforms(stencil: Stencil, read: Read) -> bool:
    indices = [s.index for s in read.subscripts if not s.is_scrambled]
    return read.window.array.element.is_real and indices == stencil.indices


def array_assignment(writer: Writer, target: Array, windows: Sequence[Window]) -> list[str]:
    dice = writer.dice
    stencil = random_stencil(dice, target, windows, conforms)
    triplets = {}
    for index in stencil.indices:
        step = dice.pick(1, 1, 1, 2, 3, -1, -2)
        length = (index.high - index.low - 1) // abs(step) + 1
        base = index.low if step > 0 else index.high - 1
        triplets[index] = Triplet(base, length, step, index.variable)
        if len(triplets) > 1 and dice.chance(0.15):
            triplets[index] = Triplet(base)

    def moved(triplet: Triplet, offset: int) -> Triplet:
        return Triplet(triplet.base + offset, triplet.length, triplet.step, triplet.counter)

    def parts(read: Read) -> list[Triplet]:
        return [
            Triplet(s.reach.low) if s.is_scrambled else moved(triplets[s.index], s.offset)
            for s in read.subscripts
        ]

    # A section must lie within its array, so none can reach a periodic shadow beyond the ends.
    stencil.reads = [read for read in stencil.reads if not any(s.wraps for s in read.subscripts)]
    along = [stencil.index_along(position) for position in range(len(target.space.axes))]
    on = [moved(triplets[i], i.dimension.offset).section() if i else ":" for i in along]
    store, left = target.element.store, list(triplets.values())
    right = stencil.value(lambda read: section(read.window.array, parts(read)))
    xmp = [
        writer.directive(f"array on {target.space.name}{listed(on, False)}"),
        f"{section(target, left)} = {store.format(right)};",
    ]
    serial = stencil.value(lambda read: read.window.array.at([t.serial() for t in parts(read)]))
    return with_serial_twin(xmp, target, left, store.format(serial))


def placed(
    dice: Dice, array: Array, positions: Sequence[int], shape: Sequence[int]
) -> list[Triplet]:
    """A random section that has the given lengths in the given dimensions."""
    triplets = [Triplet(dice.randrange(d.extent)) for d in array.dimensions]
    for position, length, counter in zip(positions, shape, "ijkl", strict=False):
        extent = array.dimensions[position].extent
        step = dice.pick(1, dice.randint(1, (extent - 1) // max(length - 1, 1) or 1))
        span = (length - 1) * step
        base = dice.randrange(extent - span)
        if dice.chance(0.2):
            base, step = base + span, -step
        triplets[position] = Triplet(base, length, step, counter)
    return triplets


def gmove(writer: Writer, target: Array, source: Array) -> list[str]:
    dice = writer.dice
    most = min(len(target.dimensions), len(source.dimensions))
    rank = dice.pick(most, most, dice.randint(0, most))
    to, of = (sorted(dice.sample(range(len(a.dimensions)), rank)) for a in (target, source))
    limits = [
        min(target.dimensions[t].extent, source.dimensions[s].extent)
        for t, s in zip(to, of, strict=True)
    ]
    shape = [dice.pick(limit, dice.randint(1, limit)) for limit in limits]
    fills = dice.chance(0.1)
    left, right = placed(dice, target, to, shape), placed(dice, source, [] if fills else of, shape)

    def move(assignment: str) -> list[str]:
        if dice.chance(0.7):
            return [writer.directive("gmove"), assignment]
        return [writer.directive("gmove async(2)"), assignment, writer.directive("wait_async (2)")]

    if dice.chance(0.75):
        xmp = move(f"{section(target, left)} = {section(source, right)};")
    else:
        local = "local" + square(":" for _ in shape)
        xmp = block(
            [
                f"{target.element.type} local{square(map(str, shape))};",
                *move(f"{local} = {section(source, right)};"),
                *move(f"{section(target, left)} = {local};"),
            ]
        )
    return with_serial_twin(xmp, target, left, source.at([t.serial() for t in right]))
