"""A random program with no directives for each seed."""

from collections.abc import Callable, Sequence

from programs import Kind, Program
from writer import Writer, block

from serial import kernels, library, traps
from serial.fields import Field, Storage
from serial.kernels import Scope
from serial.loops import store

Statement = Callable[[Scope, Field, Field], list[str]]

STENCILS: list[Statement] = [*[kernels.stencil] * 4, kernels.with_helper, kernels.by_flat_index]
SWEEPS: list[Statement] = [kernels.red_black, kernels.gauss_seidel, kernels.line_solve]
KERNELS: list[Statement] = [
    *STENCILS,
    *SWEEPS,
    *[kernels.reduction] * 3,
    *[kernels.boundary, kernels.push, kernels.point_source, kernels.scratch_row],
]
TRAPS: list[Statement] = [
    *[traps.carried_scalar, traps.hidden_state, traps.scatter, traps.compaction],
    *[traps.in_place, traps.gauge, traps.search, traps.overlapping_arguments],
]
CALLS: list[Statement] = [
    *[library.dump, library.probe, library.probe, library.profile, library.checkpoint],
    *[library.prompt, *[library.memory_call] * 4],
]
# Each of these would be undefined, or a race, if it were given one field twice.
NEED_TWO_FIELDS = (kernels.threaded_stencil, library.memory_call)
# The programs of a batch share a process, which one seed in this many ends.
ENDING_SEEDS = 100


def through_function(scope: Scope, statement: Statement, target: Field, source: Field) -> list[str]:
    """A second call may exchange the fields, or pass one of them twice."""
    writer, dice, name = scope.writer, scope.dice, scope.writer.name("kernel")
    calls = [(target, source)]
    may_alias = statement not in NEED_TWO_FIELDS and dice.chance(0.4)
    if target.is_like(source) and dice.chance(0.5):
        calls.append((target, target) if may_alias else (source, target))
    qualifier = "restrict " * (not may_alias and dice.chance(0.3))
    grids = dict.fromkeys([target.grid, source.grid])
    numbers = ["time", *(n for grid in grids if grid.are_local for n in grid.extents)]
    parameters = [f"int {number}" for number in numbers]
    parameters += [target.pointer("out", qualifier), source.pointer("in", qualifier)]
    file = writer.some_file()
    with writer.inside(file):
        body = statement(scope, target.named("out"), source.named("in"))
    unused = " ".join(f"(void){each};" for each in [*numbers, "out", "in"])
    writer.define(file, f"void {name}({', '.join(parameters)})", [unused, *body])
    return [f"{name}({', '.join([*numbers, to.base, of.base])});" for to, of in calls]


def placed(scope: Scope, statement: Statement, target: Field, source: Field) -> list[str]:
    if scope.dice.chance(0.4):
        return through_function(scope, statement, target, source)
    return statement(scope, target, source)


def random_statement(scope: Scope, fields: Sequence[Field]) -> list[str]:
    dice = scope.dice
    group = dice.pick(*[KERNELS] * 5, TRAPS, CALLS, CALLS)
    statement = kernels.threaded_stencil if dice.chance(0.02) else dice.choice(group)
    lines = placed(scope, statement, *dice.sample(fields, 2))
    # What runs only now and then leaves the other steps undisturbed.
    if dice.chance(0.1 if group is KERNELS else 0.6):
        return [f"if (time % {dice.pick(2, 3, 4)} == 1)", *block(lines)]
    return lines


def two_level_cycle(scope: Scope, fine: Sequence[Field], coarse: Sequence[Field]) -> list[str]:
    dice = scope.dice
    lines = placed(scope, kernels.restriction, coarse[0], dice.choice(fine))
    if dice.chance(0.6):
        lines += placed(scope, dice.choice([*SWEEPS, kernels.stencil]), coarse[1], coarse[0])
    return lines + placed(scope, kernels.prolongation, dice.choice(fine), dice.choice(coarse))


def rotation(fields: Sequence[Field]) -> list[str]:
    bases = [each.base for each in fields]
    moves = (f"{to} = {of};" for to, of in zip(bases, [*bases[1:], "old"], strict=True))
    return [f"{{ {fields[0].pointer('old')} = {bases[0]}; {' '.join(moves)} }}"]


def early_exit(scope: Scope, field: Field) -> list[str]:
    jump = scope.dice.pick("break", "continue", "return 0")
    return [f"if (time > 1 && (long)({scope.point(field)} * 8) % 3 == 0) {jump};"]


def end_of_process(scope: Scope, field: Field) -> list[str]:
    """From the middle of a nest."""
    nest, status = scope.nest(field), scope.dice.pick(0, 3, 42)
    cell, leave = nest.here(field), scope.dice.pick(f"exit({status});", f"return {status + 1};")
    last_words = f'printf("%ld %a\\n", (long){nest.centre[0]}, (double){scope.point(field)});'
    condition = f"time == 2 && {nest.centre[0]} == {scope.dice.randrange(field.grid.sizes[0])}"
    update = store(field, cell, f"0.5 * {cell} + 1")
    return nest.lines([update, f"if ({condition}) {{ {last_words} {leave} }}"])


def generate(seed: int) -> Program:
    writer = Writer(seed, Kind.SERIAL)
    dice, storage = writer.dice, Storage(writer)
    scope = Scope(storage, writer.name("gain"), writer.name("trace"))
    writer.define_variable(f"double {scope.gain}", "0.5")
    writer.define_variable(f"double {scope.trace}")
    fine_grid, coarse_grid = storage.grids()
    fine = storage.family(fine_grid, dice.pick(2, 2, 3))
    fine = fine + (storage.family(fine_grid, 1) if dice.chance(0.3) else [])
    coarse = storage.family(coarse_grid, 2) if coarse_grid else []

    parts = [placed(scope, dice.choice(STENCILS + SWEEPS), *dice.sample(fine, 2))]
    parts += [random_statement(scope, fine) for _ in range(dice.randint(1, 3))]
    parts += [two_level_cycle(scope, fine, coarse)] if coarse else []
    parts += [[f"{scope.gain} = 0.25 * (time % 3);"]] * dice.chance(0.4)
    parts += [early_exit(scope, dice.choice(fine))] * dice.chance(0.2)
    parts += [end_of_process(scope, fine[0])] if seed % ENDING_SEEDS == ENDING_SEEDS - 1 else []
    step = [line for part in dice.shuffled(parts) for line in part]
    step += [line for each in storage.swappable if dice.chance(0.7) for line in rotation(each)]

    body = ["int time = 0;"]
    body += [
        line for each in (fine, coarse) if each for line in kernels.initialization(scope, each)
    ]
    body += [f"for (; time < {dice.pick(3, 4, 5, 6, 9)}; time++)", *block(step)]
    body += [line for each in fine for line in library.dump(scope, each, each)]
    body += [line for each in coarse for line in library.probe(scope, each, each)]
    body.append(f'printf("%d %a %a\\n", time, {scope.gain}, {scope.trace});')
    return writer.program([*storage.making, *body, *storage.ending, "return 0;"], "int")
