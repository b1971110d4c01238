"""Runs the programs of one bin folder in the working folder, with only the standard library."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PATIENCE_S = 300
SMALL_MODEL = ("train.anchors=128", "train.landmarks=32", "train.samples=256")
EVERY_PRODUCT = (
    *(f"products.{name}=true" for name in ("drift", "confidence", "alerts", "preview", "regions")),
    # Near the cap, which alerts pass depends on the clock.
    "products.alerts_per_minute=10000",
    "products.alert_threshold=1",
)
POSES = "line,lat,lon,alt,roll,pitch,yaw\n0,47,8,100,0,0,0\n200,47.002,8,100,2,0,0\n"


def sets(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("--set", setting)]


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


@contextmanager
def empty_folder() -> Iterator[None]:
    former = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(former)


class Running:
    def __init__(self, process: subprocess.Popen[str], log: Path) -> None:
        self.process, self._log = process, log

    def log(self) -> str:
        return self._log.read_text()

    def wait_for(self, phrase: str) -> None:
        wait_until(lambda: self.process.poll() is not None or phrase in self.log())
        assert phrase in self.log(), f"{self.process.args} never logged {phrase}:\n{self.log()}"

    def output(self) -> str:
        text, _ = self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode == 0, f"{self.process.args} failed:\n{self.log()}"
        return text

    def outcome(self) -> dict[str, Any]:
        return json.loads(self.output())

    def stop(self) -> dict[str, Any]:
        self.process.terminate()
        return self.outcome()


class Programs:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()

    @contextmanager
    def started(self, program: str, *arguments: object) -> Iterator[Running]:
        command = [str(self.folder / program), *map(str, arguments)]
        with (
            tempfile.NamedTemporaryFile() as log,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process,
        ):
            try:
                yield Running(process, Path(log.name))
            finally:
                process.kill()

    def output(self, program: str, *arguments: object) -> str:
        with self.started(program, *arguments) as running:
            return running.output()

    def swathe(self, *arguments: object) -> dict[str, Any]:
        return json.loads(self.output("swathe", *arguments, "--json"))

    def swathed(self, *arguments: object) -> dict[str, Any]:
        return json.loads(self.output("swathed", *arguments, "--json"))

    @contextmanager
    def station(self, folder: str, *more: object) -> Iterator[Running]:
        """A station that listens at radio()."""
        arguments = ("ground", "--listen", radio(), "-o", folder, "--json", *more)
        with self.started("swathe", *arguments) as running:
            running.wait_for("listening on")
            yield running


def radio() -> str:
    return f"ipc://{Path.cwd()}/radio"


def write_mission(*settings: str) -> None:
    """mission.yaml flies cube.hdr and the file `model` on the CPU, with poses and every product."""
    Path("poses.csv").write_text(POSES)
    usual = ("model=model", "sensor.replay=cube.hdr", f"link.endpoint={radio()}", "tile.lines=32")
    place = ("pose.log=poses.csv", "camera.field_of_view_deg=30")
    keys = (*usual, *place, "compute.backend=cpu", *SMALL_MODEL, *EVERY_PRODUCT, *settings)
    values = dict(key.split("=") for key in keys)
    Path("mission.yaml").write_text("".join(f"{key}: {value}\n" for key, value in values.items()))
