"""Spells the reads of a stencil in all the ways from which a halo can be inferred."""

from dataclasses import dataclass, field, replace

from arrays import mapping_directives, parameter
from nests import UNSIGNED, Nest
from programs import File, Kind
from stencils import Read, Subscript
from writer import Writer, indented, plus

SIGNED = ("int", "int", "long", "short", "long long")


@dataclass
class Term:
    """Adds one read to a sum, after the locals and within the inner loops that it needs."""

    writer: Writer
    nest: Nest
    conditions: list[str]  # to make choices by
    may_share_variables: bool  # with other nests, at the top of the function
    loops: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    turns: int = 1
    may_count: bool = False
    table_index: str | None = None
    after: list[str] = field(default_factory=list)  # shows how often a subscript was evaluated

    def added_to(self, total: str, read: Read, weight: float) -> list[str]:
        # Other elements are named once for each of their parts.
        self.may_count = read.window.array.element.is_real
        value = read.window.array.element.load(self.element(read))
        lines = [*self.lines, f"{total} += {weight / self.turns:.3} * {value};"]
        lines += [f"{total} += 0.25 * ({count});" for count in self.after]
        for header in self.loops:
            lines = [f"{header} {{", *indented(lines), "}"]
        return lines

    def element(self, read: Read) -> str:
        array, last = read.window.array, read.subscripts[-1]
        texts = [self.subscript(subscript) for subscript in read.subscripts[:-1]]
        dice, type, along = self.writer.dice, f"const {array.element.type} *", last.dimension
        is_whole = not (along.is_distributed or along.below or along.above or last.wraps)
        # Inference follows a pointer only into one of the node's own rows.
        is_followed = not self.infers or all(s.is_owned for s in read.subscripts)
        if texts and is_whole and is_followed and dice.chance(0.3):
            return f"{self.local(type, array.row(texts))}[{self.subscript(last)}]"
        is_plain = not (last.is_scrambled or last.wraps or last.is_clamped or last.spread)
        is_adjacent = along.axis is None or along.axis.format != "cyclic"
        if not (is_plain and is_adjacent and not self.infers and dice.chance(0.08)):
            return array.at([*texts, self.subscript(last)])
        centre = f"&{array.at([*texts, last.centre()])}"
        if dice.chance(0.7) or len(array.element.parts) > 1:
            return f"{self.local(type, centre)}[{last.distance}]"
        name = self.writer.name("beside")
        heading = f"{array.element.type} {name}({type}centre, int distance)"
        self.writer.define(self.writer.some_file(File.PLAIN), heading, ["return centre[distance];"])
        return f"{name}({centre}, {last.distance})"

    @property
    def infers(self) -> bool:
        return self.writer.kind is Kind.INFERRED

    def declared(self, type: str, name: str) -> str:
        """What stands before the `=` that first sets a new variable."""
        if not self.may_share_variables:
            return f"{type} {name}"
        self.writer.declare_at_top(f"{type} {name};")
        return name

    def local(self, type: str, value: str) -> str:
        name = self.writer.name("x")
        self.lines.append(f"{self.declared(type, name)} = {value};")
        return name

    def counter(self, low: int, high: int) -> str:
        name = self.writer.name("d")
        start = self.declared("int", name)
        upward = f"for ({start} = {low}; {name} <= {high}; {name}++)"
        downward = f"for ({start} = {high}; {name} > {low - 1}; {name}--)"
        self.loops.append(self.writer.dice.pick(upward, upward, downward))
        self.turns *= high - low + 1
        return name

    def subscript(self, s: Subscript) -> str:
        text = s.fallible(self.writer, self.index(s))
        has_effect = self.may_count and self.writer.dice.chance(0.04)
        return self.with_side_effect(s, text) if has_effect else text

    def with_side_effect(self, s: Subscript, index: str) -> str:
        # The serial build gives WRAP another value.
        form = 0 if s.wraps and not self.infers else self.writer.dice.randrange(3)
        if form == 0:
            count = self.local("int", "0")
            self.after.append(count)
            return f"({count}++, {index})"
        name = self.local("long", index if form == 1 else f"(long)({index}) + 1")
        self.after.append(f"{name} % 3")
        return f"{name}++" if form == 1 else f"--{name}"

    def index(self, s: Subscript) -> str:
        dice = self.writer.dice
        if s.is_scrambled or s.index.is_fixed or not (s.distance or s.spread):
            return s.text()
        if s.wraps and not self.infers:
            return f"WRAP({self.moved(s, s.centre())}, {s.dimension.extent})"
        if s.wraps:
            text = self.wrapped(s)
        else:
            text = self.clamped(s) if s.is_clamped else self.moved(s, s.centre())
        return self.local(dice.choice(SIGNED + UNSIGNED), text) if dice.chance(0.15) else text

    def moved(self, s: Subscript, centre: str) -> str:
        """The centre plus any of the subscript's distances."""
        dice, (low, high) = self.writer.dice, s.distances
        sign = "+" if low > 0 else "-"
        if low == high:
            if dice.chance(0.15):
                return f"{centre} {sign} {self.writer.constant(abs(low), may_vary=False)}"
            return f"{low} + {centre}" if dice.chance(0.15) else plus(centre, low)
        form, condition = dice.randrange(6), dice.choice(self.conditions)
        if form == 0:
            return f"{centre} + {self.counter(low, high)}"
        if form == 1:
            return f"({condition} ? {plus(centre, low)} : {plus(centre, high)})"
        if form == 2:
            return f"{centre} + ({condition} ? {high} : {low})"
        if form == 3:
            name = self.local("long", plus(f"(long)({centre})", low))
            self.lines.append(f"if ({condition}) {name} = {plus(f'(long)({centre})', high)};")
            return name
        table, direction = self.writer.name("c"), dice.pick(1, -1)
        entries = dice.shuffled([low, high, dice.randint(low, high)])
        values = ", ".join(str(direction * entry) for entry in entries)
        self.writer.file_scope.append(f"static const int {table}[3] = {{{values}}};")
        self.table_index = self.table_index or self.counter(0, 2)
        return f"{centre} {'+' if direction > 0 else '-'} {table}[{self.table_index}]"

    def signed(self, s: Subscript) -> str:
        """Before it is brought back into the array."""
        return self.moved(s, f"(int)({s.centre()})" if self.nest.type in UNSIGNED else s.centre())

    def clamped(self, s: Subscript) -> str:
        dice, (low, high), x = self.writer.dice, s.distances, s.centre()
        if low == high and dice.chance(0.6):
            n = self.nest.comparable(s.dimension.extent_text)
            if low < 0:
                return f"({x} > {-low - 1} ? {plus(x, low)} : 0)"
            return f"({plus(x, low)} < {n} ? {plus(x, low)} : {n} - 1)"
        n, x = s.dimension.extent_text, self.signed(s)
        if dice.chance(0.5):
            # The macros repeat their arguments, and two choices are not known to agree.
            x = self.local("int", x) if "?" in x else x
            x = f"GREATER({x}, 0)" if low < 0 else x
            return f"LESSER({x}, {n} - 1)" if high > 0 else x
        return self.corrected(s, x, "{x} = 0", "{x} = {n} - 1")

    def wrapped(self, s: Subscript) -> str:
        dice, (low, high), x = self.writer.dice, s.distances, s.centre()
        if low == high and dice.chance(0.4):
            n, near = self.nest.comparable(s.dimension.extent_text), plus(x, low)
            if abs(low) == 1 and dice.chance(0.6):
                edge, far = ("0", f"{n} - 1") if low < 0 else (f"{n} - 1", "0")
                return f"({x} == {edge} ? {far} : {near})"
            if low < 0:
                return f"({x} >= {-low} ? {near} : {near} + {n})"
            return f"({near} < {n} ? {near} : {near} - {n})"
        n, form = s.dimension.extent_text, dice.randrange(6)
        if form == 0:
            return self.corrected(s, self.signed(s), "{x} += {n}", "{x} -= {n}")
        if form == 1:
            return f"(({self.signed(s)}) % {n} + {n}) % {n}"
        if form == 2:
            return f"({self.moved(s, f'{x} + {n}')}) % {n}"
        return f"({self.moved(s, x)}{f' + {n}' * (low < 0)}) % {n}"

    def corrected(self, s: Subscript, value: str, if_below: str, if_above: str) -> str:
        """By `if` statements, here or in a function."""

        def corrections(x: str, n: str) -> list[str]:
            patterns = (f"if ({{x}} < 0) {if_below};", f"if ({{x}} >= {{n}}) {if_above};")
            return [pattern.format(x=x, n=n) for pattern in patterns]

        type = self.writer.dice.choice(SIGNED)
        if self.writer.dice.chance(0.6):
            name = self.local(type, value)
            self.lines += corrections(name, s.dimension.extent_text)
            return name
        name = self.writer.name("inside")
        body = [*corrections("x", "n"), "return x;"]
        self.writer.define(self.writer.file, f"{type} {name}({type} x, int n)", body)
        return f"{name}({value}, {s.dimension.extent_text})"

    def through_function(self, read: Read, weight: float, *, passes_array: bool) -> str:
        """A call that gives the term, one or two functions deep."""
        writer, array = self.writer, read.window.array
        names = [index.variable for index in self.nest.stencil.loops]
        parameters = [f"{self.nest.type} {name}" for name in names]
        preamble = [f"(void){name};" for name in names]
        if passes_array:
            names.append(array.name)
            parameters.append(parameter(array))
            preamble = mapping_directives(writer, array) + preamble
        inner = replace(self, conditions=self.conditions[:1], may_share_variables=False)
        # Inference sees no wrap, full shadow or parameter in another file.
        is_near = not passes_array and not any(
            s.wraps or s.reach.is_gathered for s in read.subscripts
        )
        file = writer.some_file() if is_near or not self.infers else writer.file
        with writer.inside(file):
            body = ["double sum = 0;", *inner.added_to("sum", read, weight), "return sum;"]
        for place in [file, writer.file][: writer.dice.pick(1, 1, 2)]:
            name = writer.name("term")
            writer.define(place, f"double {name}({', '.join(parameters)})", preamble + body)
            call = f"{name}({', '.join(names)})"
            body = [f"return {call};"]
        return call
