"""Numbers that nests read and that plain code changes between them.

A nest that runs later than it was called must still see the values of its own time.
"""

from dataclasses import dataclass, field

from programs import File
from writer import Writer


@dataclass(frozen=True)
class Input:
    text: str  # {} stands for any index
    change: str
    is_local: bool
    before: list[str] = field(default_factory=list)  # the time loop
    after: list[str] = field(default_factory=list)


def changed(writer: Writer, number: str) -> str:
    return writer.dice.pick(f"{number} += 0.375;", f"{number} = {number} * 0.5 + time;")


def variable(writer: Writer, name: str) -> Input:
    if writer.dice.chance(0.4):
        writer.define_variable(f"double {name}", "0.5")
        return Input(name, changed(writer, name), False)
    before = [f"double {name} = 0.5;"]
    if writer.dice.chance(0.6):
        return Input(name, changed(writer, name), True, before)
    read, written = writer.dice.shuffled([name, f"*{name}_at"])
    return Input(
        read, changed(writer, written), True, [*before, f"double *{name}_at UNUSED = &{name};"]
    )


def hidden_variable(writer: Writer, name: str) -> Input:
    """The nest names only a function."""
    file = writer.some_file(File.PLAIN)
    if file is not File.PLAIN and writer.dice.chance(0.5):
        writer.define_variable(f"double {name}", "0.5")
        change = changed(writer, name)
    else:
        writer.files[file].append(f"static double {name} = 0.5;")
        writer.define_public(file, f"void set_{name}(int time)", [f"{name} += time + 1;"])
        change = f"set_{name}(time);"
    writer.define_public(file, f"double get_{name}(void)", [f"return {name};"])
    return Input(f"get_{name}()", change, False)


def member(writer: Writer, name: str) -> Input:
    dice = writer.dice
    read, written = dice.pick(("gain", "gain"), ("weights[{} & 3]", "weights[time & 3]"))
    change = changed(writer, dice.pick(f"{name}.", f"{name}_at->") + written)
    variables = {
        f"struct settings {name}": "{0.5, {1, 2, 3, 4}}",
        f"struct settings *{name}_at": f"&{name}",
    }
    if dice.chance(0.5):
        before = [f"{declaration} UNUSED = {value};" for declaration, value in variables.items()]
        return Input(f"{name}_at->{read}", change, True, before)
    for declaration, value in variables.items():
        writer.define_variable(f"{declaration} UNUSED", value)
    return Input(f"{name}_at->{read}", change, False)


def table(writer: Writer, name: str) -> Input:
    dice = writer.dice
    text = dice.pick(f"{name}[{{}} & 3]", f"{name}[1]")
    change = dice.pick(
        changed(writer, f"{name}[time & 3]"),
        f"for (int k = 0; k < 4; k++) {name}[k] = k + time * 0.25;",
        f"{{ double next[4] = {{time, 2 * time, 1, 3}}; memcpy({name}, next, sizeof next); }}",
    )
    storage = dice.pick("file", "automatic", "heap")
    if storage == "file":
        writer.define_variable(f"double {name}[4]", "{1, 2, 3, 4}")
        return Input(text, change, False)
    if storage == "automatic":
        return Input(text, change, True, [f"double {name}[4] = {{1, 2, 3, 4}};"])
    before = [f"double *{name} = calloc(4, sizeof *{name});"]
    return Input(text, change, True, before, [f"free({name});"])


def random_input(writer: Writer) -> Input:
    kind = writer.dice.pick(variable, variable, hidden_variable, member, table)
    return kind(writer, writer.name("input"))
