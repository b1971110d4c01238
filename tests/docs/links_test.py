"""Every link between the pages of the manual leads to a file, and to a heading in it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def prose(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def main() -> int:
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    faults = [
        f"README.md does not list {page.name}"
        for page in pages[1:]
        if f"(docs/{page.name})" not in pages[0].read_text()
    ]
    for page in pages:
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                faults.append(f"{page.name} links to {name}#{anchor}, which is not there")
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
