"""A random stencil program for each seed, valid as XMP/C on any number of nodes and as serial C."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import steps
from arrays import COMMON_ELEMENTS, ELEMENTS, Array, declaration, named, random_array
from chains import Chain
from sections import gmove
from spaces import random_space
from writer import Dice, Halos, Writer, block, indented


@dataclass(frozen=True)
class Program:
    seed: int
    lines: list[str]
    weaker_reflects: dict[str, list[str]]

    def spoilt(self) -> "Program | None":
        """The same with one reflect removed or narrowed, if it has one that is not periodic."""
        if not self.weaker_reflects:
            return None
        dice = Dice(self.seed)
        label = dice.choice(list(self.weaker_reflects))
        new = f"{dice.choice(self.weaker_reflects[label])} /* spoilt */"
        return replace(self, lines=[new if line.endswith(label) else line for line in self.lines])


def source_file(programs: Sequence[Program]) -> str:
    """Messages name each program as the file seedN.c."""
    lines = ['#include "harness.h"']
    for program in programs:
        lines += ["", f'#line 1 "seed{program.seed}.c"', *program.lines]
    # Were their addresses taken, any call of the harness might run them and read their halos.
    calls = [f"if (begin_program({p.seed})) program_{p.seed}();" for p in programs]
    body = block(["open_results(argc, argv);", *calls, "return close_results();"])
    return "\n".join([*lines, "", "int main(int argc, char **argv)", *body, ""])


def random_arrays(writer: Writer) -> list[Array]:
    """Two or three on one template, and sometimes one more on another."""
    dice = writer.dice
    space, usual, is_plain = random_space(writer), dice.choice(ELEMENTS), dice.chance(0.35)
    arrays = [random_array(writer, space, usual, is_plain)]
    for _ in range(dice.pick(1, 1, 2)):
        if dice.chance(0.6 if arrays[-1].is_pointer else 0.2):
            arrays.append(named(writer, arrays[-1]))
        else:
            element = dice.pick(usual, dice.choice(ELEMENTS))
            arrays.append(random_array(writer, space, element, is_plain))
    if dice.chance(0.25):
        arrays.append(random_array(writer, random_space(writer), usual, False))
    return arrays


def arrays_for_chains(writer: Writer) -> list[Array]:
    """Three or four on one template."""
    dice, space = writer.dice, random_space(writer)
    is_plain, prefers_file = dice.chance(0.7), dice.chance(0.6)
    arrays: list[Array] = []
    for _ in range(dice.pick(3, 3, 4)):
        if arrays and dice.chance(0.6 if arrays[-1].is_pointer else 0.3):
            arrays.append(named(writer, arrays[-1]))
        else:
            element = dice.choice(dice.pick(ELEMENTS, COMMON_ELEMENTS, COMMON_ELEMENTS))
            arrays.append(random_array(writer, space, element, is_plain, prefers_file))
    return arrays


def random_step(writer: Writer, arrays: Sequence[Array]) -> list[str]:
    dice = writer.dice
    target = dice.choice(arrays)
    others = dice.shuffled(a for a in arrays if a.space is target.space and a is not target)
    sources = others[: dice.randint(1, 2)]
    kind = dice.pick(*["stencil"] * 5, "deep", "deep", "section", "section", "recurrence", "gmove")
    if kind == "gmove" or not sources:
        source = dice.choice([array for array in arrays if array.element == target.element])
        lines, sources = gmove(writer, target, source), [source] * (source is not target)
    elif kind == "recurrence":
        lines, sources = steps.recurrence(writer, target), []
    elif kind == "deep":
        lines = steps.deep_halo_step(writer, target, sources)
    elif kind == "section" and target.element.is_real:
        lines = steps.section_step(writer, target, sources + [target] * dice.chance(0.4))
    else:
        lines = steps.stencil_step(writer, target, sources)
    if not dice.chance(0.25):
        return lines
    name = steps.function(writer, [target, *sources], lines)
    return [f"{name}({', '.join(array.name for array in [target, *sources])});"]


def swaps(arrays: Sequence[Array]) -> list[str]:
    pairs = zip(arrays, arrays[1:], strict=False)
    return [steps.swap(a, b) for a, b in pairs if a.is_pointer and a.dimensions is b.dimensions]


def time_loop(writer: Writer, arrays: Sequence[Array]) -> list[str]:
    dice = writer.dice
    if writer.has_chains:
        chain = Chain(writer, arrays, constant=arrays[-1] if dice.chance(0.5) else None)
        body = chain.time_step() + swaps([a for a in arrays if a is not chain.constant])
        before, turns = chain.before_loop, dice.pick(*[3, 4] * 20, 40)
    else:
        body = [line for _ in range(dice.randint(2, 3)) for line in random_step(writer, arrays)]
        body += swaps(arrays)
        before, turns = [], dice.pick(*[2, 3] * 8, 60)
    # The long runs take the tuner through its candidates.
    return [*before, f"for (int time = 0; time < {turns}; time++) {{", *indented(body), "}"]


def generate(seed: int, halos: Halos) -> Program:
    writer = Writer(seed, halos)
    arrays = arrays_for_chains(writer) if writer.has_chains else random_arrays(writer)
    body: list[str] = []
    for space in {array.space.name: array.space for array in arrays}.values():
        (writer.file_scope if space.at_file_scope else body).extend(space.directives)
        body += space.fix
    for array in arrays:
        lines = declaration(writer, array)
        (writer.file_scope if "file" in array.storage else body).extend(lines)
    pointers = [array for array in arrays if array.is_pointer]
    for array in pointers:
        extents = ", ".join(dimension.extent_text for dimension in array.dimensions)
        body.append(f"{array.name} = ALLOCATE({array.name}, {extents});")
    for array in arrays:
        body += steps.initialization(writer, array)
    body += time_loop(writer, arrays)
    for array in arrays:
        body += steps.digest(writer, array)
    body += [f"free({array.name});" for array in pointers]
    lines = [*writer.file_scope, f"static void program_{seed}(void)", *block(writer.top + body)]
    return Program(seed, lines, writer.weaker_reflects)
