"""Each released header must be installed, compile alone, and give every name that it gave."""

import argparse
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import declarations
import standard_library

FOLDERS = ("kernels", "hal", "pipeline", "config", "firmware")
RELEASED_COUNT = 255
PROTO = "firmware/wire/wire.proto"
GENERATED = "firmware/wire/wire.pb.h"
HOST = ["g++", "-std=c++20"]
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


def released_headers(release: Path) -> list[str]:
    paths = [path for folder in FOLDERS for path in (release / folder).rglob("*")]
    headers = [str(path.relative_to(release)) for path in paths if path.suffix in (".hpp", ".cuh")]
    assert len(headers) == RELEASED_COUNT, f"{release} has {len(headers)} headers"
    return [*sorted(headers), GENERATED]


@cache
def names_given(release: Path, header: str) -> frozenset[declarations.Name]:
    """The header's own names, and those of all that it included."""
    if header == GENERATED:
        return frozenset(declarations.in_proto((release / PROTO).read_text()))
    text = (release / header).read_text()
    names = frozenset(declarations.in_header(text))
    included = re.findall(r'^#include "(.+)"', text, re.MULTILINE)
    return names.union(*(names_given(release, other) for other in included))


def probe(release: Path, header: str) -> str:
    lines = [f'#include "{header}"']
    # A namespace for each, since two namespaces may use one name for different things.
    for number, name in enumerate(sorted(names_given(release, header))):
        lines.append(f"namespace probe{number} {{ using ::{name.qualified}; }}")
        if name.complete:
            lines.append(f"static_assert(sizeof(::{name.qualified}) > 0);")
    if "SWATHE_HOST_DEVICE" in (release / (PROTO if header == GENERATED else header)).read_text():
        lines.append("SWATHE_HOST_DEVICE void probe();")
    return "\n".join(lines) + "\n"


@cache
def definitions(include: Path) -> list[str]:
    """The switches that find_package(swathe) gives its users, all on."""
    targets = (include / "../../lib/cmake/swathe/swathe-targets.cmake").read_text()
    return [f"-D{name}=1" for name in re.findall(r"\b(SWATHE_\w+)=", targets)]


def fault(release: Path, include: Path, work: Path, header: str) -> str:
    if not (include / header).is_file():
        return f"{header} is not installed"
    is_cuda = header.endswith(".cuh")
    if is_cuda and not NVCC:
        return ""
    source = header.replace("/", "-") + (".cu" if is_cuda else ".cpp")
    (work / source).write_text(probe(release, header))
    if is_cuda:
        command = [NVCC, "-std=c++20", "--expt-relaxed-constexpr", "-arch=sm_87", "--ptx"]
    else:
        command = [*HOST, "-fsyntax-only", *standard_library.options_for(include, header)]
    command += [*definitions(include), f"-I{include}", source]
    result = subprocess.run(command, cwd=work, capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    return "\n  ".join([f"{header} is not as released:", *result.stderr.splitlines()[:12]])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="the released commit's tree")
    parser.add_argument("prefix", type=Path, help="today's installation")
    parser.add_argument("work", type=Path, help="a folder for the generated sources")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", default="", help="only the headers that match this pattern")
    arguments = parser.parse_args()
    release, work = arguments.release, arguments.work
    include = arguments.prefix.resolve() / "include/swathe"
    work.mkdir(parents=True, exist_ok=True)

    headers = [header for header in released_headers(release) if re.search(arguments.only, header)]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        list(pool.map(partial(standard_library.precompile, HOST, work), standard_library.BUNDLES))
        faults = list(filter(None, pool.map(partial(fault, release, include, work), headers)))
    if not (include / PROTO).is_file():
        faults.append(f"{PROTO} is not installed")
    if not NVCC:
        print("There is no nvcc, so the .cuh headers were only looked for.")
    names = {name.qualified for header in headers for name in names_given(release, header)}
    print(*faults, f"{len(headers)} headers, {len(names)} names, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
