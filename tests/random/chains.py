"""A time step of many nests in a row, for -fxmp-auto-reflect and -fxmp-optimize."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import steps
import sweeps
import writes
from arrays import Array
from halos import Window, owned_cells, random_exchange, whole_shadow
from nests import Nest
from programs import Kind
from sections import array_assignment, gmove
from writer import Writer, block


@dataclass
class Chain:
    """Writes statements in the order in which they run, and knows which halos are fresh."""

    writer: Writer
    arrays: Sequence[Array]  # on one template
    constant: Array | None  # the time loop does not change it
    before_loop: list[str] = field(default_factory=list)
    fresh: dict[str, Window] = field(default_factory=dict)
    scalars: list[str] = field(default_factory=lambda: ["time"])
    records: list[str] = field(default_factory=list)  # for the end of the block
    has_parameters: bool = False
    depth: int = 0

    @property
    def infers(self) -> bool:
        return self.writer.kind is Kind.INFERRED

    def time_step(self) -> list[str]:
        if self.constant and not self.infers and self.writer.dice.chance(0.3):
            # Later reflects of it deliver the same values, so this window stays valid.
            self.before_loop += self.reflects([self.constant])
        return self.statements(self.writer.dice.randint(2, 4)) + self.swaps()

    def swaps(self) -> list[str]:
        return steps.rotation(self.writer, [a for a in self.arrays if a is not self.constant])

    def statements(self, count: int) -> list[str]:
        """The contents of a block."""
        inner = replace(self, scalars=list(self.scalars), records=[], depth=self.depth + 1)
        return [line for _ in range(count) for line in inner.statement()] + inner.records

    def statement(self) -> list[str]:
        kinds: list[Callable[[], list[str]]] = [
            *[self.sweep] * 14,
            *[self.boundary] * 3,
            *[self.recurrence, self.write_between_reads] * 2,
            *[self.hidden_write, self.section, self.red_black, self.swap],
            self.scatter if self.infers else self.reshaped_loop,
            *[self.gauss_seidel] * 3 * self.infers,
        ]
        if self.depth < 3:
            kinds += [self.conditional, self.conditional, self.stages, *[self.call] * 3]
        return self.writer.dice.choice(kinds)()

    def target(self) -> Array:
        return self.writer.dice.choice([a for a in self.arrays if a is not self.constant])

    def sources(self, target: Array) -> list[Array]:
        others = self.writer.dice.shuffled(a for a in self.arrays if a is not target)
        return others[: self.writer.dice.pick(1, 1, 2)]

    def twins(self, array: Array) -> list[Array]:
        """The arrays that may take its place, itself among them."""
        alike = [a for a in self.arrays if a.dimensions is array.dimensions]
        return [a for a in alike if a is not self.constant]

    def spoil(self, *arrays: Array) -> None:
        for array in arrays:
            self.fresh.pop(array.name, None)

    def reflects(self, arrays: Sequence[Array]) -> list[str]:
        exchange = random_exchange(self.writer, arrays, is_lazy=self.writer.dice.chance(0.85))
        self.fresh |= {window.array.name: window for window in exchange.windows}
        return exchange.directives + steps.waited(self.writer, exchange)

    def halos(self, arrays: Sequence[Array]) -> tuple[list[str], list[Window]]:
        """The reflects that make the windows valid, and often some that do nothing for them."""
        dice = self.writer.dice
        if self.infers:
            return [], [self.inferable(array) for array in arrays]
        wanted = [a for a in arrays if a.name not in self.fresh or dice.chance(0.6)]
        wanted += [a for a in self.arrays if a not in arrays and dice.chance(0.12)]
        lines = self.reflects(wanted)
        if dice.chance(0.15):
            lines += self.reflects([dice.choice(self.arrays)])
        return lines, [self.fresh[array.name] for array in arrays]

    def inferable(self, array: Array) -> Window:
        window, is_periodic = whole_shadow(array), self.writer.dice.chance(0.4)
        reaches = [
            replace(r, is_periodic=is_periodic and not r.is_gathered and r.high > 4)
            for r in window.reaches
        ]
        return Window(array, reaches, has_corners=self.writer.dice.chance(0.5))

    def placed(self, nest: Nest) -> list[str]:
        """The nest, perhaps with a reduction whose result later statements use."""
        dice = self.writer.dice
        self.spoil(nest.stencil.target)
        if dice.chance(0.15):
            self.scalars += [nest.add_reduction(keeps_serial_order=True)] * dice.pick(0, 3)
        if self.writer.is_c89:
            for declaration in nest.before:
                self.writer.declare_at_top(declaration)
            nest.before = []
        if dice.chance(0.8):
            self.records += nest.after
            nest.after = []
        if dice.chance(0.05):
            nest.record_variables()
        return [*nest.before, *nest.loop(), *nest.after]

    def surroundings(self) -> sweeps.Surroundings:
        return sweeps.Surroundings(self.scalars, self.has_parameters)

    def sweep_of(self, target: Array, windows: Sequence[Window]) -> list[str]:
        return self.placed(sweeps.sweep(self.writer, target, windows, self.surroundings()))

    def sweep(self) -> list[str]:
        target = self.target()
        lines, windows = self.halos(self.sources(target))
        return lines + self.sweep_of(target, windows)

    def recurrence(self) -> list[str]:
        target = self.target()
        lines, windows = self.halos(self.sources(target)[: self.writer.dice.randint(0, 1)])
        return lines + self.sweep_of(target, [owned_cells(target), *windows])

    def boundary(self) -> list[str]:
        target = self.target()
        others = self.sources(target)[: self.writer.dice.pick(0, 0, 1)]
        lines, (own, *windows) = self.halos([target, *others])
        return lines + self.placed(sweeps.boundary(self.writer, own, windows))

    def red_black(self) -> list[str]:
        target = self.target()
        self.spoil(target)
        lines, (own,) = self.halos([target])
        nest = sweeps.red_black(self.writer, own)
        self.spoil(target)
        return ["for (int colour = 0; colour < 2; colour++)", *block(lines + nest.loop())]

    def gauss_seidel(self) -> list[str]:
        target = self.target()
        is_cyclic = any("cyclic" in axis.format for axis in target.space.axes)
        if is_cyclic or len(target.dimensions) < 2 or target.has_full_shadow:
            return self.sweep()
        _, windows = self.halos(self.sources(target)[: self.writer.dice.pick(0, 1)])
        nest = sweeps.gauss_seidel(self.writer, whole_shadow(target), windows)
        return nest.around(nest.loop())

    def section(self) -> list[str]:
        target = self.target()
        if not target.element.is_real:
            return self.sweep()
        lines, windows = self.halos(self.sources(target) + [target] * self.writer.dice.chance(0.4))
        self.spoil(target)
        return lines + array_assignment(self.writer, target, windows)

    def scatter(self) -> list[str]:
        def axes(array: Array) -> set[int | None]:
            return {dimension.position for dimension in array.dimensions} - {None}

        pairs = [
            (source, sums)
            for sums in self.arrays
            if sums.element.type in ("int", "long") and not sums.declares_shadow
            for source in self.arrays
            if sums is not source and sums is not self.constant and axes(source) == axes(sums)
        ]
        if not pairs:
            return self.sweep()
        source, sums = self.writer.dice.choice(pairs)
        return sweeps.scatter(self.writer, source, self.inferable(sums))

    def reshaped_loop(self) -> list[str]:
        """With `expand`, `margin` or `peel_and_wait`, if the dice fall so."""
        target = self.target()
        sources = [array for array in self.sources(target) if array is not self.constant]
        if not sources:
            return self.sweep()
        self.spoil(target, *sources)
        step = self.writer.dice.pick(steps.deep_halo_step, steps.stencil_step)
        return step(self.writer, target, sources)

    def hidden_write(self, target: Array | None = None) -> list[str]:
        writer, target = self.writer, target or self.target()
        point, form = writes.random_point(writer, target), writer.dice.randrange(6)
        self.spoil(target)
        if form == 0:
            source = writer.dice.choice([a for a in self.arrays if a.element == target.element])
            return gmove(writer, target, source)
        if form == 1:
            return writes.write_by_owners(point)
        if form == 2 and not point.is_replicated:
            return writes.write_in_other_file(point)
        if form <= 3 or self.has_parameters:  # which may be restrict
            return writes.write_in_task(point)
        taking, write = writes.write_through_pointer(point)
        self.before_loop += taking
        self.spoil(*self.twins(target))
        return write

    def write_between_reads(self) -> list[str]:
        """The second exchange would be redundant, but for the write."""
        source = self.target()
        target = self.writer.dice.choice(
            [a for a in self.arrays if a not in (source, self.constant)]
        )
        self.spoil(source)
        reflects, windows = self.halos([source])
        first = self.sweep_of(target, windows)
        write = self.hidden_write(source)
        self.fresh.clear()
        return [*reflects, *first, *write, *reflects, *self.sweep_of(target, windows)]

    def swap(self) -> list[str]:
        a = self.target()
        others = [b for b in self.twins(a) if b is not a]
        if not a.is_pointer or not others or self.has_parameters:
            return self.sweep()
        b = self.writer.dice.choice(others)
        windows = {new.name: (new, self.fresh.get(old.name)) for new, old in ((a, b), (b, a))}
        self.spoil(a, b)
        self.fresh |= {name: replace(w, array=new) for name, (new, w) in windows.items() if w}
        return [steps.swap(self.writer, a, b)]

    def conditional(self) -> list[str]:
        dice = self.writer.dice
        condition = f"{dice.choice(self.scalars)} % {dice.pick(2, 3)} {dice.pick('==', '!=')} 0"
        other = replace(self, fresh=dict(self.fresh))
        lines = [f"if ({condition})", *block(self.statements(dice.pick(1, 1, 2)))]
        if dice.chance(0.4):
            lines += ["else", *block(other.statements(1))]
        self.spoil(*(a for a in self.arrays if self.fresh.get(a.name) != other.fresh.get(a.name)))
        return lines

    def stages(self) -> list[str]:
        self.fresh.clear()
        v = self.writer.name("stage")
        body = replace(self, scalars=[*self.scalars, v]).statements(self.writer.dice.pick(1, 2))
        return [f"for (int {v} = 0; {v} < {self.writer.dice.pick(2, 3)}; {v}++)", *block(body)]

    def function_body(self, has_parameters: bool) -> list[str]:
        callee = replace(self, scalars=["time"], has_parameters=has_parameters)
        return callee.statements(self.writer.dice.randint(1, 3))

    def call(self) -> list[str]:
        """Of a function that sees the arrays or is given them, perhaps again with two exchanged."""
        writer, dice = self.writer, self.writer.dice
        are_visible = all("file" in a.storage for a in self.arrays) and not self.has_parameters
        parameters = [] if are_visible and dice.chance(0.7) else list(self.arrays)
        twins = dice.shuffled(self.twins(self.target()))[:2]
        calls_twice = (
            bool(parameters) and len(twins) == 2 and not twins[0].holder and dice.chance(0.6)
        )
        if calls_twice:
            self.fresh.clear()
        file = writer.some_file()
        with writer.inside(file) as top:
            body = self.function_body(bool(parameters))
        name = steps.function(writer, file, parameters, top + body)
        orders = [parameters]
        if calls_twice:
            self.fresh.clear()
            partner = {twins[0].name: twins[1], twins[1].name: twins[0]}
            orders.append([partner.get(array.name, array) for array in parameters])
        return [steps.call(name, order) for order in orders]
