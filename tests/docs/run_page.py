"""Follows a page of the manual as a reader would, in an empty folder.

Usage: run_page.py PAGE BIN_DIR MPIEXEC

Three kinds of fenced block take part, in their order on the page:

- A block that opens with a comment such as `// heat.c` or `# Makefile: ...` is saved as that file.
- A `diff` block changes the file that each `--- NAME` line names. `@@` separates its hunks, and the
  old text of each must stand in the file exactly once.
- A `console` block runs each `$ COMMAND`, which must print the lines below it, in any order.
  It must fail if they show an error, and succeed otherwise. `...` stands for any text, and on a
  line of its own for any other lines. A line that starts with four spaces continues the one before.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"(?://|#) (\w+\.\w+|Makefile)(?::.*)?\n")


def apply_diff(diff: str, folder: Path) -> None:
    for section in re.split(r"^--- ", diff, flags=re.MULTILINE)[1:]:
        name, hunks = section.split("\n", 1)
        text = (folder / name).read_text(encoding="utf-8")
        for hunk in hunks.split("@@\n"):
            old, new = (
                "".join(line[1:] + "\n" for line in hunk.splitlines() if not line.startswith(other))
                for other in "+-"
            )
            if text.count(old) != 1:
                sys.exit(f"{name} holds this {text.count(old)} times:\n{old}")
            text = text.replace(old, new)
        (folder / name).write_text(text, encoding="utf-8")


def find_mismatch(shown: str, status: int, output: str) -> str | None:
    should_fail = re.search(r"error( on rank|:)", shown) is not None
    if should_fail != (status != 0):
        return f"ended with status {status}"
    expected = [" ".join(line.split()) for line in shown.replace("\n    ", " ").splitlines()]
    printed = [" ".join(line.split()) for line in output.splitlines()]
    for line in expected:
        if line == "...":
            continue
        pattern = ".*".join(map(re.escape, line.split("...")))
        found = next((one for one in printed if re.fullmatch(pattern, one)), None)
        if found is None:
            return f"did not print {line!r}"
        printed.remove(found)
    # After a failure, each MPI adds remarks of its own.
    if printed and not should_fail and "..." not in expected:
        return f"also printed {printed[0]!r}"
    return None


def run_command(command: str, shown: str, folder: Path, mpiexec: str) -> None:
    script = f'mpirun() {{ "$0" "$@"; }}; {command}'
    result = subprocess.run(
        ["timeout", "120", "bash", "-c", script, mpiexec],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if mismatch := find_mismatch(shown, result.returncode, result.stdout):
        sys.exit(f"`{command}` {mismatch}. Its output:\n{result.stdout}")


def main() -> None:
    page, bin_dir, mpiexec = sys.argv[1:]
    os.environ["PATH"] = bin_dir + os.pathsep + os.environ["PATH"]
    for variable in ["MAKEFLAGS", "MAKELEVEL"]:  # of a make that runs the tests
        os.environ.pop(variable, None)
    command_count = 0
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for language, text in BLOCK.findall(Path(page).read_text(encoding="utf-8")):
            if language == "diff":
                apply_diff(text, folder)
            elif language == "console":
                for entry in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                    command, shown = entry.split("\n", 1)
                    run_command(command, shown, folder, mpiexec)
                    command_count += 1
            elif named := FILE_NAME.match(text):
                (folder / named[1]).write_text(text, encoding="utf-8")
    if command_count == 0:
        sys.exit(f"{page} has no commands")


if __name__ == "__main__":
    main()
