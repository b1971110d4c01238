"""Runs the programs in the working folder, and reads what they leave."""

import json
import os
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import SkipTest

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Json = dict[str, Any]
Process = subprocess.Popen[str]

BUILD = Path(os.environ["SWATHE_BUILD"])
SOURCE = Path(__file__).resolve().parents[2]
PATIENCE_S = 150
QUICK = ("train.anchors=128", "train.landmarks=32", "train.samples=256", "compute.backend=cpu")
ENVI_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}


def is_sanitized() -> bool:
    return b"libasan" in (BUILD / "bin/swathed").read_bytes()


def need(part: str) -> None:
    if not (BUILD / "lib/swathe" / part).exists():
        raise SkipTest(f"{part} was not built")


def data(name: str) -> Path:
    if not os.environ.get("SWATHE_DATA"):
        raise SkipTest("set SWATHE_DATA to the folder of test scenes")
    return Path(os.environ["SWATHE_DATA"], name)


def sets(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("--set", setting)]


@contextmanager
def started(program: str, *arguments: object, stdin: int | None = None) -> Iterator[Process]:
    command = [str(BUILD / "bin" / program), *map(str, arguments)]
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def outcome(process: Process) -> Json:
    output, _ = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 0, f"{process.args!r} ended with {process.returncode}"
    return dict(json.loads(output))


def swathe(*arguments: object) -> Json:
    with started("swathe", *arguments, "--json") as process:
        return outcome(process)


def log_of(program: str, *arguments: object, status: int = 0) -> str:
    command = [str(BUILD / "bin" / program), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == status, result
    return result.stderr


def refusal(program: str, *arguments: object) -> str:
    message = log_of(program, *arguments, status=2)
    assert message.count("\n") == 1, message
    return message


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def free_port(kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def read(name: str | Path) -> Array:
    """An ENVI file that Swathe wrote, as lines by samples by bands."""
    fields = dict(re.findall(r"^(.+?) = (.*)$", Path(name).read_text(), re.MULTILINE))
    samples, bands = int(fields["samples"]), int(fields["bands"])
    values = np.fromfile(Path(name).with_suffix(".img"), ENVI_TYPES[int(fields["data type"])])
    values = values[: int(fields["lines"]) * samples * bands]
    if fields["interleave"] == "bip":
        return values.reshape(-1, samples, bands)
    return values.reshape(-1, bands, samples).transpose(0, 2, 1)


def map_in(folder: str) -> Array:
    return read(f"{folder}/classes.hdr")[:, :, 0]


def prepare(lines: int, samples: int = 40, bands: int = 16) -> Array:
    """Makes cube.hdr, truth.hdr, a model and a mission with no sensor, and gives the cube."""
    swathe("scene", "-o", ".", "--lines", lines, "--samples", samples, "--bands", bands)
    train("cube.hdr", "truth.hdr")
    return read("cube.hdr")


def train(cube: object, labels: object, *settings: str) -> Json:
    Path("mission.yaml").write_text(
        f"model: model\ncompute.backend: cpu\nlink.endpoint: ipc://{Path.cwd()}/radio\n"
    )
    return swathe("train", cube, "--labels", labels, "-o", "model", *sets(*QUICK, *settings))


def replay(cube: object, *settings: str, out: str = "replayed") -> Array:
    swathe("sim", cube, "-c", "mission.yaml", "-o", out, *sets(*settings))
    return map_in(out)


@contextmanager
def flight(*settings: str, stdin: int | None = None) -> Iterator[Process]:
    """A running swathed, and a station that leaves its map in the folder `flown`."""
    radio = f"ipc://{Path.cwd()}/radio"
    with started("swathe", "ground", "--listen", radio, "-o", "flown", "--json") as station:
        with started("swathed", "mission.yaml", "--json", *sets(*settings), stdin=stdin) as vehicle:
            yield vehicle
        station.terminate()
        outcome(station)


def lost_lines(labels: Array) -> list[int]:
    """The lines with no data. A line must have all or none."""
    empty = labels == 0
    assert (empty.any(axis=1) == empty.all(axis=1)).all()
    return [int(line) for line in np.flatnonzero(empty.all(axis=1))]
