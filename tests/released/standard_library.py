"""Precompiled bundles of standard headers, which are most of a header's compile time.

A header gets only a bundle that it includes anyway, so a bundle never hides a missing include.
"""

import re
import subprocess
from functools import cache
from pathlib import Path

# The commonest combinations, the largest first.
BUNDLES = (
    "algorithm chrono filesystem functional memory span string vector",
    "algorithm functional memory span string vector",
    "chrono filesystem string vector",
    "chrono string vector",
    "filesystem string",
    "string",
)


def file_of(bundle: str) -> str:
    return bundle.replace(" ", "-") + ".hpp"


def precompile(compiler: list[str], work: Path, bundle: str) -> None:
    path = work / file_of(bundle)
    path.write_text("".join(f"#include <{name}>\n" for name in bundle.split()))
    subprocess.run([*compiler, "-x", "c++-header", path, "-o", f"{path}.gch"], check=True)


@cache
def read_includes(path: Path) -> tuple[list[str], list[str]]:
    """A header's standard includes, and those of the project."""
    # An include after a condition may not happen.
    text = re.split(r"(?m)^#\s*if", path.read_text())[0] if path.is_file() else ""
    return re.findall(r"(?m)^#include <(\w+)>", text), re.findall(r'(?m)^#include "(.+)"', text)


def included_by(include: Path, header: str) -> set[str]:
    standard, headers = set(), [header]
    for name in headers:
        angled, quoted = read_includes(include / name)
        standard.update(angled)
        headers.extend(set(quoted).difference(headers))
    return standard


def options_for(include: Path, header: str) -> list[str]:
    for bundle in BUNDLES:
        if included_by(include, header).issuperset(bundle.split()):
            return ["-include", file_of(bundle)]
    return []
