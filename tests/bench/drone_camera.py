#!/usr/bin/env python3
"""Flies the drone camera (1024 samples x 224 bands, 16-bit, BIL) with the default mission.

The lines are Indian Pines, resampled and mirrored, with 0 to 3 counts of seeded noise. They are
written before any clock starts, and take 448 KiB each in the folder for temporary files. The peer
chain runs too if faiss-cpu and scikit-learn are installed.
"""

import argparse
import importlib.util
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import workload

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20


@dataclass
class Result:
    name: str
    lines: int
    lines_per_second: float
    accuracy: float | None
    station_peak_bytes: int | None = None
    report: dict[str, Any] | None = None  # From `swathe sim`.


def scene_folder() -> Path:
    """Indian Pines in SWATHE_DATA, or where toolchain/demo keeps it."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    data = os.environ.get("SWATHE_DATA") or os.environ.get("SWATHE_CACHE") or user_cache / "swathe"
    return Path(data) / "indian_pines"


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def multiprocessors(text: str) -> int:
    return 0 if text == "all" else positive(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, scene = parser.add_argument, scene_folder()
    add("--programs", type=Path, default=ROOT / "build/bin", help="the folder that holds swathe")
    add("--cube", type=Path, default=scene / "cube.hdr", help="the scene, as ENVI")
    add("--labels", type=Path, default=scene / "train_random.hdr", help="to train on")
    add("--truth", type=Path, help="to score with (default: test_random.hdr beside the labels)")
    add("--backend", nargs="+", choices=["cpu", "cuda"], default=["cpu"])
    add("--threads", nargs="+", type=positive, default=[len(os.sched_getaffinity(0))])
    add("--multiprocessors", nargs="+", type=multiprocessors, default=[0], metavar="COUNT|all")
    add("--lines", type=positive, default=2048)
    add("--peer-lines", type=positive, default=128, help="the peer chain is slow, so it gets fewer")
    add("--no-peer", action="store_true")
    add("--memory", action="store_true", help="also fly ten times the lines, and show peak memory")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="changes the mission")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args()

    beside = options.labels.with_name("test_random.hdr")
    options.truth = options.truth or (beside if beside.exists() else None)
    for path in (options.programs / "swathe", options.cube, options.labels, options.truth):
        if path and not path.exists():
            parser.error(f"{path} does not exist; toolchain/demo builds and fetches the defaults")
    return options


def resident_peak_bytes(pid: int) -> int:
    """The process's own peak so far. The figure from wait() would count its children too."""
    match = re.search(r"^VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.M)
    return int(match[1]) * 1024 if match else 0


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.scene = workload.resample(workload.read_envi(options.cube))
        self.training = workload.write_cube(
            folder / "training.hdr", self.scene, self.scene.shape[0], self.scene.shape[1], seed=1
        )
        self.model = folder / "drone.model"
        self.swathe("train", self.training, "--labels", options.labels, "-o", self.model)

    def swathe(self, *arguments: str | Path) -> tuple[dict[str, Any], int]:
        """Runs a command, and returns what it printed and, in memory mode, its peak memory."""
        settings = [word for setting in self.options.set for word in ("--set", setting)]
        command = [self.options.programs / "swathe", *arguments, *settings, "--json"]
        output, log = self.folder / "output.json", self.folder / "log.txt"
        with output.open("w") as stdout, log.open("w") as stderr:
            process = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        peak_bytes = 0
        while self.options.memory and process.poll() is None:
            peak_bytes = max(peak_bytes, resident_peak_bytes(process.pid))
            time.sleep(0.002)
        if process.wait() != 0:
            sys.exit(f"swathe {arguments[0]} failed:\n{log.read_text()}")
        return json.loads(output.read_text()), peak_bytes

    def record(self, lines: int) -> Path:
        cube = self.folder / "flight.hdr"
        return workload.write_cube(cube, self.scene, lines, workload.SAMPLES, seed=2)

    def score(self, classes: workload.Array) -> float | None:
        truth = self.options.truth
        return workload.accuracy(classes, workload.read_envi(truth)[..., 0]) if truth else None

    def fly(self, name: str, cube: Path, flags: list[str]) -> Result:
        out = Path(tempfile.mkdtemp(dir=self.folder))
        report, peak_bytes = self.swathe("sim", cube, "--model", self.model, "-o", out, *flags)
        accuracy = self.score(workload.read_envi(out / "classes.hdr")[..., 0])
        lines, rate = report["lines_processed"], report["lines_per_second"]
        return Result(name, lines, rate, accuracy, peak_bytes or None, report)

    def fly_swathe(self, cube: Path) -> list[Result]:
        results = []
        for threads in self.options.threads if "cpu" in self.options.backend else []:
            flags = ["--backend", "cpu", "--threads", str(threads)]
            results.append(self.fly(f"swathe, {threads} threads", cube, flags))
        for count in self.options.multiprocessors if "cuda" in self.options.backend else []:
            flags = ["--backend", "cuda", "--set", f"compute.multiprocessors={count}"]
            results.append(self.fly(f"swathe, {count or 'all'} multiprocessors", cube, flags))
        return results

    def fly_peer(self, cube: Path) -> list[Result]:
        if not all(importlib.util.find_spec(name) for name in ("faiss", "sklearn")):
            print("The peer chain needs: pip install faiss-cpu scikit-learn", file=sys.stderr)
            return []
        import peer_chain

        labels = workload.read_envi(self.options.labels)[..., 0]
        model = peer_chain.fit(workload.read_envi(self.training), labels)
        lines = min(self.options.peer_lines, self.options.lines)
        cores = max(self.options.threads)
        # Ward's method uses one core, so the peer is also given a process for each.
        shapes = {f"peer chain, {cores} threads": (1, cores)}
        if cores > 1:
            shapes[f"peer chain, {cores} processes"] = (cores, 1)
        results = []
        for name, (processes, threads) in shapes.items():
            classes, seconds = peer_chain.fly(model, cube, lines, processes, threads)
            results.append(Result(name, lines, lines / seconds, self.score(classes)))
        return results


def describe_machine() -> str:
    match = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return f"{match[1] if match else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def table_row(result: Result, peer_rate: float | None, memory: bool) -> dict[str, str]:
    rate, report, station = result.lines_per_second, result.report, result.station_peak_bytes
    row = {"": result.name, "lines": str(result.lines), "lines/s": f"{rate:.1f}"}
    row["x camera"] = f"{rate / workload.LINES_PER_SECOND:.2f}"
    if peer_rate:
        row["x best peer"] = f"{rate / peer_rate:.1f}"
    row["accuracy"] = "-" if result.accuracy is None else f"{result.accuracy:.1%}"
    if memory:
        row["swathed MiB"] = f"{report['memory']['peak_bytes'] / MIB:.1f}" if report else "-"
        row["swathe MiB"] = f"{station / MIB:.1f}" if station else "-"
    return row


def print_table(results: list[Result], memory: bool) -> None:
    peer_rate = max((r.lines_per_second for r in results if r.report is None), default=None)
    rows = [table_row(result, peer_rate, memory) for result in results]
    rows.insert(0, {title: title for title in rows[0]})
    widths = {title: max(len(row[title]) for row in rows) for title in rows[0]}
    for row in rows:
        cells = (cell.rjust(widths[title]) for title, cell in row.items() if title)
        print(row[""].ljust(widths[""]), *cells, sep="  ")


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="swathe-bench-") as folder:
        bench = Bench(options, Path(folder))
        cube = bench.record(options.lines)
        results = bench.fly_swathe(cube)
        peers = [] if options.no_peer else bench.fly_peer(cube)
        if options.memory:
            results += bench.fly_swathe(bench.record(10 * options.lines))
    results += peers
    print(describe_machine())
    print_table(results, options.memory)
    if options.json:
        summary = {"machine": describe_machine(), "results": [asdict(r) for r in results]}
        options.json.write_text(json.dumps(summary, indent=2) + "\n")


if __name__ == "__main__":
    main()
