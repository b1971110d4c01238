"""Checks that a configured folder's sources compile, without the cost of building them.

C++ files are only parsed and checked. CUDA files are compiled in full, and nothing is linked.
"""

import argparse
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def compiles(entry: dict[str, str], nvcc_options: list[str]) -> bool:
    """Runs one entry of compile_commands.json, and prints what the compiler objects to."""
    more = nvcc_options if entry["file"].endswith(".cu") else ["-fsyntax-only"]
    command = ["ccache", *shlex.split(entry["command"]), *more]
    output = Path(entry["directory"], command[command.index("-o") + 1])
    output.parent.mkdir(parents=True, exist_ok=True)
    result = subprocess.run(
        command, cwd=entry["directory"], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        print(f"{entry['file']}:\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("folder", type=Path)
    parser.add_argument("nvcc_options", nargs="*")
    arguments = parser.parse_args()

    entries = json.loads((arguments.folder / "compile_commands.json").read_text("utf-8"))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = sum(pool.map(lambda entry: compiles(entry, arguments.nvcc_options), entries))
    print(f"{passed} of {len(entries)} units compile")
    return 0 if 0 < passed == len(entries) else 1


if __name__ == "__main__":
    sys.exit(main())
