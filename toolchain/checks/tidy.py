"""Runs clang-tidy in parallel, and remembers which translation units were clean.

A unit's key is a hash of the tool, its configuration, the flags and every file that the
preprocessor reads. The checkout's path is left out, so clones share the cache. Run it from the
root of the tree.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CLANG_TIDY = "clang-tidy-19"
SCANNER = "clang-scan-deps-19"
COMPILER = "clang++-19"
KEEP_SECONDS = 30 * 24 * 3600
FINDING_START = re.compile(r"^(?=\S.*:\d+:\d+: (?:fatal error|error|warning): )", re.MULTILINE)


@dataclass
class Unit:
    source: str
    flags: list[str]
    inputs: list[str]  # Empty where preprocessing failed.


def read_flags(build: Path) -> dict[str, list[str]]:
    """The compiler's flags for each of the project's units; .cxx is a folder compiled as one."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"].endswith((".cpp", ".cxx")):
            words = shlex.split(entry["command"])
            flags[entry["file"]] = words[1 : words.index("-o")]
    return flags


def scan(build: Path, jobs: int) -> list[Unit]:
    """Every unit of the build, with the files that it reads."""
    flags = read_flags(build)
    compiler = shutil.which(COMPILER)
    database = build / "scan_commands.json"
    commands = [
        {"directory": str(build), "file": source, "arguments": [compiler, *words, "-c", source]}
        for source, words in flags.items()
    ]
    database.write_text(json.dumps(commands))
    # A unit that cannot be preprocessed is left out here; clang-tidy then says why.
    options = ["-compilation-database", str(database), "-format", "experimental-full"]
    report = subprocess.run([SCANNER, *options, "-j", str(jobs)], capture_output=True, check=False)
    inputs = {
        command["input-file"]: [os.path.normpath(path) for path in command["file-deps"]]
        for unit in json.loads(report.stdout or "{}").get("translation-units", [])
        for command in unit["commands"]
    }
    return [Unit(source, words, inputs.get(source, [])) for source, words in flags.items()]


def select(units: list[Unit], files: list[str]) -> list[Unit]:
    """The units named, and for each header that none of them reads, the smallest that does."""
    wanted = {os.path.abspath(file) for file in files}
    chosen = [unit for unit in units if unit.source in wanted]
    unseen = wanted.difference(*(unit.inputs for unit in chosen))
    for unit in sorted(units, key=lambda unit: len(unit.inputs)):
        if unseen.intersection(unit.inputs):
            chosen.append(unit)
            unseen.difference_update(unit.inputs)
    return chosen


@functools.cache
def digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def cache_key(unit: Unit, version: str) -> str:
    parts = [version, digest(".clang-tidy"), *unit.flags]
    parts += [f"{path} {digest(path)}" for path in unit.inputs]
    return hashlib.sha256("\n".join(parts).replace(os.getcwd(), "").encode()).hexdigest()


def findings(unit: Unit, stamp: Path) -> list[str]:
    """Runs clang-tidy, and leaves `stamp` if the unit is clean."""
    command = [CLANG_TIDY, "--quiet", "--config-file=.clang-tidy", unit.source, "--", *unit.flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        text = result.stdout or f"{unit.source}: {CLANG_TIDY} failed\n{result.stderr}"
        return [finding for finding in FINDING_START.split(text) if finding]
    if unit.inputs:
        stamp.touch()
    return []


def forget_unused(cache: Path) -> None:
    for stamp in cache.iterdir():
        if stamp.stat().st_mtime < time.time() - KEEP_SECONDS:
            stamp.unlink(missing_ok=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a configured build folder")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", nargs="+")
    options = parser.parse_args()

    options.cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True).splitlines()[0]
    units = select(scan(options.build.resolve(), options.jobs), options.files)
    stale, stamps = [], []
    # The largest go first, so that no core is left with one of them at the end.
    for unit in sorted(units, key=lambda unit: -len(unit.inputs)):
        stamp = options.cache / cache_key(unit, version)
        if stamp.exists():
            stamp.touch()
        else:
            stale.append(unit)
            stamps.append(stamp)
    print(f"{len(stale)} to check, {len(units) - len(stale)} known to be clean", flush=True)

    shown = set()  # A finding in a header comes once from each unit that includes it.
    with ThreadPoolExecutor(options.jobs) as pool:
        for found in pool.map(findings, stale, stamps):
            for finding in found:
                if finding not in shown:
                    shown.add(finding)
                    print(finding, end="", flush=True)
    forget_unused(options.cache)
    return 1 if shown else 0


if __name__ == "__main__":
    sys.exit(main())
