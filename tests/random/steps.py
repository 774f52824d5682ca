"""The statements of a time step. Each brings its own reflects, so they may come in any order."""

from collections.abc import Sequence
from dataclasses import replace

from arrays import Array, mapping_directives, parameter
from halos import Exchange, Reach, Window, owned_cells, random_exchange
from nests import Widths, new_nest
from programs import File, Kind
from sections import array_assignment
from stencils import Read, Stencil, fix_some_indices, leave_margins, random_stencil, whole_array
from writer import Writer


def waited(writer: Writer, exchange: Exchange) -> list[str]:
    return (
        [] if exchange.pending is None else [writer.directive(f"wait_async ({exchange.pending})")]
    )


def function(writer: Writer, file: File, arrays: Sequence[Array], body: Sequence[str]) -> str:
    """Returns the name of a new one, whose parameters hide the arrays and repeat their mappings."""
    name, parameters = writer.name("kernel"), {"time": "int time"}
    spaces = {a.space.name: a.space for a in arrays if not a.space.at_file_scope}
    lines = [line for space in spaces.values() for line in space.directives]
    for array in arrays:
        if (holder := array.holder) is None:
            parameters[array.name] = parameter(array, writer.dice.pick("", "restrict "))
            lines += mapping_directives(writer, array)
        elif holder.is_pointer and holder.variable not in parameters:
            parameters[holder.variable] = f"struct {holder.tag} *{holder.variable}"
            lines.append(f"struct {holder.tag} {holder.itself} UNUSED = *{holder.variable};")
    lines.append(" ".join(f"(void){unused};" for unused in parameters))
    writer.define(file, f"void {name}({', '.join(parameters.values())})", [*lines, *body])
    return name


def call(name: str, arrays: Sequence[Array]) -> str:
    """Of such a function."""
    passed = [a for a in arrays if a.holder is None or a.holder.is_pointer]
    arguments = dict.fromkeys(a.holder.variable if a.holder else a.name for a in passed)
    return f"{name}({', '.join(['time', *arguments])});"


def swap(writer: Writer, first: Array, second: Array) -> str:
    a, b = first.reference, second.reference
    if writer.kind is not Kind.INFERRED and writer.dice.chance(0.12):
        return f"swap_bytes(&{a}, &{b}, sizeof {a});"
    type = writer.dice.pick("void *", f"__typeof__({a}) ")
    return f"{{ {type}old = {a}; {a} = {b}; {b} = old; }}"


def rotation(writer: Writer, arrays: Sequence[Array]) -> list[str]:
    pairs = zip(arrays, arrays[1:], strict=False)
    return [swap(writer, a, b) for a, b in pairs if a.is_pointer and a.dimensions is b.dimensions]


def assignment(stencil: Stencil, value: str) -> str:
    return f"{stencil.element()} = {stencil.target.element.store.format(value)};"


def update(writer: Writer, stencil: Stencil) -> str:
    """The old value counts, so that an iteration that runs twice shows."""
    old = stencil.target.element.load(stencil.element())
    value = stencil.value(lambda read: read.fallible_text(writer))
    return assignment(stencil, f"0.3 * {old} + {value} + ({stencil.loops[0].text()})")


def shaped(writer: Writer, stencil: Stencil) -> Stencil:
    leave_margins(writer.dice, stencil)
    fix_some_indices(writer.dice, stencil)
    for index in stencil.loops:
        index.shift = writer.dice.pick(0, 0, 0, 0, -2, min(index.low, 1))
    return stencil


def initialization(writer: Writer, family: Sequence[Array]) -> list[str]:
    stencil = whole_array(family[0])
    nest = new_nest(writer, stencil, "", is_dense=True)
    nest.body = []
    for array in family:
        terms = (f"{index.variable} * {writer.dice.randrange(3, 40)}" for index in stencil.indices)
        value = f"({' + '.join(terms)} + {writer.dice.randrange(9)}) % 53 * 1.1"
        nest.body.append(assignment(replace(stencil, target=array), value))
    return nest.around(nest.loop())


def digest(writer: Writer, family: Sequence[Array]) -> list[str]:
    stencil = whole_array(family[0])
    place = " + ".join(f"{index.variable} * {64**n}" for n, index in enumerate(stencil.indices))
    parts = (
        part.format(replace(stencil, target=array).element())
        for array in family
        for part in array.element.parts
    )
    terms = (f"fingerprint(({place}) * 8 + {n}, {part})" for n, part in enumerate(parts))
    nest = new_nest(writer, stencil, f"sum += {' + '.join(terms)};", is_dense=True)
    nest.before.append("unsigned long sum = 0;")
    nest.reductions.append("reduction(+: sum)")
    nest.after.append(f'record("{",".join(array.name for array in family)}", sum);')
    return nest.around(nest.loop())


def rim_widths(stencil: Stencil) -> Widths | None:
    """Inward far enough that what remains reads no shadow, if any widths achieve that."""
    widths = [(0, 0)] * len(stencil.target.space.axes)
    for s in filter(lambda s: s.may_be_shadow, stencil.subscripts):
        position, axis = s.dimension.position, s.dimension.axis
        if s.reach.is_gathered or s.index.is_fixed or position is None:
            return None
        if axis is None or not axis.is_blocked:
            return None
        below, above = widths[position]
        widths[position] = min(below, s.distance), min(above, -s.distance)
    return widths


def sweep(writer: Writer, target: Array, exchange: Exchange) -> list[str]:
    dice = writer.dice
    stencil = shaped(writer, random_stencil(dice, target, exchange.windows))
    nest = new_nest(writer, stencil, update(writer, stencil))
    nest.is_threaded = dice.chance(0.25)
    rim = rim_widths(stencil) if dice.chance(0.1 if exchange.pending is None else 0.8) else None
    for _ in range(dice.pick(0, 0, 1, 2)):
        nest.add_reduction(keeps_serial_order=rim is None)
    if rim is None:
        nest.record_variables()
        loops = waited(writer, exchange) + nest.loop()
    elif exchange.pending is not None and dice.chance(0.6):
        loops = nest.loop(f"peel_and_wait({exchange.pending}, {{}})", rim)
    else:
        rest = waited(writer, exchange) + nest.loop("margin({})", rim)
        loops = [*nest.loop("expand({})", rim), "#ifdef _XCALABLEMP", *rest, "#endif"]
    return exchange.directives + nest.around(loops)


def stencil_step(writer: Writer, target: Array, sources: Sequence[Array]) -> list[str]:
    return sweep(writer, target, random_exchange(writer, sources))


def recurrence(writer: Writer, target: Array) -> list[str]:
    """Updates in place along the dimensions that are not distributed: the order matters."""
    stencil = shaped(writer, random_stencil(writer.dice, target, [owned_cells(target)]))
    nest = new_nest(writer, stencil, update(writer, stencil))
    return nest.around(nest.loop())


def spare_widths(stencil: Stencil) -> Widths:
    """How far into the target's shadow the stencil can be computed from the cells it was given."""
    widths = [(0, 0)] * len(stencil.target.space.axes)
    for index in stencil.loops:
        along = index.dimension
        reads = [s for s in stencil.subscripts if s.dimension.position == along.position]
        if along.position is None or along.axis is None or not along.axis.is_blocked:
            continue
        if along.covers_axis and all(s.dimension.covers_axis for s in reads):
            below = min([along.below, *(s.reach.below + s.distance for s in reads)])
            above = min([along.above, *(s.reach.above - s.distance for s in reads)])
            widths[along.position] = max(below, 0), max(above, 0)
    return widths


def deep_halo_step(writer: Writer, middle: Array, sources: Sequence[Array]) -> list[str]:
    """Computes `middle` in its shadow too, and reads it there without a reflect."""

    def has_corners(_: Stencil, read: Read) -> bool:
        return read.window.has_corners

    dice, exchange = writer.dice, random_exchange(writer, sources)
    stencil = random_stencil(dice, middle, exchange.windows, has_corners)
    widths = spare_widths(stencil)
    nest = new_nest(writer, stencil, assignment(stencil, stencil.value()), is_dense=True)
    nest.is_threaded = dice.chance(0.25)
    if dice.chance(0.6):
        loops = nest.loop("expand({})", widths)
    else:
        loops = nest.loop() + nest.loop("margin({})", widths)
    reaches = [
        Reach(
            i.low,
            i.high,
            *((0, 0) if i.dimension.position is None else widths[i.dimension.position]),
        )
        for i in stencil.indices
    ]
    consumer = sweep(writer, sources[0], Exchange([], [Window(middle, reaches)]))
    return exchange.directives + waited(writer, exchange) + nest.around(loops) + consumer


def section_step(writer: Writer, target: Array, sources: Sequence[Array]) -> list[str]:
    exchange = random_exchange(writer, sources)
    statement = array_assignment(writer, target, exchange.windows)
    return exchange.directives + waited(writer, exchange) + statement
