#!/usr/bin/env python3
"""Counts what a flight writes to storage.dir for each tile, with strace. See docs/storage.md."""

import argparse
import json
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

TILE_LINES = 64
BLOCK_BYTES = 4096
ALL_PRODUCTS = [f"products.{name}=true" for name in ("confidence", "alerts", "preview", "regions")]
QUICK_MODEL = ["train.embedding=none", "train.samples=256", "train.cheaper_tiers=false"]
WRITES = ("write", "writev", "pwrite64")
SYNCS = ("fsync", "fdatasync", "syncfs")
CALL = re.compile(r"(\w+)\(\d+<([^>]*)>(?:.*?(?:, (\d+))?)\) += (\d+)$")


@dataclass
class Cost:
    written_bytes: float  # As given to the kernel.
    block_bytes: float  # In the whole blocks that a disk must write for that.
    syncs: float
    waiting_bytes: float  # Of the outbox's file afterwards.


def sets(*settings: str) -> list[str]:
    return [word for setting in ("compute.backend=cpu", *settings) for word in ("--set", setting)]


def run(*command: object, folder: Path) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    return result.stdout


def prepare(programs: Path, folder: Path, tiles: int, samples: int, bands: int) -> None:
    size = ("--lines", tiles * TILE_LINES, "--samples", samples, "--bands", bands)
    run(programs / "swathe", "scene", "-o", ".", *size, folder=folder)
    training = ("--labels", "truth.hdr", "-o", "model", *sets(*QUICK_MODEL, *ALL_PRODUCTS))
    run(programs / "swathe", "train", "cube.hdr", *training, folder=folder)
    (folder / "mission.yaml").write_text("model: model\nsensor.replay: cube.hdr\n")


def count(traces: list[Path], storage: Path) -> tuple[int, int, int]:
    """A block counts once between two syncs of its file, however often it is written."""
    written, blocks, syncs = 0, 0, 0
    for trace in traces:
        dirty: dict[str, set[int]] = defaultdict(set)
        ends: dict[str, int] = defaultdict(int)
        for match in filter(None, map(CALL.match, trace.read_text().splitlines())):
            call, file, offset, result = match.groups()
            if not file.startswith(str(storage)):
                continue
            if call in SYNCS:
                syncs += 1
                blocks += len(dirty.pop(file, ()))
                continue
            start = int(offset) if call == "pwrite64" else ends[file]
            ends[file] = start + int(result)
            written += int(result)
            dirty[file].update(range(start // BLOCK_BYTES, -(-ends[file] // BLOCK_BYTES)))
        blocks += sum(map(len, dirty.values()))
    return written, blocks * BLOCK_BYTES, syncs


def measure(programs: Path, folder: Path, tile_s: float, in_contact: bool, every: bool) -> Cost:
    """A whole flight, from an empty storage.dir to its exit, divided by its tiles."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        storage, radio = Path(scratch, "storage").resolve(), f"ipc://{scratch}/radio"
        settings = [f"storage.dir={storage}", f"link.endpoint={radio}", "storage.deferred_mib=0"]
        settings += [f"sensor.line_rate_hz={TILE_LINES / tile_s if tile_s else 0}", "tile.slots=64"]
        settings += ALL_PRODUCTS if every else []
        settings += [] if in_contact else ["link.drain_timeout_s=0"]
        strace = ["strace", "-ff", "-y", "-s0", "--seccomp-bpf", "-o", f"{scratch}/trace"]
        strace += ["-e", "trace=" + ",".join(WRITES + SYNCS)]
        listen = radio if in_contact else f"ipc://{scratch}/elsewhere"
        ground = [str(programs / "swathe"), "ground", "--listen", listen, "-o", f"{scratch}/maps"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(ground, stdout=quiet, stderr=quiet) as station:
            try:
                swathed = (programs / "swathed", "mission.yaml", "--json", *sets(*settings))
                report = json.loads(run(*strace, *swathed, folder=folder))
            finally:
                station.terminate()
        if report["lines_lost"] > 0:
            raise RuntimeError("lines were lost; give each tile more time")
        totals = count(list(Path(scratch).glob("trace.*")), storage)
        size = (storage / "outbox.sqlite").stat().st_size
        return Cost(*(total * TILE_LINES / report["lines_in"] for total in (*totals, size)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="+", help="folders with swathe and swathed")
    parser.add_argument("--tiles", type=int, default=100)
    parser.add_argument("--samples", type=int, default=256)
    parser.add_argument("--bands", type=int, default=32)
    parser.add_argument("--tile-s", type=float, default=0.25, help="from one tile to the next")
    options = parser.parse_args()
    print("| Programs | Products | Link | KB written | KB in blocks | Syncs | KB left |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # The first makes the model, so it should be the oldest.
        prepare(
            options.programs[0].resolve(), folder, options.tiles, options.samples, options.bands
        )
        for every in (False, True):
            for in_contact in (True, False):
                for programs in options.programs:
                    cost = measure(programs.resolve(), folder, options.tile_s, in_contact, every)
                    print(
                        f"| {programs} | {'all' if every else 'default'} "
                        f"| {'up' if in_contact else 'down'} | {cost.written_bytes / 1000:.1f} "
                        f"| {cost.block_bytes / 1000:.1f} | {cost.syncs:.2f} "
                        f"| {cost.waiting_bytes / 1000:.1f} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
