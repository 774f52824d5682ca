"""Time loops whose nests may be put off for several steps, and all that could notice it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import steps
import sweeps
import writes
from arrays import Array, allocation, declare, named, release
from chains import Chain
from halos import Window
from inputs import Input, random_input
from nests import new_nest
from programs import File
from stencils import whole_array
from writer import Writer, block, plus


def at_level(window: Window, ahead: int) -> Window:
    """One time level of an array that has several."""
    array = window.array
    if not array.has_levels:
        return window
    levels, *dimensions = array.dimensions
    level = f"({plus('time', ahead)}) % {levels.extent}"
    view = replace(array, dimensions=dimensions, has_levels=False, level=level)
    return replace(window, array=view, reaches=window.reaches[1:])


@dataclass
class TimeStep(Chain):
    inputs: Sequence[Input] = ()
    after_loop: list[str] = field(default_factory=list)
    is_in_callee: bool = False

    def statement(self) -> list[str]:
        kinds: list[Callable[[], list[str]]] = [
            *[self.sweep] * 6,
            *[self.boundary, self.point_source, self.change] * 3,
            *[self.observer] * 5,
            *[self.swap, self.scratch_array, self.scratch_table, self.recurrence],
        ]
        if self.depth < 2:
            kinds += [self.conditional, self.stages, *[self.call] * 3]
        return self.writer.dice.choice(kinds)()

    def surroundings(self) -> sweeps.Surroundings:
        return replace(super().surroundings(), inputs=[each.text for each in self.inputs])

    def function_body(self, has_parameters: bool) -> list[str]:
        dice, inputs = self.writer.dice, [each for each in self.inputs if not each.is_local]
        callee = replace(self, scalars=["time"], records=[], inputs=inputs, is_in_callee=True)
        callee.has_parameters = has_parameters
        lines = callee.sweep()
        if dice.chance(0.5):
            returns = dice.chance(0.4)
            lines += [f"if ({self.sometimes()}) return;"] * returns + callee.statements(1)
            if returns:
                self.fresh.clear()
        return lines + callee.records

    def sometimes(self) -> str:
        dice = self.writer.dice
        return dice.pick(f"time % {dice.randint(3, 5)} == 2", f"time == {dice.randint(1, 4)}")

    def sweep(self) -> list[str]:
        target = self.target()
        lines, windows = self.halos(self.sources(target) + [target] * target.has_levels)
        views = [at_level(window, 0) for window in windows]
        if target.has_levels:
            views += [at_level(windows[-1], 2)] * (target.dimensions[0].extent == 3)
            target = at_level(windows[-1], 1).array
        return lines + self.sweep_of(target, views)

    def boundary(self) -> list[str]:
        lines, (own,) = self.halos([self.target()])
        return lines + self.placed(sweeps.boundary(self.writer, at_level(own, 1), []))

    def change(self) -> list[str]:
        return [self.writer.dice.choice(self.inputs).change] if self.inputs else self.boundary()

    def point_source(self) -> list[str]:
        point = writes.random_point(self.writer, self.target())
        element = point.array.element
        amounts = ["time", *(each.text.format(1) for each in self.inputs)]
        value = f"{element.load(point.element())} + {self.writer.dice.choice(amounts)}"
        self.spoil(point.array)
        return point.in_task(f"{point.element()} = {element.store.format(value)};")

    def scratch_array(self) -> list[str]:
        """Its storage ends right after the nest that reads it."""
        writer, target = self.writer, self.target()
        source = self.sources(target)[0]
        storage = "pointer" if source.space.fix else writer.dice.pick("automatic", "pointer")
        scratch = named(writer, replace(source, storage=storage, holder=None))
        stencil = whole_array(scratch)
        value = source.element.load(replace(stencil, target=source).element())
        nest = new_nest(writer, stencil, steps.assignment(stencil, f"0.5 * {value}"), is_dense=True)
        lines = [*declare(writer, [scratch]), *allocation(scratch), *nest.around(nest.loop())]
        inner = replace(self, scalars=list(self.scalars), records=[])
        lines += inner.reflects([scratch])
        lines += inner.sweep_of(target, [self.fresh.pop(scratch.name)])
        return block([*lines, *release(scratch), *inner.records])

    def scratch_table(self) -> list[str]:
        """Likewise, for a plain array."""
        name, on_heap = self.writer.name("w"), self.writer.dice.chance(0.5)
        table = Input(f"{name}[{{}} & 1]", "", True)
        inner = replace(self, scalars=list(self.scalars), records=[], inputs=[table] * 2)
        storage = f"*{name} = malloc(2 * sizeof *{name})" if on_heap else f"{name}[2]"
        lines = [f"double {storage};", f"{name}[0] = time; {name}[1] = 3 - time; (void){name};"]
        return block([*lines, *inner.sweep(), *[f"free({name});"] * on_heap, *inner.records])

    def observer(self) -> list[str]:
        """Most look only now and then, so that several steps pass unseen."""
        dice = self.writer.dice
        lines = dice.pick(self.probe, self.probe, self.hidden_write, self.total)()
        return [f"if ({self.sometimes()})", *block(lines)] if dice.chance(0.7) else lines

    def probe(self) -> list[str]:
        """Reads one element. Only its owner learns of it, until the loop has ended."""
        writer, dice = self.writer, self.writer.dice
        point = writes.random_point(writer, dice.choice(self.arrays))
        element, name, form = point.array.element, writer.name("seen"), dice.randrange(5)
        if form == 0 or point.is_replicated:
            move = [writer.directive("gmove"), f"value = {point.element()};"]
            noted = f'record("{name}", fingerprint(0, {element.load("value")}));'
            return block([f"{element.type} value;", *move, noted])
        if self.is_in_callee or dice.chance(0.3):
            writer.define_variable(f"double {name}")
        else:
            self.before_loop.append(f"double {name} = 0;")
        self.after_loop.append(writer.directive(f"reduction(+: {name})"))
        self.after_loop.append(f'record("{name}", fingerprint(0, {name}));')

        def seeing(value: str) -> str:
            return f"{name} = {name} * 0.75 + {element.load(value)};"

        if form == 1:
            copy = f"{dice.pick('memcpy', 'overwrite')}(&value, &{point.element()}, sizeof value);"
            return point.in_task(f"{element.type} value; {copy} {seeing('value')}")
        if form == 2 and not self.has_parameters:  # which may be restrict
            pointer, taking = writes.saved_pointer(point)
            self.before_loop += taking
            return [f"if ({pointer}) {seeing(f'(*{pointer})')}"]
        return point.in_task(seeing(point.element()))

    def total(self) -> list[str]:
        return steps.digest(self.writer, [self.writer.dice.choice(self.arrays)])

    def early_exit(self, jump: str) -> str:
        """At a given step, or when a reduction says so."""
        dice = self.writer.dice
        condition = f"time > 2 && {dice.choice(self.scalars)} % {dice.pick(3, 4, 5)} == 0"
        return f"if ({condition}) {jump};"


def loop_with_exits(writer: Writer, arrays: Sequence[Array], may_return: bool) -> list[str]:
    dice, label = writer.dice, writer.name("done")
    inputs = [random_input(writer) for _ in range(dice.pick(0, 1, 1, 2))]
    constant = arrays[-1] if dice.chance(0.4) else None
    step = TimeStep(writer, arrays, constant, inputs=inputs, depth=1)
    jump = dice.pick("", "", "break", f"goto {label}", "continue", *["return"] * (3 * may_return))
    parts: list[Callable[[], list[str]]] = [
        step.sweep,
        *[step.statement] * dice.pick(1, 2, 2, 3),
        *[step.change] * len(inputs),
        *[lambda: [step.early_exit(jump)]] * bool(jump),
    ]
    body = [line for part in dice.shuffled(parts) for line in part()] + step.records + step.swaps()
    return [
        *(line for each in inputs for line in each.before),
        *step.before_loop,
        f"for (int time = 0; time < {dice.pick(*range(4, 12), 19)}; time++)",
        *block(body),
        *[f"{label}:;"] * (label in jump),
        *step.after_loop,
        *(f'record("input", fingerprint(0, {each.text.format(1)}));' for each in inputs),
        *(line for each in inputs for line in each.after),
    ]


def stepping_loop(writer: Writer, arrays: Sequence[Array]) -> list[str]:
    if not (all("file" in array.storage for array in arrays) and writer.dice.chance(0.4)):
        return loop_with_exits(writer, arrays, may_return=False)
    name = writer.name("advance")
    with writer.inside(File.MAIN) as top:
        body = loop_with_exits(writer, arrays, may_return=True)
    writer.define(File.MAIN, f"void {name}(void)", top + body)
    return [f"{name}();"]
