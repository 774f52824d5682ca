"""Random node arrays, templates and distributions that are valid on any number of nodes."""

from dataclasses import dataclass

from writer import Writer, listed

LARGEST_SIZE = {1: 40, 2: 17, 3: 10, 4: 7}  # of an axis, by the template's rank
FORMATS = ("block", "block", "block", "block(n)", "gblock", "gblock", "cyclic", "*")
# A chain needs room for several tiles, and a cyclic axis would end it.
SIZES_FOR_CHAINS = {1: (12, 48), 2: (8, 22), 3: (7, 11)}
FORMATS_FOR_CHAINS = (*["block"] * 12, *["*"] * 4, "gblock", *FORMATS)


@dataclass(frozen=True)
class Axis:
    lower: int
    size: int
    format: str

    @property
    def is_blocked(self) -> bool:
        return "block" in self.format


@dataclass(frozen=True)
class Space:
    """A template with its node array."""

    name: str
    axes: list[Axis]
    at_file_scope: bool
    directives: list[str]
    fix: list[str]  # the template_fix, if the template is deferred


def random_space(writer: Writer) -> Space:
    dice = writer.dice
    if writer.has_chains:
        rank = dice.pick(1, 1, 2, 2, 2, 2, 2, 3)
        sizes, choices = SIZES_FOR_CHAINS[rank], list(FORMATS_FOR_CHAINS)
    else:
        rank = dice.pick(1, 1, 2, 2, 2, 3, 3, 4)
        sizes, choices = (3, LARGEST_SIZE[rank]), list(FORMATS)
    formats = [dice.choice(choices) for _ in range(rank)]
    if set(formats) == {"*"}:
        formats[dice.randrange(rank)] = "block"
    axes = [Axis(dice.pick(0, 0, 0, 1, -4, 3), dice.randint(*sizes), format) for format in formats]
    nodes, name = writer.name("p"), writer.name("t")
    grid_rank = rank - formats.count("*")
    salt = dice.randrange(1000)
    extents = [f"grid({salt}, {grid_rank}, {dimension})" for dimension in range(grid_rank)]
    if grid_rank == 1 or not {"block(n)", "gblock"} & set(formats) and dice.chance(0.5):
        grid = ["*"] * grid_rank
    else:
        grid = [dice.pick("*", extents[0]), *extents[1:]]
    parts = iter(extents)
    maps = [
        "*" if axis.format == "*" else format_text(writer, axis, position, next(parts))
        for position, axis in enumerate(axes)
    ]

    is_round = dice.chance(0.4)
    shape = listed([bounds_text(writer, axis, is_round) for axis in axes], is_round)
    at_file_scope, fix = dice.chance(0.85 if writer.has_chains else 0.6), []
    if at_file_scope and dice.chance(0.25):
        has_maps = "gblock" in formats
        fix = [f"template_fix {listed(maps, dice.chance(0.4)) if has_maps else ''} {name}{shape}"]
        shape = listed([":"] * rank, is_round)
        maps = ["gblock(*)" if text.startswith("gblock") else text for text in maps]
    onto = f"{listed(maps, dice.chance(0.4))} onto {nodes}"
    directives = [f"nodes {nodes}{listed(grid, dice.chance(0.4))}"]
    if dice.chance(0.2):
        directives.append(f"template, distribute {onto} :: {name}{shape}")
    else:
        directives += [f"template {name}{shape}", f"distribute {name}{onto}"]
    return Space(
        name,
        axes,
        at_file_scope,
        [writer.directive(text) for text in directives],
        [writer.directive(text) for text in fix],
    )


def bounds_text(writer: Writer, axis: Axis, is_round: bool) -> str:
    if axis.lower == int(is_round):
        return writer.constant(axis.size)
    return f"{axis.lower}:{writer.constant(axis.lower + axis.size - 1 if is_round else axis.size)}"


def format_text(writer: Writer, axis: Axis, position: int, parts: str) -> str:
    dice = writer.dice
    if axis.format == "block(n)":
        return f"block({axis.size - 1} / {parts} + {dice.randint(1, 3)})"
    if axis.format == "gblock":
        return f"gblock(split({dice.randrange(1000)}, {position}, {axis.size}, {parts}))"
    if axis.format == "cyclic" and dice.chance(0.6):
        return f"cyclic({writer.constant(dice.randint(1, 4))})"
    return dice.pick(axis.format, axis.format, axis.format.upper())
