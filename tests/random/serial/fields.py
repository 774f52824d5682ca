"""Grids, and the fields on them: every kind of storage, and every way to index it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from arrays import ELEMENTS, Element
from writer import Writer, square

SIZES = {1: (5, 40), 2: (5, 15), 3: (5, 7)}  # by rank; some have no more rows than there are ranks
TYPES = ("double", "float", "int", "unsigned char")


@dataclass(frozen=True)
class Grid:
    sizes: tuple[int, ...]
    extents: tuple[str, ...]
    is_constant: bool
    are_local: bool  # the extents, so that a function must be given them

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def cells(self) -> str:
        return " * ".join(self.extents)


class Layout(Enum):
    NESTED = "a[i][j]"
    TABLE = "a[i][j], through a table of rows"
    ROWS = "a[i * m + j]"
    COLUMNS = "a[i + n * j]"


@dataclass(frozen=True)
class Field:
    base: str
    element: Element
    grid: Grid
    layout: Layout
    indexer: str | None = None  # a macro or function that makes the flat index
    record: str | None = None  # the field is the member `value` of such structures
    is_contiguous: bool = True

    @property
    def cell_type(self) -> str:
        return self.record or self.element.type

    @property
    def is_flat(self) -> bool:
        return self.layout in (Layout.ROWS, Layout.COLUMNS)

    @property
    def is_memory(self) -> bool:
        """Whether `start` leads to all its values, and to nothing else."""
        return self.is_contiguous and not self.record

    @property
    def start(self) -> str:
        return f"({self.element.type} *){self.base}{'[0]' * (self.layout is Layout.TABLE)}"

    @property
    def bytes(self) -> str:
        return f"sizeof({self.cell_type}) * {self.grid.cells}"

    @property
    def stride(self) -> str:
        """From a cell to the next along the second fastest axis, if there is one."""
        fastest = 0 if self.layout is Layout.COLUMNS else -1
        return self.grid.extents[fastest] if self.grid.rank > 1 else "1"

    def named(self, base: str) -> "Field":
        return replace(self, base=base)

    def offset(self, subscripts: Sequence[str]) -> str:
        pairs = list(zip(subscripts, self.grid.extents, strict=True))
        if self.indexer:
            return f"{self.indexer}({', '.join([*subscripts, *self.grid.extents])})"
        text = ""
        for subscript, extent in reversed(pairs) if self.layout is Layout.COLUMNS else pairs:
            text = f"({text}) * {extent} + ({subscript})" if text else subscript
        return text

    def cell(self, subscripts: Sequence[str]) -> str:
        """By as many subscripts as the C object takes."""
        return self.base + square(subscripts) + ".value" * bool(self.record)

    def at(self, subscripts: Sequence[str]) -> str:
        return self.cell([self.offset(subscripts)] if self.is_flat else subscripts)

    def pointer(self, name: str, qualifier: str = "") -> str:
        """Declares a variable that can stand for `base`."""
        if self.layout is Layout.NESTED and self.grid.rank > 1:
            return f"{self.cell_type} (*{qualifier}{name}){square(self.grid.extents[1:])}"
        return f"{self.cell_type} {'*' * (self.layout is Layout.TABLE)}*{qualifier}{name}"

    def is_like(self, other: "Field") -> bool:
        return other.named(self.base) == self


@dataclass
class Storage:
    """The lines that make a program's fields, and those that end them."""

    writer: Writer
    making: list[str] = field(default_factory=list)
    ending: list[str] = field(default_factory=list)
    swappable: list[list[Field]] = field(default_factory=list)

    def grid(self, sizes: Sequence[int], form: str) -> Grid:
        writer, names = self.writer, [self.writer.name("n") for _ in sizes]
        for name, size in zip(names, sizes, strict=True):
            if form == "macro":
                writer.header.append(f"#define {name} {size}")
            elif form == "global":
                writer.define_variable(f"int {name}")
                self.making.append(f"{name} = {size};")
            else:
                self.making.append(f'int {name} = atoi("{size}");')
        return Grid(tuple(sizes), tuple(names), form == "macro", form == "local")

    def grids(self) -> tuple[Grid, Grid | None]:
        """The second, if any, is half as fine."""
        dice = self.writer.dice
        rank, form = dice.pick(1, 2, 2, 2, 2, 3), dice.pick("macro", "macro", "global", "local")
        sizes = [dice.randint(*SIZES[rank]) for _ in range(rank)]
        if dice.chance(0.2):
            sizes = sizes[:1] * rank
        fine = self.grid(sizes, form)
        return fine, self.grid([(n + 1) // 2 for n in sizes], form) if dice.chance(0.4) else None

    def family(self, grid: Grid, count: int) -> list[Field]:
        """Fields that are stored alike."""
        writer, dice = self.writer, self.writer.dice
        element = dice.choice([element for element in ELEMENTS if element.type in TYPES])
        layouts = [Layout.NESTED, Layout.NESTED, Layout.ROWS, Layout.ROWS, Layout.COLUMNS]
        model = Field("", element, grid, dice.choice(layouts + [Layout.TABLE] * (grid.rank == 2)))
        if model.is_flat and dice.chance(0.5):
            model = replace(model, indexer=self.indexer(model))
        if dice.chance(0.1):
            model = replace(model, record=f"struct {writer.name('cell')}")
            writer.header.append(f"{model.record} {{ short tag; {element.type} value; }};")
        if model.layout is Layout.TABLE:
            return self.tables(replace(model, is_contiguous=dice.chance(0.5)), count)
        kinds = [self.arrays, self.allocated, self.allocated, self.workspace, self.levels]
        return dice.choice(kinds)(model, count)

    def indexer(self, model: Field) -> str:
        writer, rank = self.writer, model.grid.rank
        name, subscripts, extents = writer.name("at"), "xyz"[:rank], ("nx", "ny", "nz")[:rank]
        abstract = replace(
            model, grid=replace(model.grid, extents=tuple(f"({n})" for n in extents))
        )
        offset = abstract.offset([f"({x})" for x in subscripts])
        if writer.dice.chance(0.5):
            writer.header.append(f"#define {name}({', '.join([*subscripts, *extents])}) ({offset})")
        else:
            parameters = ", ".join(
                f"long {p} __attribute__((unused))" for p in [*subscripts, *extents]
            )
            heading = f"__attribute__((unused)) static inline long {name}({parameters})"
            writer.header.append(f"{heading} {{ return {offset}; }}")
        return name

    def declared(self, declarators: dict[str, str], may_be_static: bool) -> list[str]:
        """Puts variables, given by name, into some scope or structure. Returns how to name them."""
        writer, holder = self.writer, self.writer.name("s")
        place = writer.dice.pick("local", "file", "member", "static") if may_be_static else "local"
        if place == "member":
            members = " ".join(f"{declarator};" for declarator in declarators.values())
            writer.header.append(f"struct {holder} {{ int spare; {members} }};")
            if writer.dice.chance(0.5):
                writer.define_variable(f"struct {holder} {holder}")
                return [f"{holder}.{name}" for name in declarators]
            self.making.append(f"struct {holder} *{holder} = malloc(sizeof *{holder});")
            self.ending.append(f"free({holder});")
            return [f"{holder}->{name}" for name in declarators]
        for declarator in declarators.values():
            if place == "file":
                writer.define_variable(declarator)
            else:
                self.making.append("static " * (place == "static") + f"{declarator};")
        return list(declarators)

    def shape(self, model: Field) -> str:
        return square([model.grid.cells] if model.is_flat else model.grid.extents)

    def arrays(self, model: Field, count: int) -> list[Field]:
        names = [self.writer.name("a") for _ in range(count)]
        declarators = {name: f"{model.cell_type} {name}{self.shape(model)}" for name in names}
        return [replace(model, base=b) for b in self.declared(declarators, model.grid.is_constant)]

    def levels(self, model: Field, count: int) -> list[Field]:
        name = self.writer.name("a")
        if self.writer.dice.chance(0.5):
            declarator = f"{model.cell_type} {name}[{count}]{self.shape(model)}"
            (base,) = self.declared({name: declarator}, model.grid.is_constant)
        else:
            self.making.append(f"{model.pointer(f'{name}[{count}]')};")
            base = name
            for level in range(count):
                self.allocate(f"{name}[{level}]", model.bytes)
        rotates = self.writer.dice.chance(0.7)
        planes = (f"(time + {n}) % {count}" if rotates else str(n) for n in range(count))
        return [replace(model, base=f"{base}[{plane}]") for plane in planes]

    def pointers(self, model: Field, count: int) -> list[Field]:
        names = [self.writer.name("a") for _ in range(count)]
        is_fixed_type = model.grid.is_constant or model.layout is not Layout.NESTED
        bases = self.declared({name: model.pointer(name) for name in names}, is_fixed_type)
        self.swappable.append([replace(model, base=base) for base in bases])
        return self.swappable[-1]

    def allocate(self, pointer: str, size: str) -> None:
        self.making.append(
            self.writer.dice.pick(
                *[f"{pointer} = malloc({size});", f"{pointer} = calloc(1, {size});"] * 3,
                f"{pointer} = realloc(malloc(8), {size});",
                f"{pointer} = aligned_alloc(64, ({size} + 63) / 64 * 64);",
                f"{{ void *p; if (posix_memalign(&p, 32, {size})) abort(); {pointer} = p; }}",
            )
        )
        self.ending.insert(0, f"free({pointer});")

    def allocated(self, model: Field, count: int) -> list[Field]:
        fields = self.pointers(model, count)
        for each in fields:
            self.allocate(each.base, model.bytes)
        return fields

    def workspace(self, model: Field, count: int) -> list[Field]:
        name, gap = self.writer.name("work"), self.writer.dice.pick(0, 0, 3)
        self.making.append(f"{model.cell_type} *{name};")
        self.allocate(name, f"{count} * ({model.bytes} + {gap} * sizeof *{name})")
        fields = self.pointers(model, count)
        for number, each in enumerate(fields):
            start = f"{name} + {number} * ({model.grid.cells} + {gap})"
            self.making.append(f"{each.base} = (void *)({start});")
        return fields

    def tables(self, model: Field, count: int) -> list[Field]:
        fields, (rows, columns) = self.pointers(model, count), model.grid.extents
        for base in (each.base for each in fields):
            self.allocate(base, f"{rows} * sizeof *{base}")
            each_row = f"for (int i = 0; i < {rows}; i++)"
            if model.is_contiguous:
                self.allocate(f"{base}[0]", model.bytes)
                self.making.append(f"{each_row} {base}[i] = {base}[0] + i * {columns};")
            else:
                self.making.append(f"{each_row} {base}[i] = malloc({columns} * sizeof **{base});")
                self.ending.insert(0, f"{each_row} free({base}[i]);")
        return fields

    def table(self, grid: Grid, axis: int, entry: str) -> str:
        """Of indices along an axis. The pattern has {i} for the index and {n} for the extent."""
        name, extent = self.writer.name("table"), grid.extents[axis]
        self.writer.define_variable(f"int *{name}")
        self.allocate(name, f"{extent} * sizeof(int)")
        value = entry.format(i="i", n=extent)
        self.making.append(f"for (int i = 0; i < {extent}; i++) {name}[i] = {value};")
        return name
