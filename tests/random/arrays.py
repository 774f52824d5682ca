"""Random aligned arrays: element types, alignments, shadows and kinds of storage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from programs import Kind, Slip
from spaces import Axis, Space
from writer import Writer, listed, plus, square, width


@dataclass(frozen=True)
class Element:
    """All arithmetic is done in double. The patterns lead there and back, and cannot overflow."""

    type: str
    store: str
    parts: tuple[str, ...] = ("{}",)

    @property
    def is_real(self) -> bool:
        return len(self.parts) == 1

    def load(self, element: str) -> str:
        text = " - ".join(part.format(element) for part in self.parts)
        return text if self.is_real else f"({text}) / 4"


INTEGER = "(long)(({0}) * 37) % 101"
ELEMENTS = (
    *[Element("double", "{}")] * 4,
    *[Element("float", "{}")] * 2,
    Element("long double", "{}"),
    *[Element(name, INTEGER) for name in ("int", "long", "short", "unsigned char")],
    Element("double complex", "({}) * (1 - 0.5 * I)", ("creal({})", "cimag({})")),
    Element("float complex", "({}) * (0.5 + I)", ("crealf({})", "cimagf({})")),
    Element("struct padded", "(struct padded){{{0}, " + INTEGER + "}}", ("{}.value", "{}.tag")),
    Element(
        "struct odd", "(struct odd){{{{1, 2, " + INTEGER + "}}}}", ("{}.bytes[2]", "{}.bytes[0]")
    ),
)
COMMON_ELEMENTS = [element for element in ELEMENTS if element.type in ("double", "int", "long")]
MEMBERS = ("member pointer", "file member", "file member pointer")
OF_CONSTANT_SIZE = ("static", "file pointer", *MEMBERS)


@dataclass(frozen=True)
class Dimension:
    extent: int
    extent_text: str
    position: int | None = None  # among the template's axes; None if collapsed
    axis: Axis | None = None
    offset: int = 0
    below: int = 0
    above: int = 0
    has_full_shadow: bool = False

    @property
    def is_distributed(self) -> bool:
        return self.axis is not None and self.axis.format != "*"

    @property
    def covers_axis(self) -> bool:
        return self.axis is not None and self.extent == self.axis.size


@dataclass(frozen=True)
class Holder:
    """A structure with aligned members: a variable of the file, or a local behind a pointer."""

    tag: str
    variable: str
    is_pointer: bool

    @property
    def itself(self) -> str:
        """A directive takes no `->`, so it names the structure, or a function's copy of it."""
        return f"held_{self.variable}" if self.is_pointer else self.variable


@dataclass(frozen=True)
class Array:
    name: str
    element: Element
    space: Space
    dimensions: list[Dimension]
    storage: str  # "file", "file pointer", "automatic", "static", "pointer" or one of MEMBERS
    macro: str | None  # stands for an element
    declares_shadow: bool = True  # if not, its widths only limit what the program reads
    holder: Holder | None = None
    has_levels: bool = False  # its first dimension holds time levels
    level: str | None = None  # this is one such level, and has the other dimensions

    @property
    def reference(self) -> str:
        if self.holder is None:
            return self.name
        return f"{self.holder.variable}{'->' if self.holder.is_pointer else '.'}{self.name}"

    @property
    def in_directive(self) -> str:
        return f"{self.holder.itself}.{self.name}" if self.holder else self.name

    @property
    def is_pointer(self) -> bool:
        return "pointer" in self.storage

    @property
    def has_shadow(self) -> bool:
        return any(d.below or d.above or d.has_full_shadow for d in self.dimensions)

    @property
    def has_full_shadow(self) -> bool:
        return any(d.has_full_shadow for d in self.dimensions)

    def at(self, subscripts: Sequence[str]) -> str:
        if self.macro:
            return f"{self.macro}({', '.join(filter(None, [self.level, *subscripts]))})"
        return self.row(subscripts)

    def row(self, subscripts: Sequence[str]) -> str:
        return self.reference + square(filter(None, [self.level, *subscripts]))

    def declarator(self, *, as_pointer: bool, qualifier: str = "") -> str:
        first, *others = (d.extent_text for d in self.dimensions)
        name = f"(*{qualifier}{self.name})" if as_pointer else f"{self.name}[{qualifier}{first}]"
        return f"{self.element.type} {name}{square(others)}"


def parameter(array: Array, qualifier: str = "") -> str:
    first = array.dimensions[0]
    # The extent of a pointer comes from the template.
    as_pointer = array.is_pointer and first.covers_axis and first.offset == 0
    return array.declarator(as_pointer=as_pointer, qualifier=qualifier)


def random_array(
    writer: Writer, space: Space, element: Element, is_plain: bool, prefers_file: bool = False
) -> Array:
    """A plain array fills its template and keeps the order of its axes."""
    dice = writer.dice
    kinds = ["pointer"] if space.fix else ["pointer", "automatic", "automatic", "static"]
    if space.at_file_scope:
        kinds += ["file pointer"] if space.fix else ["file pointer", "file", "file", "file"]
        if dice.chance(0.15):
            kinds = [kind for kind in MEMBERS if "pointer" in kind or not space.fix]
    if prefers_file and space.at_file_scope:
        kinds = [kind for kind in kinds if "file" in kind]
    if writer.shares_extents:
        kinds = [kind for kind in kinds if kind not in OF_CONSTANT_SIZE] or ["pointer"]
    storage = dice.choice(kinds)
    may_vary = storage not in OF_CONSTANT_SIZE and writer.kind is not Kind.INFERRED

    positions: list[int | None] = list(range(len(space.axes)))
    if not is_plain:
        if len(positions) > 1 and dice.chance(0.25):
            positions.remove(dice.choice(positions))
        if len(positions) < 4 and dice.chance(0.3):
            positions.insert(dice.randint(0, len(positions)), None)
        if dice.chance(0.4):
            dice.shuffle(positions)
    dimensions = []
    for position in positions:
        axis = None if position is None else space.axes[position]
        if axis is None:
            extent, offset = dice.randint(1, 5), 0
        else:
            extent = axis.size - (0 if is_plain else dice.pick(0, 0, 1, 2))
            offset = axis.lower + dice.randint(0, axis.size - extent)
        if axis and writer.shares_extents:
            text = writer.shared_extent(axis.size, axis.size - extent)
        else:
            text = writer.constant(extent, may_vary=may_vary)
        dimensions.append(with_shadow(writer, Dimension(extent, text, position, axis, offset)))
    declares_shadow = writer.kind is not Kind.INFERRED or writer.has_other_file or dice.chance(0.08)
    if not declares_shadow:
        dimensions = [replace(dimension, has_full_shadow=False) for dimension in dimensions]
    array = Array("", element, space, dimensions, storage, None, declares_shadow)
    if storage in MEMBERS:
        holder = Holder(writer.name("fields"), writer.name("s"), "file" not in storage)
        array = replace(array, holder=holder)
    if writer.kind is Kind.STEPPING and is_plain and dice.chance(0.25):
        levels = dice.pick(2, 3, 3)
        dimensions = [Dimension(levels, str(levels)), *dimensions]
        array = replace(array, dimensions=dimensions, has_levels=True)
    return named(writer, array)


def with_shadow(writer: Writer, dimension: Dimension) -> Dimension:
    dice = writer.dice
    is_cyclic = dimension.axis is not None and dimension.axis.format == "cyclic"
    if dimension.is_distributed and dice.chance(0.3 if is_cyclic else 0.08):
        return replace(dimension, has_full_shadow=True)
    if is_cyclic or dice.chance(0.1 if dimension.is_distributed else 0.6):
        return dimension
    below = dice.pick(0, 1, 1, 2, 2, 3)
    return replace(dimension, below=below, above=dice.pick(below, dice.randint(0, 3)))


def named(writer: Writer, array: Array) -> Array:
    """The same array under a new name."""
    array = replace(array, name=writer.name("a"), macro=None)
    if not writer.dice.chance(0.2):
        return array
    macro, parameters = array.name.upper(), "wxyz"[: len(array.dimensions)]
    element = f"(({array.reference}){square(parameters)})"
    writer.header.append(f"#define {macro}({', '.join(parameters)}) {element}")
    return replace(array, macro=macro)


def families(arrays: Sequence[Array]) -> list[list[Array]]:
    """Groups of arrays that differ only in name."""
    groups: dict[int, list[Array]] = {}
    for array in arrays:
        groups.setdefault(id(array.dimensions), []).append(array)
    return list(groups.values())


def shadow_text(writer: Writer, array: Array) -> str:
    def spelt(dimensions: Sequence[Dimension]) -> str:
        return square("*" if d.has_full_shadow else width(d.below, d.above) for d in dimensions)

    narrower = (
        (Slip.NARROWED_SHADOW, spelt([less if d is old else d for d in array.dimensions]))
        for old in array.dimensions
        for less in (replace(old, below=old.below - 1), replace(old, above=old.above - 1))
        if old.is_distributed and min(less.below, less.above) >= 0
    )
    return writer.fallible(spelt(array.dimensions), narrower, array.name)


def mapping_directives(writer: Writer, array: Array) -> list[str]:
    dice = writer.dice
    sources, targets = [], ["*"] * len(array.space.axes)
    for dummy, dimension in zip("ijkl", array.dimensions, strict=False):
        sources.append("*" if dimension.position is None else dummy)
        if dimension.position is not None:
            targets[dimension.position] = plus(dummy, dimension.offset)
            if dimension.offset > 0:
                # No distance can be inferred between a variable here and a literal in a loop.
                offset = writer.constant(
                    dimension.offset, may_vary=writer.kind is not Kind.INFERRED
                )
                targets[dimension.position] = f"{dummy} + {offset}"
    mapped = [d for d in array.dimensions if d.position is not None]
    positions = [d.position or 0 for d in mapped]
    if all(d.covers_axis for d in mapped) and positions == sorted(positions) and dice.chance(0.2):
        sources, targets = ([s if s == "*" else ":" for s in side] for side in (sources, targets))

    alignment = f"{square(sources)} with {array.space.name}{listed(targets, dice.chance(0.4))}"
    name = f"{array.holder.tag}.{array.name}" if array.holder else array.name
    # No shadow is inferred for an array that another file sees, not even one of no width.
    is_needed = array.has_shadow or writer.kind is Kind.INFERRED and writer.has_other_file
    if not (is_needed and array.declares_shadow):
        return [writer.directive(f"align {name}{alignment}")]
    shadow = shadow_text(writer, array)
    if dice.chance(0.2):
        return [writer.directive(f"align {alignment}, shadow {shadow} :: {name}")]
    return [
        writer.directive(f"align {name}{alignment}"),
        writer.directive(f"shadow {name}{shadow}"),
    ]


def declare(writer: Writer, family: Sequence[Array]) -> list[str]:
    """Returns what must stand in the function."""
    holder, storage = family[0].holder, family[0].storage
    declarators = [array.declarator(as_pointer=array.is_pointer) for array in family]
    directives = [line for array in family for line in mapping_directives(writer, array)]
    if holder:
        members = " ".join(f"{declarator};" for declarator in declarators)
        writer.header += [f"struct {holder.tag} {{ int spare; {members} }};", *directives]
        if holder.is_pointer:
            return [f"struct {holder.tag} {holder.itself}, *{holder.variable} = &{holder.itself};"]
        writer.define_variable(f"struct {holder.tag} {holder.variable}")
    elif "file" in storage:
        for declarator in declarators:
            writer.define_variable(declarator)
        writer.header += directives
    else:
        return [*("static " * (storage == "static") + f"{d};" for d in declarators), *directives]
    return []


def allocation(array: Array) -> list[str]:
    extents = ", ".join(dimension.extent_text for dimension in array.dimensions)
    return [f"{array.reference} = ALLOCATE({array.reference}, {extents});"] * array.is_pointer


def release(array: Array) -> list[str]:
    # A nest that calls another file exchanges every external array that is not null.
    return [f"free({array.reference}); {array.reference} = NULL;"] * array.is_pointer
