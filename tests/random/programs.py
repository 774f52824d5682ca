"""The text of a random program, the mistakes that fit into it, and the files of a batch."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

LABEL = re.compile(r"`\w+`")  # follows a piece of text that a mistake may replace


class Kind(Enum):
    WRITTEN = "written"  # each nest follows its own reflects
    INFERRED = "inferred"  # chains of nests with no reflect
    CARELESS = "careless"  # chains of nests with reflects that are too wide and too many
    STEPPING = "stepping"  # longer time loops, with scalar code and observers between the nests
    SERIAL = "serial"  # no directives


class File(Enum):
    MAIN = "main"
    OTHER = "other"  # xmpcc builds it too
    PLAIN = "plain"  # the C compiler alone builds it


class Slip(Enum):
    DROPPED_REFLECT = "dropped reflect"
    NARROWED_REFLECT = "narrowed reflect"
    NARROWED_SHADOW = "narrowed shadow"
    WIDENED_STENCIL = "widened stencil"
    DROPPED_TASK = "dropped task"


@dataclass(frozen=True)
class Mistake:
    slip: Slip
    right: str  # with its label
    wrong: str


@dataclass(frozen=True)
class Program:
    seed: int
    header: str  # opens both files that xmpcc builds
    files: Mapping[File, str]
    mistakes: Sequence[Mistake] = field(default_factory=list)
    planted: Slip | None = None

    def with_mistake(self, slips: Sequence[Slip]) -> "Program | None":
        """The same with one mistake, if it has room for one. Each slip is as likely as the next."""
        text, dice = "".join([self.header, *self.files.values()]), random.Random(self.seed)
        possible = [m for m in self.mistakes if m.slip in slips and m.right in text]
        if not possible:
            return None
        slip = dice.choice([s for s in slips if any(m.slip is s for m in possible)])
        mistake = dice.choice([m for m in possible if m.slip is slip])

        def changed(text: str) -> str:
            return text.replace(mistake.right, f"{mistake.wrong} /* {slip.value} */")

        files = {file: changed(text) for file, text in self.files.items()}
        return replace(self, header=changed(self.header), files=files, planted=slip)

    def text(self, file: File) -> str:
        """Messages name its part of each file as seedN.c, seedN-other.c and so on."""
        if not self.files[file]:
            return ""
        suffix = "" if file is File.MAIN else f"-{file.value}"
        header = "" if file is File.PLAIN else self.header
        return LABEL.sub("", f'\n#line 1 "seed{self.seed}{suffix}.c"\n{header}{self.files[file]}')


def main_body(seeds: Sequence[int], kind: Kind) -> str:
    # Were their addresses taken, any call of the harness might run them and read their halos.
    if kind is not Kind.SERIAL:
        calls = "".join(f"  if (begin_program({seed})) program_{seed}();\n" for seed in seeds)
        return f"  open_results(argc, argv);\n{calls}  return close_results();\n"
    calls = "".join(f"    if (seed == {seed}) status = program_{seed}();\n" for seed in seeds)
    return (
        "  int status = 0;\n"
        "  for (int n = 1; n < argc && status == 0; n++) {\n"
        "    const int seed = atoi(argv[n]);\n"
        '    printf("seed %d\\n", seed);\n'
        f"    fflush(stdout);\n{calls}  }}\n"
        "  return status;\n"
    )


def source_files(programs: Sequence[Program], kind: Kind) -> dict[File, str]:
    """Those that are not empty."""
    texts = {file: "".join(program.text(file) for program in programs) for file in File}
    body = main_body([program.seed for program in programs], kind)
    texts[File.MAIN] += f'\n#line 1 "main.c"\nint main(int argc, char **argv)\n{{\n{body}}}\n'
    header = "serial/serial.h" if kind is Kind.SERIAL else "harness.h"
    return {file: f'#include "{header}"\n{text}' for file, text in texts.items() if text}
