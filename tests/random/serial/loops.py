"""A nest over a grid, and the reads of neighbours that narrow its range."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from writer import Writer, block, plus

from serial.fields import Field, Grid, Layout, Storage


@dataclass
class Loop:
    variable: str
    extent: str
    size: int
    first: int = 0
    short: int = 0  # of the extent, at its end
    descends: bool = False
    step: int = 1
    start: str = ""  # added to `first`

    def keep_inside(self, low: int, high: int) -> None:
        """For subscripts from `variable + low` to `variable + high`."""
        self.first, self.short = max(self.first, -low), max(self.short, high)

    def header(self, type: str) -> str:
        v, sign = self.variable, "-" if self.descends else "+"
        advance = f"{v}{sign}{sign}" if self.step == 1 else f"{v} {sign}= {self.step}"
        if self.descends:
            last = plus(self.extent, -self.short - 1)
            return f"for ({type}{v} = {last}; {v} >= {self.first}; {advance})"
        end = plus(self.extent, -self.short)
        return f"for ({type}{v} = {self.first}{self.start}; {v} < {end}; {advance})"


@dataclass
class Nest:
    storage: Storage
    grid: Grid
    loops: list[Loop] = field(init=False)  # by axis
    order: list[Loop] = field(init=False)
    per_row: list[str] = field(default_factory=list)  # stands before the innermost loop
    after_row: list[str] = field(default_factory=list)
    declares_variables: bool = True

    def __post_init__(self) -> None:
        dice, axes = self.writer.dice, zip("ijk", self.grid.extents, self.grid.sizes, strict=False)
        self.loops = [Loop(*axis, descends=dice.chance(0.08)) for axis in axes]
        self.order = dice.shuffled(self.loops) if dice.chance(0.2) else self.loops

    @property
    def writer(self) -> Writer:
        return self.storage.writer

    @property
    def centre(self) -> list[str]:
        return [loop.variable for loop in self.loops]

    def lines(self, body: Sequence[str]) -> list[str]:
        type = self.writer.dice.pick("int ", "int ", "int ", "long ") * self.declares_variables
        *outer, inner = self.order
        lines = [*self.per_row, inner.header(type), *block(body), *self.after_row]
        for loop in reversed(outer):
            lines = [loop.header(type), *block(lines)]
        return lines if outer or not self.per_row else block(lines)

    def moved(self, source: Field, offsets: Sequence[int]) -> str:
        """The element at a constant distance, perhaps by way of a pointer to its row."""
        for loop, offset in zip(self.loops, offsets, strict=True):
            loop.keep_inside(offset, offset)
        subscripts = [plus(v, offset) for v, offset in zip(self.centre, offsets, strict=True)]
        has_rows = source.layout is not Layout.COLUMNS and not source.record
        if not (has_rows and self.order[-1] is self.loops[-1] and self.writer.dice.chance(0.12)):
            return source.at(subscripts)
        row, start = self.writer.name("row"), source.at([*subscripts[:-1], "0"])
        self.per_row.append(f"{source.element.type} *{row} = &{start};")
        return f"{row}[{subscripts[-1]}]"

    def here(self, source: Field) -> str:
        return self.moved(source, [0] * self.grid.rank)

    def along(self, source: Field, axis: int, distance: int) -> str:
        return self.moved(source, [distance * (n == axis) for n in range(self.grid.rank)])

    def near(self, source: Field) -> str:
        dice = self.writer.dice
        if dice.chance(0.3):
            return self.moved(source, [dice.randint(-1, 1) for _ in self.loops])
        return self.along(source, self.some_axis(), dice.pick(-2, -1, -1, -1, 1, 1, 1, 2))

    def some_axis(self) -> int:
        return self.writer.dice.pick(0, self.writer.dice.randrange(self.grid.rank))

    def with_subscript(self, source: Field, axis: int, text: str) -> str:
        return source.at([text if n == axis else v for n, v in enumerate(self.centre)])

    def neighbour(self, source: Field) -> str:
        """At a bounded distance, but for a wrap."""
        dice, axis = self.writer.dice, self.some_axis()
        if dice.chance(0.6):
            return self.near(source)
        wraps = ["({i} + 1) % {n}", "({i} + {n} - 1) % {n}", "{i} == 0 ? {n} - 1 : {i} - 1"]
        clamps = ["{i} > 0 ? {i} - 1 : 0", "LESSER({i} + 2, {n} - 1)", "{i} > 0 ? {i} - 1 : 1"]
        loop, pattern, form = self.loops[axis], dice.choice(wraps + clamps), dice.randrange(6)
        text = pattern.format(i=loop.variable, n=loop.extent)
        if form == 0:
            text = f"{self.storage.table(self.grid, axis, pattern)}[{loop.variable}]"
        elif form == 1:
            loop.keep_inside(-1, 1)
            text = f"{source.at(self.centre)} > 20 ? {loop.variable} - 1 : {loop.variable} + 1"
        return self.with_subscript(source, axis, text)

    def far(self, source: Field) -> str:
        dice, axis = self.writer.dice, self.some_axis()
        if len(set(self.grid.sizes)) == 1 and dice.chance(0.5):
            return source.at(self.centre[::-1])
        i, n = self.centre[axis], self.grid.extents[axis]
        text = dice.pick(f"{n} - 1 - {i}", "0", f"{n} - 1", f"{i} / 2", f"{i} * 3 % {n}", "")
        text = text or f"{self.storage.table(self.grid, axis, '({i} * 5 + 2) % {n}')}[{i}]"
        return self.with_subscript(source, axis, text)

    def window(self, source: Field, total: str) -> list[str]:
        """Adds the cells of an inner loop, whose offsets may be known only in the run."""
        writer, axis = self.writer, self.some_axis()
        loop, name, form = self.loops[axis], writer.name("reach"), writer.dice.randrange(3)
        loop.keep_inside(-2, 2)
        header, offset = "for (int d = -2; d <= 2; d++)", "d"
        if form == 0:
            writer.define_variable(f"int {name}")
            self.storage.making.append(f"{name} = {writer.dice.pick(1, 2)};")
            header = f"for (int d = -{name}; d <= {name}; d++)"
        elif form == 1:
            writer.file_scope.append(f"static const int {name}[3] = {{1, -2, 0}};")
            header, offset = "for (int d = 0; d < 3; d++)", f"{name}[d]"
        cell = self.with_subscript(source, axis, f"{loop.variable} + {offset}")
        return [f"{header} {total} += (0.02 + 0.003 * d) * {cell};"]


def blend(reads: Sequence[str]) -> str:
    """The weights differ, so that no two reads can be mixed up, and add up to at most 0.6."""
    return " + ".join(f"{0.6 / (len(reads) + n):.3} * {read}" for n, read in enumerate(reads))


def store(target: Field, cell: str, value: str) -> str:
    return f"{cell} = {target.element.store.format(value)};"
