"""Lists the names that a released header declares at namespace scope.

This is no C++ parser. It reads the released text, which never changes, and a compiler confirms
each name that it finds.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(\\.|[^"\\])*"|'(\\.|[^'\\])'|^#.*""", re.MULTILINE)
NAMESPACE = re.compile(r"^namespace ([\w:]+) \{$(.*?)^\}  // namespace", re.MULTILINE | re.DOTALL)
NOISE = re.compile(r"(decltype|alignas|__launch_bounds__|__align__)\(\) ?|\[\[\w+\]\] ")
TYPE = re.compile(r"(?:struct|class|union|enum class|enum) (\w+)")
OTHER = re.compile(r"(operator\W+?|\w+) ?(?:\(\)|=|\{\}|\[|;)")


class Name(NamedTuple):
    qualified: str
    # A class that was defined must not shrink to a forward declaration.
    complete: bool = False


def hollowed(code: str, opening: str, closing: str) -> str:
    """The code with nothing between its outermost brackets of one kind."""
    kept, depth = [], 0
    for character in code:
        depth -= character == closing and depth > 0
        if depth == 0:
            kept.append(character)
        depth += character == opening
    return "".join(kept)


def statements(code: str) -> Iterator[str]:
    code = hollowed(hollowed(NOT_CODE.sub("", code), "{", "}"), "(", ")")
    for statement in re.findall(r".*?[;}] *\n", code, re.DOTALL):
        yield hollowed(NOISE.sub("", " ".join(statement.split())), "<", ">")


def in_header(text: str) -> Iterator[Name]:
    for namespace, code in NAMESPACE.findall(text):
        for statement in statements(code):
            is_template = statement.startswith("template")
            statement = re.sub(r"^template <> (requires \S+ )?", "", statement)
            if match := TYPE.match(statement):
                yield Name(f"{namespace}::{match[1]}", "{}" in statement and not is_template)
            elif not statement.startswith("static_assert"):
                match = OTHER.search(statement)
                assert match, statement
                yield Name(f"{namespace}::{match[1]}")


def in_proto(text: str) -> Iterator[Name]:
    (package,) = re.findall(r"^package ([\w.]+);", text, re.MULTILINE)
    for name in re.findall(r"^(?:message|enum) (\w+)", text, re.MULTILINE):
        yield Name(f"{package.replace('.', '::')}::{name}", complete=True)
