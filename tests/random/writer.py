"""The random choices and the text of one program."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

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

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.dice = Dice(seed)
        self.file_scope: list[str] = []
        # For each reflect that may be spoilt, by the comment that ends its line: what to put there.
        self.weaker_reflects: dict[str, list[str]] = {}
        self.names = 0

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
