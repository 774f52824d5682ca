"""Input, output and other calls of the C library. Each takes a target and a source."""

from writer import block

from serial.fields import Field
from serial.kernels import Scope, point_source
from serial.loops import store


def with_file(name: str, mode: str, lines: list[str]) -> list[str]:
    opening = [f'FILE *file = fopen("{name}", "{mode}");', "if (!file) abort();"]
    return block([*opening, *lines, "fclose(file);"])


def dump(scope: Scope, _target: Field, source: Field) -> list[str]:
    """Shows every bit of a field."""
    nest, name = scope.nest(source), scope.writer.name("field")
    x, form = nest.here(source), scope.dice.randrange(4)
    if form <= 1 and source.is_memory:
        return with_file(f"{name}.bin", "ab", [f"fwrite({source.start}, {source.bytes}, 1, file);"])
    if form == 2:
        printing = nest.lines([f'fprintf(file, "%a\\n", (double){x});'])
        return with_file(f"{name}.txt", "a", printing)
    body = [f"union {{ double x; unsigned long bits; }} cell = {{{x}}};"]
    lines = nest.lines([*body, "hash = (hash ^ hash >> 31) * 1099511628211 + cell.bits;"])
    return block(["unsigned long hash = 0;", *lines, 'printf("%lx\\n", hash);'])


def probe(scope: Scope, _target: Field, source: Field) -> list[str]:
    return scope.report(scope.point(source), scope.point(source))


def profile(scope: Scope, _target: Field, source: Field) -> list[str]:
    """Prints one line of the grid."""
    nest = scope.nest(source)
    loop = scope.dice.choice(nest.loops)
    cell = source.at([loop.variable if each is loop else "2" for each in nest.loops])
    return [loop.header("int "), *block([f'printf(" %.9g", (double){cell});']), 'puts("");']


def checkpoint(scope: Scope, target: Field, source: Field) -> list[str]:
    """Writes one field, and reads it back as the other."""
    name = f"{scope.writer.name('checkpoint')}.dat"
    if source.is_memory and target.is_like(source):
        arguments = f"sizeof({source.element.type}), {source.grid.cells}, file"
        saving = [f"fwrite({source.start}, {arguments});"]
        loading = [f"if (fread({target.start}, {arguments}) == 0) abort();"]
    else:
        out, back = scope.nest(source), scope.nest(target)
        saving = out.lines([f'fprintf(file, "%.17g\\n", (double){out.here(source)});'])
        scan = ["double x;", 'if (fscanf(file, "%lf", &x) != 1) abort();']
        loading = back.lines([*scan, store(target, back.here(target), "x")])
    removal = scope.report(f'remove("{name}")') * scope.dice.chance(0.3)
    return with_file(name, "w", saving) + with_file(name, "r", loading) + removal


def prompt(scope: Scope, target: Field, _source: Field) -> list[str]:
    scan = ["int answer = 0;", 'if (scanf("%d", &answer) != 1) puts("no answer");']
    return block(
        [*scan, f"{scope.gain} = answer * 0.125;", store(target, scope.point(target), "answer")]
    )


def memory_call(scope: Scope, target: Field, source: Field) -> list[str]:
    if not target.is_memory:
        return point_source(scope, target, source)
    writer, type, rows = scope.writer, target.element.type, target.grid.extents[0]
    to, row = target.start, f"{target.grid.cells} / {rows}"
    size, form = f"sizeof({type}) * {row}", scope.dice.randrange(7)
    if form <= 2 and target.is_like(source):
        copy = f"memcpy({to} + i * {row}, {source.start} + i * {row}, {size});"
        by_row = f"for (int i = 1; i < {rows}; i++) {copy}"
        whole = f"memcpy({to}, {source.start}, {target.bytes});"
        equal = scope.report(f"memcmp({to}, {source.start}, {target.bytes}) == 0")
        return [scope.dice.pick(by_row, whole, whole), *equal * scope.dice.chance(0.2)]
    if form <= 4:
        whole = f"memset({to}, 0, {target.bytes});"
        return [scope.dice.pick(whole, f"memset({to} + {row}, 0, 2 * {size});")]
    if form == 5:
        ends = ", ".join(scope.dice.shuffled([to, f"{to} + {row}"]))
        return [f"memmove({ends}, ({rows} - 1) * {size});"]
    name = writer.name("compare")
    body = [f"const {type} *x = a, *y = b;", "return (*x > *y) - (*x < *y);"]
    writer.define(writer.some_file(), f"int {name}(const void *a, const void *b)", body)
    return [f"qsort({to}, {target.grid.cells}, sizeof({type}), {name});"]
