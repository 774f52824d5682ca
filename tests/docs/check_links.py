"""Fails if a page of the manual links to a file or a heading that does not exist.

Usage: check_links.py ROOT
"""

import re
import sys
from pathlib import Path


def prose_of(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    return re.sub(r"^```.*?^```$", "", text, flags=re.DOTALL | re.MULTILINE)


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def main() -> None:
    root = Path(sys.argv[1])
    broken = []
    for page in [root / "README.md", root / "CHANGELOG.md", *sorted(root.glob("docs/*.md"))]:
        for link in re.findall(r"\]\(([\w./#-]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page}: the link {link} leads nowhere")
    if broken:
        sys.exit("\n".join(broken))


if __name__ == "__main__":
    main()
