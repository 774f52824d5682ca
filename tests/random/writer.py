"""The random choices and the text of one program."""

import random
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import TypeVar

T = TypeVar("T")


class Halos(Enum):
    """The kinds of program."""

    WRITTEN = "written"  # each nest follows its own reflects
    INFERRED = "inferred"  # chains of nests with no reflect
    CARELESS = "careless"  # chains of nests with reflects that are too wide and too many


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

    def __init__(self, seed: int, halos: Halos) -> None:
        self.seed = seed
        self.halos = halos
        self.dice = Dice(seed)
        self.file_scope: list[str] = []
        # For each reflect that may be spoilt, by the comment that ends its line: what to put there.
        self.weaker_reflects: dict[str, list[str]] = {}
        self.names = 0
        self.has_chains = halos is not Halos.WRITTEN
        # Such a program declares its variables in `top`, which opens the current function.
        self.is_c89 = self.has_chains and self.dice.chance(0.35)
        self.top: list[str] = []
        # Inference needs to see that a loop's bound and an array's extent are the same variable.
        self.shares_extents = halos is Halos.INFERRED and self.dice.chance(0.3)
        self.extents: dict[int, str] = {}

    def shared_extent(self, size: int, less: int) -> str:
        if size not in self.extents:
            self.extents[size] = self.name("N")
            self.file_scope.append(f"EXTENT({self.extents[size]}, {size});")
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
            self.file_scope.append(f"#define {name} {value}")
        else:
            self.file_scope.append(f"EXTENT({name}, {value});")
        return name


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
