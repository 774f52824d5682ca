"""Nests that only look divisible. Like the kernels, each takes a target and a source."""

from writer import block

from serial.fields import Field
from serial.kernels import Scope, stencil
from serial.loops import blend, store


def carried_scalar(scope: Scope, target: Field, source: Field) -> list[str]:
    nest = scope.nest(target)
    x = nest.here(source)
    change = scope.dice.pick(
        f"carry = 0.5 * carry + 0.3 * {x};",
        "carry += 0.125;",
        f"if ({x} > 25) carry = 0.5 * {x};",
        f"carry = GREATER(carry, 0.5 * {x});",
    )
    body = scope.dice.shuffled([change, store(target, nest.here(target), f"0.3 * {x} + carry")])
    return block(["double carry = 1;", *nest.lines(body), *scope.report("carry")])


def hidden_state(scope: Scope, target: Field, source: Field) -> list[str]:
    writer, nest, name = scope.writer, scope.nest(target), scope.writer.name("noise")
    if scope.dice.chance(0.4):
        seeding, noise = [f"srand({writer.seed} + time);"], "rand() % 7"
    else:
        seeding, noise = [], f"{name}()"
        body = ["static unsigned state = 1;", "state = state * 1103515245 + 12345;"]
        writer.define(writer.some_file(), f"int {name}(void)", [*body, "return state >> 29;"])
    value = f"0.7 * {nest.here(source)} + {noise}"
    return seeding + nest.lines([store(target, nest.here(target), value)])


def scatter(scope: Scope, target: Field, source: Field) -> list[str]:
    """Several iterations write one element, and their order shows."""
    nest = scope.nest(target)
    axis, x = nest.some_axis(), nest.here(source)
    i, n = nest.centre[axis], nest.grid.extents[axis]
    table = scope.storage.table(nest.grid, axis, "{i} * {i} % {n}")
    place = scope.dice.pick(f"{table}[{i}]", f"{i} / 2", f"(long)({x} + 1000) % {n}", "1")
    cells = [nest.with_subscript(target, axis, "to")]
    cells += [nest.here(target), nest.near(target)] if scope.dice.chance(0.3) else []
    updates = [store(target, cell, f"0.5 * {cell} + 0.3 * {x}") for cell in cells]
    return nest.lines([f"long to = {place};", *updates])


def compaction(scope: Scope, _target: Field, source: Field) -> list[str]:
    nest = scope.nest(source)
    x = nest.here(source)
    before = [f"double kept[{nest.grid.cells}];", "int count = 0;"]
    lines = nest.lines([f"if ({x} > 15) kept[count++] = {x};"])
    return block([*before, *lines, *scope.report("count", "count ? kept[count / 2] : 0")])


def in_place(scope: Scope, target: Field, _source: Field) -> list[str]:
    """With neighbours that may wrap round, or lie anywhere."""
    nest = scope.nest(target)
    value = blend([nest.neighbour(target), scope.dice.pick(nest.neighbour, nest.far)(target)])
    return nest.lines([store(target, nest.here(target), f"{value} + 5")])


def gauge(scope: Scope, target: Field, source: Field) -> list[str]:
    """What looks like a constant is an element that the nest changes."""
    nest = scope.nest(target)
    value = blend([nest.here(source), "*gauge"])
    lines = nest.lines([store(target, nest.here(target), f"{value} + 4")])
    return block([f"const {target.element.type} *gauge = &{scope.point(target)};", *lines])


def search(scope: Scope, target: Field, source: Field) -> list[str]:
    """Leaves a row or the nest, or prints, as the data decide."""
    nest, dice, label = scope.nest(target), scope.dice, scope.writer.name("found")
    x, i = nest.here(source), nest.centre[0]
    action = dice.pick("break;", f"goto {label};", f'printf("%ld\\n", (long){i});')
    body = [f"if ((long)({x} * 8) % 23 == 0) {{ where = {i}; {action} }}"]
    body += [store(target, nest.here(target), f"0.5 * {x} + 3")] if dice.chance(0.6) else []
    lines = [*nest.lines(body), *[f"{label}:;"] * (label in action)]
    return block(["long where = -1;", *lines, *scope.report("where")])


def overlapping_arguments(scope: Scope, target: Field, source: Field) -> list[str]:
    """A function with no neighbours in sight is given one field twice, a row or a cell apart."""
    if not target.is_memory:
        return stencil(scope, target, source)
    writer, type, name = scope.writer, target.element.type, scope.writer.name("mix")
    update = store(target, "to[i * m + j]", "0.4 * to[i * m + j] + 0.5 * from[i * m + j] + 1")
    body = ["for (int i = 0; i < n; i++)", "  for (int j = 0; j < m; j++)", f"    {update}"]
    heading = f"void {name}(int n, int m, {type} *to, const {type} *from)"
    writer.define(writer.some_file(), heading, body)
    rows, row = target.grid.extents[0], f"{target.grid.cells} / {target.grid.extents[0]}"
    shifts = scope.dice.shuffled(["0", scope.dice.pick(row, "1", f"time % 3 * {row}")])
    return [f"{name}({rows} - 2, {row}, {', '.join(f'{target.start} + {s}' for s in shifts)});"]
