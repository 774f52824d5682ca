"""A random stencil program for each seed, valid as XMP/C on any number of nodes and as serial C."""

from collections.abc import Sequence

import steps
import writes
from arrays import (
    COMMON_ELEMENTS,
    ELEMENTS,
    Array,
    allocation,
    declare,
    families,
    named,
    random_array,
    release,
)
from chains import Chain
from programs import Kind, Program
from sections import gmove
from spaces import random_space
from stepping import stepping_loop
from writer import Writer, indented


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
    is_stepping = writer.kind is Kind.STEPPING
    is_plain, prefers_file = dice.chance(0.9 if is_stepping else 0.7), dice.chance(0.6)
    arrays: list[Array] = []
    for _ in range(dice.pick(3, 3, 4)):
        if arrays and dice.chance((0.6 if arrays[-1].is_pointer else 0.3) + 0.25 * is_stepping):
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
    if dice.chance(0.15):
        lines += writes.write_in_task(writes.random_point(writer, target))
    if not dice.chance(0.25):
        return lines
    name = steps.function(writer, writer.some_file(), [target, *sources], lines)
    return [steps.call(name, [target, *sources])]


def time_loop(writer: Writer, arrays: Sequence[Array]) -> list[str]:
    dice = writer.dice
    if writer.kind is Kind.STEPPING:
        return stepping_loop(writer, arrays)
    if writer.has_chains:
        chain = Chain(writer, arrays, constant=arrays[-1] if dice.chance(0.5) else None)
        body = chain.time_step()
        before, turns = chain.before_loop, dice.pick(*[3, 4] * 20, 40)
    else:
        body = [line for _ in range(dice.randint(2, 3)) for line in random_step(writer, arrays)]
        body += steps.rotation(writer, arrays)
        before, turns = [], dice.pick(*[2, 3] * 20, 60)
    # The long runs take the tuner through its candidates.
    return [*before, f"for (int time = 0; time < {turns}; time++) {{", *indented(body), "}"]


def generate(seed: int, kind: Kind, attempt: int = 0) -> Program:
    """Each attempt gives another program under the same names."""
    writer = Writer(seed, kind, attempt)
    arrays = arrays_for_chains(writer) if writer.has_chains else random_arrays(writer)
    body: list[str] = []
    for space in {array.space.name: array.space for array in arrays}.values():
        (writer.header if space.at_file_scope else body).extend(space.directives)
        body += space.fix
    body += [line for family in families(arrays) for line in declare(writer, family)]
    body += [line for array in arrays for line in allocation(array)]
    body += [line for family in families(arrays) for line in steps.initialization(writer, family)]
    body += time_loop(writer, arrays)
    body += [line for family in families(arrays) for line in steps.digest(writer, family)]
    return writer.program(body + [line for array in arrays for line in release(array)])
