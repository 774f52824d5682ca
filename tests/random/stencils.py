"""One random assignment to an array, over a box of indices at which all that it reads is valid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from arrays import Array, Dimension
from halos import Reach, Window
from programs import Slip
from writer import Dice, Writer, plus


@dataclass(eq=False)
class Index:
    """A subscript of the target: `variable + shift`, from `low` up to but excluding `high`."""

    variable: str
    dimension: Dimension
    low: int
    high: int
    shift: int = 0
    is_fixed: bool = False  # at `low`, with no loop
    counts_from_end: bool = False  # a fixed index is spelt with the extent

    def text(self, offset: int = 0) -> str:
        if self.is_fixed and self.counts_from_end:
            return plus(self.dimension.extent_text, self.low + offset - self.dimension.extent)
        return str(self.low + offset) if self.is_fixed else plus(self.variable, self.shift + offset)


@dataclass(frozen=True)
class Subscript:
    """`index + offset`; or, if scrambled, any function of the index that stays within reach."""

    dimension: Dimension
    reach: Reach
    index: Index
    offset: int
    distance: int = 0  # from the element that lives with the target's
    is_scrambled: bool = False
    spread: int = 0  # it may take any distance from `distance` to `distance + spread`
    is_clamped: bool = False  # to the array, so that the loop may run to its ends

    @property
    def distances(self) -> tuple[int, int]:
        low, high = sorted((self.distance, self.distance + self.spread))
        return low, high

    def centre(self) -> str:
        return self.index.text(self.offset - self.distance)

    @property
    def may_be_shadow(self) -> bool:
        if self.reach.is_gathered:
            return True
        return self.distance != 0 and (self.dimension.is_distributed or self.reach.is_periodic)

    @property
    def is_owned(self) -> bool:
        is_here = self.distances == (0, 0) and not self.is_scrambled
        return is_here or not self.dimension.is_distributed

    @property
    def wraps(self) -> bool:
        return self.reach.is_periodic and self.distances != (0, 0)

    def text(self) -> str:
        if self.is_scrambled:
            low, count = self.reach.low, self.reach.high - self.reach.low
            return plus(f"(({self.index.text()}) * 3 + {self.offset}) % {count}", low)
        text = self.index.text(self.offset)
        return f"WRAP({text}, {self.dimension.extent})" if self.wraps else text

    def fallible(self, writer: Writer, text: str) -> str:
        """Lets a mistake reach one cell further than is valid, but not out of the array."""
        is_plain = not (self.is_scrambled or self.wraps or self.is_clamped or self.spread)
        if not is_plain or not self.dimension.is_distributed or self.reach.is_gathered:
            return text
        wider = [
            (Slip.WIDENED_STENCIL, self.index.text(self.offset + side))
            for side, edge in ((-1, -self.reach.below), (1, self.reach.above))
            if self.distance == edge
            and self.index.low + self.offset + side >= 0
            and self.index.high + self.offset + side <= self.dimension.extent
        ]
        return writer.fallible(text, wider) if wider else text


@dataclass(frozen=True)
class Read:
    window: Window
    subscripts: list[Subscript]

    def text(self) -> str:
        return self.window.array.at([subscript.text() for subscript in self.subscripts])

    def fallible_text(self, writer: Writer) -> str:
        return self.window.array.at([s.fallible(writer, s.text()) for s in self.subscripts])


@dataclass
class Stencil:
    target: Array
    indices: list[Index]
    reads: list[Read] = field(default_factory=list)
    is_varied: bool = False  # its subscripts may have a spread or be clamped

    @property
    def loops(self) -> list[Index]:
        return [index for index in self.indices if not index.is_fixed]

    @property
    def subscripts(self) -> list[Subscript]:
        return [subscript for read in self.reads for subscript in read.subscripts]

    def index_along(self, position: int | None) -> Index | None:
        return next((i for i in self.indices if i.dimension.position == position), None)

    def element(self) -> str:
        return self.target.at([index.text() for index in self.indices])

    def value(self, spell: Callable[[Read], str] = Read.text) -> str:
        """The weights differ, so that no two reads can be mixed up, and add up to less than 1."""
        terms = [
            f"{0.4 / (len(self.reads) + number):.3} * {read.window.array.element.load(spell(read))}"
            for number, read in enumerate(self.reads)
        ]
        return " + ".join(terms) or "1.5"

    def add_read(
        self, dice: Dice, window: Window, is_wanted: Callable[[Read], bool] = lambda _: True
    ) -> None:
        """Shrinks the box to fit a random read, or does nothing if the read is impossible."""
        dimensions = window.array.dimensions
        only = None if window.has_corners else dice.randrange(len(dimensions))
        subscripts = []
        for position, (dimension, reach) in enumerate(zip(dimensions, window.reaches, strict=True)):
            subscript = self.random_subscript(dice, dimension, reach, only in (None, position))
            if subscript is None:
                return
            subscripts.append(subscript)
        read = Read(window, subscripts)
        if is_wanted(read):
            self.fit(read)

    def random_subscript(
        self, dice: Dice, dimension: Dimension, reach: Reach, may_leave_block: bool
    ) -> Subscript | None:
        index = self.index_along(dimension.position)
        is_whole = not dimension.is_distributed or reach.is_gathered
        if is_whole and (index is None or dice.chance(0.15)):
            return Subscript(
                dimension, reach, dice.choice(self.indices), dice.randrange(9), 0, True
            )
        if index is None:
            return None

        def random_distance() -> int:
            if is_whole and not reach.is_periodic:
                return dice.pick(-2, -1, 0, 0, 0, 1, 2)
            if not may_leave_block:
                return 0
            return dice.pick(-reach.below, reach.above, dice.randint(-reach.below, reach.above))

        distance = random_distance()
        offset = index.dimension.offset - dimension.offset + distance
        subscript = Subscript(dimension, reach, index, offset, distance)
        if not self.is_varied:
            return subscript
        spread = random_distance() - distance if dice.chance(0.35) else 0
        is_clamped = not reach.is_periodic and dice.chance(0.25)
        return replace(subscript, spread=spread, is_clamped=is_clamped)

    def fit(self, read: Read) -> None:
        box = {index: (index.low, index.high) for index in self.indices}
        for s in read.subscripts:
            # A node has a shadow only where it owns an element, so the centre must exist too.
            centre = s.offset - s.distance
            ends = [] if s.wraps or s.is_clamped else [s.offset, s.offset + s.spread]
            for offset in [] if s.is_scrambled else [centre, *ends]:
                low, high = box[s.index]
                box[s.index] = max(low, s.reach.low - offset), min(high, s.reach.high - offset)
        if all(low < high for low, high in box.values()):
            for index, (low, high) in box.items():
                index.low, index.high = low, high
            self.reads.append(read)


def whole_array(target: Array) -> Stencil:
    pairs = zip("ijkl", target.dimensions, strict=False)
    return Stencil(target, [Index(name, d, 0, d.extent) for name, d in pairs])


def random_stencil(
    dice: Dice,
    target: Array,
    windows: Sequence[Window],
    is_wanted: Callable[[Stencil, Read], bool] = lambda _stencil, _read: True,
) -> Stencil:
    stencil = whole_array(target)
    for _ in range(dice.randint(2, 5) if windows else 0):
        stencil.add_read(dice, dice.choice(windows), lambda read: is_wanted(stencil, read))
    return stencil


def leave_margins(dice: Dice, stencil: Stencil) -> None:
    for index in stencil.indices:
        if index.high - index.low > 6 and dice.chance(0.3):
            index.low, index.high = index.low + 1, index.high - 1


def fix_some_indices(dice: Dice, stencil: Stencil) -> None:
    """Makes a loop over a face, as for a boundary condition. One aligned index stays a loop."""
    kept = dice.choice([index for index in stencil.indices if index.dimension.axis])
    for index in stencil.indices:
        if index is not kept and dice.chance(0.1):
            index.low = dice.pick(index.low, index.high - 1)
            index.high, index.is_fixed = index.low + 1, True
