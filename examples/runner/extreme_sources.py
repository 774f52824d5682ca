"""Source files that are too large or too broken to keep in the repository."""

import random

MAPPING = """\
#pragma xmp nodes p[*]
#pragma xmp template t[64][64]
#pragma xmp distribute t[block][*] onto p
"""

ARRAY = """\
static long a{0}[64][64];
#pragma xmp align a{0}[i][j] with t[i][j]
#pragma xmp shadow a{0}[1][0]
"""

FUNCTION = """\
static long f{0}(void) {{
  long wrong = 0;
#pragma xmp loop on t[i][j]
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 64; j++)
      a{1}[i][j] = {0} + i * j;
#pragma xmp reflect (a{1})
#pragma xmp loop on t[i][j] reduction(+:wrong)
  for (int i = 1; i < 63; i++)
    for (int j = 0; j < 64; j++)
      wrong += a{1}[i - 1][j] + a{1}[i + 1][j] != 2 * ({0} + i * j);
  return wrong;
}}
"""


def long_file(functions: int, arrays: int) -> str:
    """A program that exits with 0 if every function's halo was right."""
    parts = [MAPPING, *map(ARRAY.format, range(arrays))]
    parts += [FUNCTION.format(number, number % arrays) for number in range(functions)]
    parts += ["int main(void) {\n  long wrong = 0;\n"]
    parts += [f"  wrong += f{number}();\n" for number in range(functions)]
    return "".join([*parts, "  return wrong != 0;\n}\n"])


def absurd_files() -> dict[str, bytes]:
    many, whole, task = 100_000, long_file(1, 1), "#pragma xmp task on p[0]\n"
    texts = {
        "100,000 nested parentheses": f"#pragma xmp template t[{'(' * many}1{')' * many}]\n",
        "5,000 nested parentheses": f"#pragma xmp template t[{'(' * 5000}1{')' * 5000}]\n",
        "10,000 nested tasks": MAPPING + "void f(void) {\n" + f"{task}{{\n" * 10_000,
        "10,000 tasks on one statement": f"{MAPPING}void f(void) {{\n{task * 10_000};}}",
        "rank 1,000": f"#pragma xmp nodes p{'[1]' * 1000}\n",
        "an extent of 1e30": f"#pragma xmp template t[{10**30}]\n",
        "2^40 nodes": "#pragma xmp nodes p[1L << 40]\n",
        "an array of 2^80 elements": whole.replace("[64][64]", "[1L << 40][1L << 40]"),
        "cut off in a directive": whole[: whole.index("+:wrong")],
        "cut off in a loop": whole[: whole.index("j++")],
    }
    binary = {"1 MiB of random bytes": random.Random(1).randbytes(2**20)}
    return {name: text.encode() for name, text in texts.items()} | binary
