"""Checks that C++ and CUDA files include only what their folder may know.

Usage, from the root of the tree: layering.py FILE...
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

# A layer includes only from itself and those before it. Products encode their own messages, so the
# wire is a layer of its own, before the pipeline.
WIRE = "firmware/wire"
LAYERS = (
    "kernels",
    "hal",
    WIRE,
    "pipeline",
    "config",
    "firmware",
    "sim",
    "ground",
    "docs",
    "tests",
)
FLYING = LAYERS[: LAYERS.index("sim")]
WITHOUT_YAML = LAYERS[: LAYERS.index("config")]
# In a layer with sub-folders, only these files may lie beside them.
LOOSE = re.compile(r"(config|sim|docs|firmware/wire)/|firmware/flight|ground/main\.cpp")

INCLUDE = re.compile(r'\s*#\s*include\s*(?:"(?P<quoted>[^"]+)"|<(?P<angled>[^>]+)>)')
CUDA_HEADER = re.compile(
    r".*\.cuh$|(cub|cuda|thrust|cooperative_groups)/"
    r"|(cuda|cublas|cusolver|cusparse|curand|cufft|cooperative_groups|mma|driver_types)\w*\.h$"
)


def folder_of(path: str) -> str:
    return WIRE if path.startswith(WIRE + "/") else path.split("/")[0]


def layer_fault(source: str, header: str) -> str | None:
    """Why `source` may not include the project's own `header`, if it may not."""
    here, there = folder_of(source), folder_of(header)
    if {here, there} == {"kernels", "hal"}:
        return "kernels and hal do not know each other"
    if here in FLYING and there == "sim":
        return "nothing that flies includes sim"
    if LAYERS.index(there) > LAYERS.index(here):
        return f"{here} includes only from the folders before it, and {there} comes after"
    if here == "ground" and there == "firmware":
        return "of firmware, the ground knows only firmware/wire"
    if "/released/" in header and "/released/" not in source and here != "tests":
        return "only programs written against an earlier release use its interfaces"
    return None


def include_fault(source: str, header: str, quoted: bool) -> str | None:
    """Why `source` may not include `header`, if it may not."""
    if CUDA_HEADER.match(header) and not source.endswith((".cu", ".cuh")):
        return "CUDA headers stay in CUDA files"
    if header.startswith("yaml-cpp/") and folder_of(source) in WITHOUT_YAML:
        return "the folders before config know no YAML"
    ours = folder_of(header) in LAYERS
    is_own = folder_of(source) == "docs" and "/" not in header
    if ".." in PurePosixPath(header).parts or (quoted and not ours and not is_own):
        return "the project's headers are named from the root, and others go in <>"
    return layer_fault(source, header) if ours else None


def faults(source: str, text: str) -> list[str]:
    """A message for each broken rule in the file `source`, which holds `text`."""
    if folder_of(source) not in LAYERS:
        return [f"{source}: sources belong in one of {', '.join(LAYERS)}"]
    if source.count("/") == 1 and not LOOSE.match(source):
        return [f"{source}: it belongs in a sub-folder"]
    found = []
    for number, line in enumerate(text.splitlines(), start=1):
        if match := INCLUDE.match(line):
            header = match["quoted"] or match["angled"]
            if fault := include_fault(source, header, quoted=bool(match["quoted"])):
                found.append(f"{source}:{number}: includes {header}, but {fault}")
    return found


def cycles(texts: dict[str, str]) -> list[str]:
    """A message if the folders of these files include each other in a circle."""
    folders = TopologicalSorter[str]()
    for source, text in texts.items():
        here = str(PurePosixPath(source).parent)
        for match in filter(None, map(INCLUDE.match, text.splitlines())):
            there = str(PurePosixPath(match["quoted"] or source).parent)
            if there not in (here, "."):
                folders.add(here, there)
    try:
        folders.prepare()
    except CycleError as error:
        return ["these folders include each other: " + " <- ".join(error.args[1])]
    return []


def main(sources: list[str]) -> int:
    texts = {path: Path(path).read_text("utf-8") for path in sources}
    found = [fault for path, text in texts.items() for fault in faults(path, text)] + cycles(texts)
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
