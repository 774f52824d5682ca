"""Nests that can be divided, at least as pipelines.

Each takes a target and a source on one grid. All stay valid C if those are the same field.
"""

from dataclasses import dataclass

from writer import Dice, Writer, block, plus

from serial.fields import Field, Storage
from serial.loops import Nest, blend, store


@dataclass(frozen=True)
class Scope:
    """Every function has `time`, the extents, and these variables of the file."""

    storage: Storage
    gain: str  # small, and changed between nests
    trace: str  # gathers results, and is printed at the end

    @property
    def writer(self) -> Writer:
        return self.storage.writer

    @property
    def dice(self) -> Dice:
        return self.writer.dice

    def nest(self, over: Field) -> Nest:
        return Nest(self.storage, over.grid)

    def report(self, *values: str) -> list[str]:
        """Prints them now, or lets the program go on undisturbed."""
        if self.dice.chance(0.4):
            arguments = ", ".join(f"(double)({value})" for value in values)
            return [f'printf("{" ".join(["%a"] * len(values))}\\n", {arguments});']
        lines = [f"{self.trace} = {self.trace} * 0.9375 + ({value});" for value in values]
        return lines + [f"{self.gain} = (long)({values[0]}) % 5 * 0.25;"] * self.dice.chance(0.3)

    def point(self, field: Field) -> str:
        return field.at([str(self.dice.randrange(size)) for size in field.grid.sizes])

    def forcing(self, nest: Nest) -> str:
        return self.dice.pick(self.gain, "time", f"{nest.centre[0]} * 0.7", "1.5")


def initialization(scope: Scope, fields: list[Field]) -> list[str]:
    nest, dice = scope.nest(fields[0]), scope.dice

    def value() -> str:
        return f"({' + '.join(f'{v} * {dice.randrange(3, 40)}' for v in nest.centre)}) % 53 * 1.1"

    return nest.lines([store(each, nest.here(each), value()) for each in fields])


def stencil(scope: Scope, target: Field, source: Field) -> list[str]:
    nest, dice = scope.nest(target), scope.dice
    reads = [nest.neighbour(source) for _ in range(dice.randint(2, 4))]
    reads += [nest.far(source)] if dice.chance(0.1) else []
    cell, is_shared = nest.here(target), dice.chance(0.2)
    body = [f"{'double ' * (not is_shared)}total = {blend(reads)} + {scope.forcing(nest)};"]
    body += nest.window(source, "total") if dice.chance(0.15) else []
    guard = f"if ({source.at(nest.centre)} > 9) " * dice.chance(0.1)
    body.append(guard + store(target, cell, f"0.25 * {cell} + total"))
    nest.order[0].step = dice.pick(*[1] * 12, 2, 3)
    return block(["double total;", *nest.lines(body)]) if is_shared else nest.lines(body)


def threaded_stencil(scope: Scope, target: Field, source: Field) -> list[str]:
    """The exception: its fields must differ."""
    nest = scope.nest(target)
    value = blend([nest.near(source), nest.near(source)])
    lines = nest.lines([store(target, nest.here(target), f"{value} + time")])
    return ["#pragma omp parallel for"] * lines[0].startswith("for") + lines


def with_helper(scope: Scope, target: Field, source: Field) -> list[str]:
    """The neighbours are read in a function, perhaps of another file."""
    writer, nest, name = scope.writer, scope.nest(target), scope.writer.name("term")
    extents = list(source.grid.extents) * source.grid.are_local
    parameters = [f"long {v}" for v in [*extents, *nest.centre]] + [source.pointer("from")]
    value = blend([nest.neighbour(source.named("from")) for _ in range(2)])
    unused = " ".join(f"(void){v};" for v in [*extents, *nest.centre])
    body, nest.per_row = [unused, *nest.per_row, f"return {value};"], []
    writer.define(writer.some_file(), f"double {name}({', '.join(parameters)})", body)
    call = f"{name}({', '.join([*extents, *nest.centre, source.base])})"
    return nest.lines([store(target, nest.here(target), f"{call} + {scope.forcing(nest)}")])


def by_flat_index(scope: Scope, target: Field, source: Field) -> list[str]:
    """One index for all the axes: a local, a running one, a walking pointer or the only loop's."""
    if not (target.is_flat and source.layout is target.layout):
        return stencil(scope, target, source)
    nest, grid, form = scope.nest(target), target.grid, scope.dice.randrange(4)
    row = f"{grid.cells} / {grid.extents[0]}"
    update = store(target, target.cell(["c"]), f"0.3 * {target.cell(['c'])} + @ + time")
    pointwise = update.replace("@", blend([source.cell(["c"])]))
    if form == 0:
        for loop in nest.loops:
            loop.keep_inside(-1, 1)
        value = blend([source.cell([c]) for c in ("c - 1", "c + 1", f"c - {target.stride}")])
        return nest.lines([f"long c = {target.offset(nest.centre)};", update.replace("@", value)])
    if form == 1:
        return block(["int c = 0;", *nest.lines([pointwise, "c++;"]), *scope.report("c")])
    if form == 2 and target.is_memory:
        walk = store(target, "*to", f"0.5 * *to + {scope.gain}")
        lines = [f"{target.element.type} *to = {target.base};", *nest.lines([walk, "to++;"])]
        return block(lines)
    value = blend([source.cell([f"c - {row}"]), source.cell(["c + 1"])])
    header = f"for (size_t c = {row}; c + 1 < (size_t)({grid.cells}); c++)"
    return [header, *block([update.replace("@", value)])]


def push(scope: Scope, target: Field, source: Field) -> list[str]:
    """Writes to a neighbour that no other iteration writes."""
    nest = scope.nest(target)
    axis = nest.some_axis()
    wrapped = f"({nest.centre[axis]} + 1) % {nest.grid.extents[axis]}"
    cell = (
        nest.near(target) if scope.dice.chance(0.6) else nest.with_subscript(target, axis, wrapped)
    )
    return nest.lines([store(target, cell, f"0.8 * {nest.here(source)} + time")])


def boundary(scope: Scope, target: Field, _source: Field) -> list[str]:
    """Sets both faces of one axis, from the next layers or from the far side."""
    nest = scope.nest(target)
    axis = nest.some_axis()
    n = nest.grid.extents[axis]
    inner = scope.dice.shuffled(["1", f"{n} - 2"])
    lines = [
        store(target, nest.with_subscript(target, axis, to), nest.with_subscript(target, axis, of))
        for to, of in zip(["0", f"{n} - 1"], inner, strict=True)
    ]
    nest.order = [loop for loop in nest.order if loop is not nest.loops[axis]]
    return nest.lines(lines) if nest.order else lines


def point_source(scope: Scope, target: Field, source: Field) -> list[str]:
    cell = scope.point(target)
    return [store(target, cell, f"0.5 * {cell} + 0.3 * {scope.point(source)} + time")]


def scratch_row(scope: Scope, target: Field, source: Field) -> list[str]:
    nest = scope.nest(target)
    if nest.grid.rank == 1:
        return stencil(scope, target, source)
    nest.order = nest.loops
    v, n = nest.centre[-1], nest.grid.extents[-1]
    nest.loops[0].keep_inside(0, 1)
    flux = blend([source.at(nest.centre), nest.with_subscript(source, 0, "i + 1")])
    nest.per_row.append(f"for (int {v} = 0; {v} < {n}; {v}++) flux[{v}] = {flux};")
    nest.loops[-1].keep_inside(-1, 0)
    lines = nest.lines([store(target, nest.here(target), f"flux[{v}] - 0.5 * flux[{v} - 1] + 1")])
    last = scope.report("flux[1]") * scope.dice.chance(0.3)
    if scope.dice.chance(0.5):
        return block([f"double flux[{n}];", "memset(flux, 0, sizeof flux);", *lines, *last])
    return block([f"double *flux = calloc({n}, sizeof *flux);", *lines, *last, "free(flux);"])


def reduction(scope: Scope, target: Field, source: Field) -> list[str]:
    """Scalars that the nest leaves behind, perhaps while it updates the target."""
    nest, dice = scope.nest(target), scope.dice
    body = [f"double x = {nest.here(source)} - 0.5 * {nest.near(source)};"]
    if dice.chance(0.5):
        body.append(store(target, nest.here(target), "0.5 * x + 2"))
    place = f"{nest.centre[0]} * 100 + {nest.centre[-1]}"
    ties = dice.pick(">", ">=")
    kinds = [
        ("double sum = 0.5;", "sum += TERM(x);", ["sum"]),
        ("double dot = 0;", f"dot -= TERM(x * {target.at(nest.centre)});", ["dot"]),
        ("long count = 3;", "if (x > 8) count++;", ["count"]),
        ("int flag = 0;", dice.pick("if (x > 35) flag = 1;", "flag |= x < -9;"), ["flag"]),
        ("double least = 1e9;", "least = x < least ? x : least;", ["least"]),
        ("double last = -1;", dice.pick("last = x;", "if (x > 20) last = x;"), ["last"]),
        ("int bins[4] = {0};", "bins[(long)(x + 1000) % 4]++;", ["bins[0]", "bins[3]"]),
        (
            "long most = -99, where = -1;",
            f"if ((long)x / 8 {ties} most) {{ most = (long)x / 8; where = {place}; }}",
            ["most", "where"],
        ),
    ]
    chosen = dice.sample(kinds, dice.pick(1, 1, 2, 3))
    before, results = [kind[0] for kind in chosen], [r for kind in chosen for r in kind[2]]
    if dice.chance(0.2):
        nest.declares_variables = False
        before.append(f"int {', '.join(f'{v} = -7' for v in nest.centre)};")
        results += nest.centre
    return block([*before, *nest.lines(body + [k[1] for k in chosen]), *scope.report(*results)])


def relaxation(scope: Scope, nest: Nest, target: Field, source: Field, corners: bool) -> str:
    reads = [nest.along(target, axis, side) for axis in range(nest.grid.rank) for side in (-1, 1)]
    reads += [
        nest.moved(target, [scope.dice.pick(-1, 1) for _ in nest.loops]) for _ in range(corners)
    ]
    cell = nest.here(target)
    return store(target, cell, f"0.2 * {cell} + {blend(reads)} + 0.1 * {nest.here(source)}")


def red_black(scope: Scope, target: Field, source: Field) -> list[str]:
    nest = scope.nest(target)
    update, (*outer, inner) = relaxation(scope, nest, target, source, False), nest.order
    parity = " + ".join([*(loop.variable for loop in outer), "colour"])
    if scope.dice.chance(0.5):
        inner.descends, inner.step, inner.start = False, 2, f" + ({parity}) % 2"
    else:
        test = scope.dice.pick("if (({}) % 2 == 0) ", "if (({}) & 1) continue; else ")
        update = test.format(f"{parity} + {inner.variable}") + update
    return ["for (int colour = 0; colour < 2; colour++)", *block(nest.lines([update]))]


def gauss_seidel(scope: Scope, target: Field, source: Field) -> list[str]:
    nest, dice = scope.nest(target), scope.dice
    if dice.chance(0.25):
        for loop in nest.loops:
            loop.descends = True
    update = relaxation(scope, nest, target, source, dice.chance(0.3))
    if dice.chance(0.6):
        return nest.lines([update])
    cell = target.at(nest.centre)
    change = dice.pick("change += TERM({} - old);", "change = GREATER(change, {} - old);")
    body = [f"double old = {cell};", update, change.format(cell)]
    return block(["double change = 0;", *nest.lines(body), *scope.report("change")])


def line_solve(scope: Scope, target: Field, source: Field) -> list[str]:
    """Elimination along one axis, then substitution back; in two nests, or line by line."""
    forward, back = scope.nest(target), scope.nest(target)
    axis, by_line = forward.some_axis(), scope.dice.chance(0.4)
    updates = []
    for nest, side in ((forward, -1), (back, 1)):
        nest.loops[axis].descends = side > 0
        nest.loops[axis].keep_inside(side, side)
        before = nest.with_subscript(target, axis, plus(nest.centre[axis], side))
        value = blend([before, target.at(nest.centre), source.at(nest.centre)])
        updates.append(store(target, target.at(nest.centre), f"{value} + 3"))
    if not by_line:
        return forward.lines(updates[:1]) + back.lines(updates[1:])
    forward.order = sorted(forward.loops, key=lambda loop: loop is forward.loops[axis])
    forward.after_row = [back.loops[axis].header("int "), *block(updates[1:])]
    return block(forward.lines(updates[:1]))


def restriction(scope: Scope, coarse: Field, fine: Field) -> list[str]:
    nest, dice = scope.nest(coarse), scope.dice
    reads = []
    for _ in range(dice.randint(1, 4)):
        offsets = [dice.randint(-1, 1) for _ in nest.loops]
        for loop, offset in zip(nest.loops, offsets, strict=True):
            loop.keep_inside(offset, offset)
        reads.append(
            fine.at([plus(f"2 * {v}", d) for v, d in zip(nest.centre, offsets, strict=True)])
        )
    return nest.lines([store(coarse, nest.here(coarse), f"{blend(reads)} + 1")])


def prolongation(scope: Scope, fine: Field, coarse: Field) -> list[str]:
    """By a loop over either grid."""
    if scope.dice.chance(0.4):
        nest = scope.nest(fine)
        for loop in nest.loops:
            loop.keep_inside(0, 1)
        reads = [coarse.at([f"({plus(v, up)}) / 2" for v in nest.centre]) for up in (0, 1)]
        cell = nest.here(fine)
        return nest.lines([store(fine, cell, f"0.3 * {cell} + {blend(reads)}")])
    nest, body = scope.nest(coarse), []
    corners = {tuple(scope.dice.randint(0, 1) for _ in nest.loops) for _ in range(4)}
    for corner in sorted(corners):
        cell = fine.at([plus(f"2 * {v}", up) for v, up in zip(nest.centre, corner, strict=True)])
        value = blend([nest.here(coarse), nest.moved(coarse, corner)])
        body.append(store(fine, cell, f"0.3 * {cell} + {value}"))
    return nest.lines(body)
