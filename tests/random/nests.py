"""Spells a stencil as a `loop` nest of random shape, with reductions and OpenMP."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from programs import Kind
from stencils import Index, Stencil
from writer import Writer, block, indented, listed, plus, width

Widths = Sequence[tuple[int, int]]  # below and above, for each axis of the template

UNSIGNED = ("unsigned", "size_t")

# By kind: the type, the value before the loop, and how `r` takes in the integer `v`.
REDUCTIONS = {
    "+": ("long", "5", "{r} += {v};"),
    "-": ("int", "5", "{r} -= {v};"),
    "*": ("unsigned long", "3", "{r} *= {v} | 1;"),
    "^": ("unsigned", "9", "{r} ^= {v};"),
    "|": ("unsigned long", "2", "{r} |= 1UL << ({v} & 63);"),
    "&": ("unsigned long", "~2UL", "{r} &= ~(1UL << ({v} & 63));"),
    "&&": ("int", "1", "{r} = {r} && {v} % 31 != 0;"),
    "||": ("int", "0", "{r} = {r} || {v} % 31 == 0;"),
    "max": ("long", "-7", "if ({v} > {r}) {r} = {v};"),
    "min": ("short", "900", "if ({v} < {r}) {r} = {v};"),
}
LOCATING = {"firstmax": ">", "lastmax": ">=", "firstmin": "<", "lastmin": "<="}


@dataclass
class Nest:
    """One choice of shape, which can be printed several times with different clauses."""

    writer: Writer
    stencil: Stencil
    body: list[str]
    order: list[Index]
    headers: list[str] = field(default_factory=list)
    type: str = "int"  # of its variables
    declares_variables: bool = True
    is_rectangular: bool = True
    is_threaded: bool = False
    reductions: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def choose_headers(self, *, is_dense: bool = False) -> None:
        """A dense nest runs over every index of the stencil's box."""
        writer, dice = self.writer, self.writer.dice
        self.declares_variables = not writer.is_c89 if writer.has_chains else dice.chance(0.7)
        type = dice.pick("int", "int", "int", "long", "short", "unsigned", "size_t")
        type = "int" if writer.is_c89 else type
        is_signed = type not in UNSIGNED
        wraps = any(subscript.wraps for subscript in self.stencil.subscripts)
        if not is_signed and wraps and writer.kind is not Kind.INFERRED:
            type, is_signed = "long", True
        self.type = type
        for depth, index in enumerate(self.order):
            low, high = (str(bound - index.shift) for bound in (index.low, index.high))
            is_face = index.high - index.low == 1
            if writer.shares_extents and not (is_face and index.low == 0):
                low = self.from_end(index, index.low) if is_face else low
                high = self.from_end(index, index.high)
            elif not (writer.shares_extents or is_face) and is_signed and dice.chance(0.5):
                high = self.from_end(index, index.high)
            if depth > 0 and is_signed and not is_dense and dice.chance(0.12):
                outer, self.is_rectangular = dice.choice(self.order[:depth]).variable, False
                if dice.chance(0.5):
                    low = f"GREATER({low}, {outer})"
                else:
                    high = f"LESSER({high}, {outer} + 2)"
            step = 1 if is_dense else dice.pick(1, 1, 1, 1, 1, 2, 3, 5)
            header = self.header(index.variable, low, high, step, is_signed and dice.chance(0.25))
            self.headers.append(f"for ({f'{type} ' * self.declares_variables}{header})")
        if writer.is_c89:
            for index in self.order:
                writer.declare_at_top(f"int {index.variable};")
        elif not self.declares_variables:
            self.before.append(f"{type} {', '.join(f'{i.variable} = 77' for i in self.order)};")

    def from_end(self, index: Index, bound: int) -> str:
        extent = self.comparable(index.dimension.extent_text)
        return plus(extent, bound - index.shift - index.dimension.extent)

    def comparable(self, integer: str) -> str:
        """To the variables, with no warning about signs."""
        return f"({self.type}){integer}" if self.type in UNSIGNED else integer

    def header(self, v: str, low: str, high: str, step: int, descends: bool) -> str:
        dice = self.writer.dice
        sign = "-" if descends else "+"
        if step == 1 and dice.chance(0.8):
            increment = dice.pick(f"{v}{sign}{sign}", f"{sign}{sign}{v}")
        else:
            by = self.writer.constant(step, may_vary=not self.writer.has_chains or dice.chance(0.3))
            increment = dice.pick(f"{v} {sign}= {by}", f"{v} = {v} {sign} {by}")
        if descends:
            return (
                f"{v} = {high} - 1; {dice.pick(f'{v} >= {low}', f'{v} > {low} - 1')}; {increment}"
            )
        return f"{v} = {low}; {dice.pick(f'{v} < {high}', f'{v} <= {high} - 1')}; {increment}"

    def add_reduction(self, *, keeps_serial_order: bool) -> str:
        """Returns the variable."""
        dice, name = self.writer.dice, self.writer.name("r")
        value = f"(long)({self.stencil.target.element.load(self.stencil.element())} * 3)"
        results = [name]
        if keeps_serial_order and not self.is_threaded and dice.chance(0.3):
            kind = dice.choice(list(LOCATING))
            places = {f"{name}_{index.variable}": index.variable for index in self.order}
            stores = " ".join(f"{place} = {variable};" for place, variable in places.items())
            self.before.append(f"long {name} = 2, {', '.join(f'{p} = -9' for p in places)};")
            self.body.append(
                f"if ({value} % 5 {LOCATING[kind]} {name}) {{ {name} = {value} % 5; {stores} }}"
            )
            self.reductions.append(f"reduction({kind}: {name}/{', '.join(places)}/)")
            results += places
        else:
            kind = dice.choice(list(REDUCTIONS))
            type, initial, update = REDUCTIONS[kind]
            self.before.append(f"{type} {name} = {initial};")
            self.body.append(update.format(r=name, v=value))
            self.reductions.append(f"reduction({kind}: {name})")
        self.after += [f'record("{result}", {result});' for result in results]
        return name

    def record_variables(self) -> None:
        if not self.declares_variables and self.is_rectangular and not self.is_threaded:
            self.after += [f'record("{i.variable}", {i.variable});' for i in self.order]

    def directive(self, reshape: str, widths: Widths) -> str:
        dice, space = self.writer.dice, self.stencil.target.space
        is_round = dice.chance(0.4)
        along = [self.stencil.index_along(position) for position in range(len(space.axes))]
        subscripts = [i.text(i.dimension.offset) if i else dice.pick("*", ":") for i in along]
        variables = dice.shuffled(i.variable for i in along if i and not i.is_fixed)
        clauses = list(self.reductions)
        if reshape:
            items = [width(*pair) for pair in (reversed(widths) if is_round else widths)]
            clauses.insert(dice.randint(0, len(clauses)), reshape.format(", ".join(items)))
        names = f"({', '.join(variables)}) " if dice.chance(0.3) else ""
        on = f"{space.name}{listed(subscripts, is_round)}"
        return self.writer.directive(" ".join([f"loop {names}on {on}", *clauses]))

    def openmp(self, depth: int) -> str:
        dice, inner = self.writer.dice, self.order[depth + 1 :]
        words = ["#pragma omp", "parallel for", *self.reductions]
        if not inner and dice.chance(0.4):
            words[1] = dice.pick("simd", "parallel for simd")
        if inner and self.is_rectangular and dice.chance(0.4):
            words.append(f"collapse({dice.randint(2, len(inner) + 1)})")
        if inner and not self.declares_variables:
            words.append(f"private({', '.join(index.variable for index in inner)})")
        return " ".join(words).replace("reduction(-", "reduction(+")

    def loop(self, reshape: str = "", widths: Widths = ()) -> list[str]:
        """`reshape` is a clause with {} for the widths."""
        dice = self.writer.dice
        threaded = dice.pick(0, dice.randrange(len(self.order))) if self.is_threaded else None
        lines = self.body
        for depth, header in reversed(list(enumerate(self.headers))):
            if lines is self.body and len(lines) > 1 or dice.chance(0.2):
                lines = [f"{header} {{", *indented(lines), "}"]
            else:
                lines = [header, *indented(lines)]
            if depth == threaded:
                lines.insert(0, self.openmp(depth))
        lines.insert(int(threaded == 0 and dice.chance(0.5)), self.directive(reshape, widths))
        return lines

    def around(self, loops: Sequence[str]) -> list[str]:
        return block([*self.before, *loops, *self.after]) if self.before else [*loops, *self.after]


def new_nest(writer: Writer, stencil: Stencil, statement: str, *, is_dense: bool = False) -> Nest:
    order = writer.dice.shuffled(stencil.loops) if writer.dice.chance(0.3) else stencil.loops
    nest = Nest(writer, stencil, [statement], order)
    nest.choose_headers(is_dense=is_dense)
    return nest
