"""Random reflects, and what may be read of an array after them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arrays import Array
from programs import Slip
from writer import Writer, width


@dataclass(frozen=True)
class Reach:
    """Along one dimension, the valid cells around those that a node owns, within [low, high)."""

    low: int
    high: int
    below: int = 0
    above: int = 0
    is_periodic: bool = False
    is_gathered: bool = False


@dataclass(frozen=True)
class Window:
    array: Array
    reaches: list[Reach]
    has_corners: bool = True


def owned_cells(array: Array) -> Window:
    return Window(array, [Reach(0, d.extent) for d in array.dimensions])


def whole_shadow(array: Array) -> Window:
    return Window(
        array,
        [Reach(0, d.extent, d.below, d.above, False, d.has_full_shadow) for d in array.dimensions],
    )


@dataclass(frozen=True)
class Exchange:
    directives: list[str]
    windows: list[Window]
    pending: int | None = None  # the id of an async that the caller must wait for


def random_exchange(writer: Writer, sources: Sequence[Array], is_lazy: bool = False) -> Exchange:
    """A lazy programmer uses no async, and seldom gives widths."""
    dice = writer.dice
    windows = [owned_cells(array) for array in sources if not array.has_shadow]
    shadowed = [array for array in sources if array.has_shadow]
    if not shadowed:
        return Exchange([], windows)
    pending = None if is_lazy else dice.pick(None, None, None, 0, 7, -3)
    directives = []
    for group in [shadowed] if dice.chance(0.5) else [[array] for array in shadowed]:
        is_numeric = not any(array.has_full_shadow for array in group)
        has_corners = not is_numeric or dice.chance(0.7)
        reached = [replace(whole_shadow(array), has_corners=has_corners) for array in group]
        stages: list[list[Reach] | None] = [None]
        has_one_rank = len({len(array.dimensions) for array in group}) == 1
        if is_numeric and has_one_rank and dice.chance(0.4 if is_lazy else 0.7):
            widths = random_widths(writer, group)
            reached = [narrowed(window, widths) for window in reached]
            is_staged = has_corners and pending is None and dice.chance(0.2)
            stages = [*axis_by_axis(widths)] if is_staged else [widths]
        windows += reached
        directives += [reflect(writer, group, stage, has_corners, pending) for stage in stages]
    return Exchange(directives, windows, pending)


def common_shadow(group: Sequence[Array]) -> list[Reach]:
    return [
        Reach(0, 0, min(d.below for d in dimensions), min(d.above for d in dimensions))
        for dimensions in zip(*(array.dimensions for array in group), strict=True)
    ]


def random_widths(writer: Writer, group: Sequence[Array]) -> list[Reach]:
    dice = writer.dice
    return [
        replace(
            most,
            below=dice.pick(most.below, dice.randint(0, most.below)),
            above=dice.pick(most.above, dice.randint(0, most.above)),
            is_periodic=dice.chance(0.35),
        )
        for most in common_shadow(group)
    ]


def narrowed(window: Window, widths: Sequence[Reach]) -> Window:
    pairs = zip(window.reaches, widths, strict=True)
    return replace(window, reaches=[replace(new, low=old.low, high=old.high) for old, new in pairs])


def axis_by_axis(widths: Sequence[Reach]) -> list[list[Reach]]:
    """Successive reflects of one dimension each fill the corners too."""
    positions = range(len(widths))
    return [[widths[p] if p == stage else Reach(0, 0) for p in positions] for stage in positions]


def reflect(
    writer: Writer,
    group: Sequence[Array],
    widths: list[Reach] | None,
    has_corners: bool,
    pending: int | None,
) -> str:
    def spelt(widths: list[Reach] | None, has_corners: bool) -> str:
        text = f"reflect ({', '.join(array.in_directive for array in group)})"
        if widths:
            items = ("/periodic/" * w.is_periodic + width(w.below, w.above) for w in widths)
            text += f" width({', '.join(items)})"
        text += "" if has_corners else " orthogonal"
        return text if pending is None else f"{text} async({pending})"

    line = writer.directive(spelt(widths, has_corners))
    # Cells beyond an array's ends are the program's own, so no checker could miss their reflect.
    if widths and any(reach.is_periodic for reach in widths):
        return line
    weaker = []
    if not any(array.has_full_shadow for array in group):
        if has_corners and len(group[0].dimensions) > 1:
            weaker.append(spelt(widths, False))
        if len({len(array.dimensions) for array in group}) == 1:
            weaker += [spelt(w, has_corners) for w in one_narrower(widths or common_shadow(group))]
    narrowed = [(Slip.NARROWED_REFLECT, f"#pragma xmp {text}") for text in weaker]
    return writer.fallible(line, [(Slip.DROPPED_REFLECT, ""), *narrowed])


def one_narrower(widths: list[Reach]) -> list[list[Reach]]:
    return [
        [*widths[:position], less, *widths[position + 1 :]]
        for position, old in enumerate(widths)
        for less in (replace(old, below=old.below - 1), replace(old, above=old.above - 1))
        if min(less.below, less.above) >= 0
    ]
