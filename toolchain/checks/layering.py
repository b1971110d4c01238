"""Checks that C++ and CUDA files include only what their folder may know.

Usage, from the root of the tree: layering.py FILE...
"""

import re
import sys
from pathlib import Path, PurePosixPath

# A folder includes only from itself and those before it.
LAYERS = ("kernels", "hal", "pipeline", "config", "firmware", "sim", "ground", "docs", "tests")
FLYING = LAYERS[: LAYERS.index("sim")]
WITHOUT_YAML = LAYERS[: LAYERS.index("config")]
WIRE = "firmware/wire/"

INCLUDE = re.compile(r'\s*#\s*include\s*(?:"(?P<quoted>[^"]+)"|<(?P<angled>[^>]+)>)')
CUDA_HEADER = re.compile(
    r".*\.cuh$|(cub|cuda|thrust|cooperative_groups)/"
    r"|(cuda|cublas|cusolver|cusparse|curand|cufft|cooperative_groups|mma|driver_types)\w*\.h$"
)


def folder_of(path: str) -> str:
    return path.split("/")[0]


def layer_fault(source: str, header: str) -> str | None:
    """Why `source` may not include the project's own `header`, if it may not."""
    here, there = folder_of(source), folder_of(header)
    if {here, there} == {"kernels", "hal"}:
        return "kernels and hal do not know each other"
    if here in FLYING and there == "sim":
        return "nothing that flies includes sim"
    if LAYERS.index(there) > LAYERS.index(here):
        return f"{here} includes only from the folders before it, and {there} comes after"
    on_ground = here == "ground" or source.startswith(WIRE)
    if on_ground and there == "firmware" and not header.startswith(WIRE):
        return "of firmware, the ground knows only firmware/wire"
    return None


def include_fault(source: str, header: str, quoted: bool) -> str | None:
    """Why `source` may not include `header`, if it may not."""
    if CUDA_HEADER.match(header) and not source.endswith((".cu", ".cuh")):
        return "CUDA headers stay in CUDA files"
    if header.startswith("yaml-cpp/") and folder_of(source) in WITHOUT_YAML:
        return "the folders before config know no YAML"
    ours = folder_of(header) in LAYERS
    if ".." in PurePosixPath(header).parts or (quoted and not ours):
        return "the project's headers are named from the root, and others go in <>"
    return layer_fault(source, header) if ours else None


def faults(source: str, text: str) -> list[str]:
    """A message for each broken rule in the file `source`, which holds `text`."""
    if folder_of(source) not in LAYERS:
        return [f"{source}: sources belong in one of {', '.join(LAYERS)}"]
    found = []
    for number, line in enumerate(text.splitlines(), start=1):
        if match := INCLUDE.match(line):
            header = match["quoted"] or match["angled"]
            if fault := include_fault(source, header, quoted=bool(match["quoted"])):
                found.append(f"{source}:{number}: includes {header}, but {fault}")
    return found


def main(sources: list[str]) -> int:
    found = [fault for path in sources for fault in faults(path, Path(path).read_text("utf-8"))]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
