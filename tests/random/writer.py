"""The random choices and the text of one program."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from programs import File, Kind, Mistake, Program, Slip

T = TypeVar("T")


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, *choices: T) -> T:
        return self.choice(choices)

    def shuffled(self, items: Iterable[T]) -> list[T]:
        result = list(items)
        self.shuffle(result)
        return result


class Writer:
    """Many programs share a file, so every name at file scope ends in the seed."""

    def __init__(self, seed: int, kind: Kind, attempt: int = 0) -> None:
        self.seed = seed
        self.kind = kind
        self.dice = Dice(seed + (attempt << 32))
        self.header: list[str] = []
        self.files: dict[File, list[str]] = {file: [] for file in File}
        self.file = File.MAIN  # the one being written
        self.has_other_file = self.dice.chance(0.3)
        self.mistakes: list[Mistake] = []
        self.names = 0
        self.has_chains = kind is not Kind.WRITTEN
        # Such a program declares its variables in `top`, which opens the current function.
        self.is_c89 = self.has_chains and self.dice.chance(0.35)
        self.top: list[str] = []
        # Inference needs to see that a loop's bound and an array's extent are the same variable.
        self.shares_extents = kind is Kind.INFERRED and self.dice.chance(0.3)
        self.extents: dict[int, str] = {}

    @property
    def file_scope(self) -> list[str]:
        return self.files[self.file]

    def program(self, body: Sequence[str], result: str = "void") -> Program:
        self.define(File.MAIN, f"{result} program_{self.seed}(void)", [*self.top, *body])
        files = {file: text_of(lines) for file, lines in self.files.items()}
        return Program(self.seed, text_of(self.header), files, self.mistakes)

    def some_file(self, *more: File) -> File:
        """For a new function."""
        return self.dice.pick(self.file, *[File.OTHER] * (2 * self.has_other_file), *more)

    @contextmanager
    def inside(self, file: File) -> Iterator[list[str]]:
        """While the body of a function is written. Gives the declarations that must open it."""
        outer = self.file, self.top
        self.file, self.top = file, []
        yield self.top
        self.file, self.top = outer

    def define(self, file: File, heading: str, body: Sequence[str]) -> None:
        """A function that the current file can call."""
        if file is self.file:
            self.files[file] += [f"static {heading}", *block(body)]
        else:
            self.define_public(file, heading, body)

    def define_public(self, file: File, heading: str, body: Sequence[str]) -> None:
        self.header.append(f"{heading};")
        self.files[file] += [heading, *block(body)]

    def define_variable(self, declaration: str, value: str = "") -> None:
        """One that both of xmpcc's files can name."""
        definition = f"{declaration} = {value};" if value else f"{declaration};"
        if self.has_other_file:
            self.header.append(f"extern {declaration};")
            self.files[File.MAIN].append(definition)
        else:
            self.header.append(f"static {definition}")

    def fallible(self, right: str, wrong: Iterable[tuple[Slip, str]], key: str = "") -> str:
        """Labels text that a mistake may replace. All with one text and key are replaced as one."""
        labelled = f"{right}`{key or len(self.mistakes)}`"
        self.mistakes += [Mistake(slip, labelled, text) for slip, text in wrong]
        return labelled

    def shared_extent(self, size: int, less: int) -> str:
        if size not in self.extents:
            self.extents[size] = self.name("N")
            self.header.append(f"EXTENT({self.extents[size]}, {size});")
        return f"({self.extents[size]} - {less})" if less else self.extents[size]

    def declare_at_top(self, declaration: str) -> None:
        if declaration not in self.top:
            self.top.append(declaration)

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}_{self.seed}"

    def directive(self, text: str) -> str:
        return f"XMP({text})" if self.dice.chance(0.1) else f"#pragma xmp {text}"

    def constant(self, value: int, *, may_vary: bool = True) -> str:
        """A literal, a macro, or a variable that the translator cannot see through."""
        form = self.dice.pick("literal", "macro", "variable" if may_vary else "literal")
        if form == "literal":
            return str(value)
        name = self.name("N")
        if form == "macro":
            self.header.append(f"#define {name} {value}")
        else:
            self.header.append(f"EXTENT({name}, {value});")
        return name


def text_of(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def plus(text: str, amount: int) -> str:
    return text if amount == 0 else f"{text} {'+' if amount > 0 else '-'} {abs(amount)}"


def square(items: Iterable[str]) -> str:
    return "".join(f"[{item}]" for item in items)


def listed(items: Sequence[str], is_round: bool) -> str:
    """Items in C order, in either notation."""
    return f"({', '.join(reversed(items))})" if is_round else square(items)


def width(below: int, above: int) -> str:
    return str(below) if below == above else f"{below}:{above}"


def indented(lines: Iterable[str]) -> list[str]:
    return [line if line.startswith("#") else f"  {line}" for line in lines]


def block(lines: Iterable[str]) -> list[str]:
    return ["{", *indented(lines), "}"]
