"""The nests of a chain. Unlike those of steps.py, they stand side by side in one block."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arrays import Array
from halos import Window
from nests import Nest, new_nest
from programs import Kind
from stencils import Read, Stencil, leave_margins, whole_array
from steps import assignment, update
from subscripts import Term
from writer import Writer, block, width


@dataclass(frozen=True)
class Surroundings:
    scalars: list[str]  # integers that are the same on all nodes
    has_parameters: bool  # that hide the arrays
    inputs: Sequence[str] = ()  # numbers that change between nests; {} stands for any index


def filled(writer: Writer, stencil: Stencil, windows: Sequence[Window]) -> Stencil:
    def is_wanted(read: Read) -> bool:
        # A constant at the far end is no offset from anything.
        wraps = any(s.wraps and s.index.is_fixed for s in read.subscripts)
        return not (wraps and writer.kind is Kind.INFERRED)

    for window in [*windows, *writer.dice.choices(windows, k=len(windows) and 2)]:
        stencil.add_read(writer.dice, window, is_wanted)
    leave_margins(writer.dice, stencil)
    for index in stencil.loops:
        index.shift = writer.dice.pick(*[0] * 8, -2, min(index.low, 1))
    return stencil


def sweep(writer: Writer, target: Array, windows: Sequence[Window], around: Surroundings) -> Nest:
    """A recurrence, if the target is among the windows."""
    is_usual = writer.kind is Kind.STEPPING and writer.dice.chance(0.75)
    stencil = filled(writer, replace(whole_array(target), is_varied=not is_usual), windows)
    nest = new_nest(writer, stencil, "", is_dense=is_usual or writer.dice.chance(0.6))
    is_recurrence = any(window.array is target for window in windows)
    nest.is_threaded = not is_recurrence and writer.dice.chance(0.2)
    nest.body = varied_body(nest, around)
    return nest


def varied_body(nest: Nest, around: Surroundings) -> list[str]:
    writer, dice, stencil = nest.writer, nest.writer.dice, nest.stencil
    first, target = stencil.loops[0].variable, stencil.target
    old, scalar = target.element.load(stencil.element()), dice.choice(around.scalars)
    conditions = [f"({first} + {stencil.loops[-1].variable} * 3) % 5 < 2", f"{old} > 12"]
    conditions.append(f"{scalar} % 2 == 0")
    is_shared = writer.is_c89 and not nest.is_threaded
    start = dice.pick(f"0.3 * {old} + {first}", f"0.3 * {old} + {scalar} % 7", f"{first} * 0.7")
    start += "".join(f" + {text.format(first)}" for text in around.inputs if dice.chance(0.7))
    if is_shared:
        writer.declare_at_top("double total;")
    lines = [f"{'' if is_shared else 'double '}total = {start};"]
    for number, read in enumerate(stencil.reads):
        term = Term(writer, nest, conditions, is_shared)
        array, weight = read.window.array, 0.6 / (len(stencil.reads) + number)
        is_visible = "file" in array.storage and not around.has_parameters
        may_pass = array.space.at_file_scope and not (nest.is_threaded or array.holder)
        if array.level:
            lines += term.added_to("total", read, weight)
        elif is_visible and dice.chance(0.2):
            lines.append(f"total += {term.through_function(read, weight, passes_array=False)};")
        elif may_pass and dice.chance(0.03):
            lines.append(f"total += {term.through_function(read, weight, passes_array=True)};")
        else:
            lines += term.added_to("total", read, weight)
    if dice.chance(0.08):
        value = target.element.store.format("total")
        return [*lines, f"{target.element.type} *cell = &{stencil.element()};", f"*cell = {value};"]
    *outer, last = stencil.indices
    along = last.dimension
    if outer and not (along.is_distributed or along.below or along.above) and dice.chance(0.25):
        row = f"{target.element.type} *row = {target.row([index.text() for index in outer])};"
        return [*lines, row, f"row[{last.text()}] = {target.element.store.format('total')};"]
    guard = f"if ({dice.choice(conditions)}) " * dice.chance(0.1)
    return [*lines, guard + assignment(stencil, "total")]


def boundary(writer: Writer, own: Window, others: Sequence[Window]) -> Nest:
    """Sets one face of an array from the layers next to it."""
    dice, stencil = writer.dice, whole_array(own.array)
    face = dice.choice(stencil.indices)
    face.low = dice.pick(0, face.high - 1)
    face.high = face.low + 1
    has_loop = any(index.dimension.axis for index in stencil.indices if index is not face)
    face.is_fixed = has_loop and dice.chance(0.85)
    face.counts_from_end = face.low > 0 and dice.chance(0.6)

    def leaves_face(read: Read) -> bool:
        across = read.subscripts[stencil.indices.index(face)]
        wraps = any(s.wraps for s in read.subscripts)
        return across.distance != 0 and not wraps

    for _ in range(4):
        stencil.add_read(dice, own, leaves_face)
    filled(writer, stencil, others)
    nest = new_nest(writer, stencil, "", is_dense=face.is_fixed is False or dice.chance(0.7))
    nest.body = [assignment(stencil, stencil.value(lambda read: plainly(nest, read)))]
    return nest


def plainly(nest: Nest, read: Read) -> str:
    """A read at constant distances, as one expression."""
    if nest.writer.kind is not Kind.INFERRED:
        return read.text()
    return read.window.array.at(
        [
            f"({s.index.text(s.offset)} + {s.dimension.extent_text}) % {s.dimension.extent_text}"
            if s.wraps
            else s.text()
            for s in read.subscripts
        ]
    )


def red_black(writer: Writer, own: Window) -> Nest:
    """Updates in place the points of the colour that the variable `colour` names."""
    dice, stencil = writer.dice, whole_array(own.array)

    def has_other_colour(read: Read) -> bool:
        is_plain = not any(s.is_scrambled or s.wraps for s in read.subscripts)
        return is_plain and sum(s.distance for s in read.subscripts) % 2 == 1

    for _ in range(8):
        stencil.add_read(dice, own, has_other_colour)
    nest = new_nest(writer, stencil, update(writer, stencil), is_dense=True)
    *outer, last = nest.order
    total = " + ".join(index.variable for index in nest.order)
    if dice.chance(0.3):
        parity = " + ".join([*(index.variable for index in outer), "colour", str(last.low)])
        v, type = last.variable, f"{nest.type} " * nest.declares_variables
        nest.headers[-1] = (
            f"for ({type}{v} = {last.low} + ({parity}) % 2; {v} < {last.high}; {v} += 2)"
        )
        nest.is_rectangular = False
    else:
        guard = dice.pick(
            f"if (({total} + colour) % 2 == 0)",
            f"if ((({total} + colour) & 1) == 0)",
            f"if ((int)({total}) % 2 != colour) continue;",
        )
        nest.body = [guard, *block(nest.body)]
    nest.is_threaded = dice.chance(0.15)
    return nest


def gauss_seidel(writer: Writer, own: Window, others: Sequence[Window]) -> Nest:
    """Updates in place from neighbours along the axes, in any order and direction of the loops."""
    dice, stencil = writer.dice, whole_array(own.array)

    def is_along_one_axis(read: Read) -> bool:
        is_plain = not any(s.is_scrambled for s in read.subscripts)
        return is_plain and sum(s.distance != 0 for s in read.subscripts) == 1

    for _ in range(dice.pick(2, 8)):
        stencil.add_read(dice, own, is_along_one_axis)
    filled(writer, stencil, others)
    nest = new_nest(writer, stencil, "", is_dense=True)
    old = own.array.element.load(stencil.element())
    value = stencil.value(lambda read: plainly(nest, read))
    nest.body = [assignment(stencil, f"0.3 * {old} + {value} + ({stencil.loops[0].text()})")]
    if dice.chance(0.3):
        nest.add_reduction(keeps_serial_order=False)
    return nest


def scatter(writer: Writer, source: Array, sums: Window) -> list[str]:
    """Adds to the neighbours in an array of integers, whose shadow the compiler clears."""
    stencil = whole_array(source)
    for _ in range(3):
        stencil.add_read(writer.dice, sums)
    if not stencil.reads:
        return []
    nest = new_nest(writer, stencil, "")
    value = f"(long)({source.element.load(stencil.element())} * 3) % 7"
    nest.body = [f"{plainly(nest, read)} += {value};" for read in stencil.reads]
    widths = []
    for along in zip(*(read.subscripts for read in stencil.reads), strict=True):
        leaving = [s for s in along if s.dimension.is_distributed and s.distance]
        distances = [0, *(s.distance for s in leaving)]
        is_periodic = any(s.wraps for s in leaving)
        widths.append("/periodic/" * is_periodic + width(-min(distances), max(distances)))
    if set(widths) == {"0"}:
        return nest.around(nest.loop())
    clause = f" width({', '.join(widths)})" * any("periodic" in text for text in widths)
    directive = writer.directive(f"reduce_shadow ({sums.array.in_directive}){clause}")
    return [*nest.around(nest.loop()), directive]
