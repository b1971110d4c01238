"""`swathe ground` with real vehicles, when its disk, GDAL, a name or the network is at fault."""

import ctypes
import json
import os
import shutil
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from unittest import SkipTest

import numpy as np
import rig

PINNED = ("budget.tier=0", "compute.threads=1", "tile.lines=8", "link.resend_after_s=0.2")
SLOW = ("sensor.replay=cube.hdr", "sensor.line_rate_hz=1", "link.health_every_s=0.1")


@contextmanager
def station(*more: str, out: str = "maps", program: str = "") -> Iterator[rig.Process]:
    """Its warnings go to the file station.log."""
    command = [program or rig.BUILD / "bin/swathe", "ground", "-o", out, "--json", *more]
    command += ["--listen", f"ipc://{Path.cwd()}/radio"]
    with (
        open("station.log", "w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            wait_for("listening")
            yield process
        finally:
            process.kill()


def said() -> str:
    return Path("station.log").read_text()


def wait_for(phrase: str) -> None:
    rig.wait_until(lambda: phrase in said())


def vehicle(*settings: str) -> AbstractContextManager[rig.Process]:
    return rig.started("swathed", "mission.yaml", "--json", *rig.sets(*PINNED, *settings))


def records(product: str, folder: str = "maps") -> list[rig.Json]:
    logs = Path(folder).glob("flights/*/log.jsonl")
    lines = [line for log in logs for line in log.read_text().split("\n")[:-1]]
    return [record for record in map(json.loads, lines) if record["product"] == product]


def stop(process: rig.Process) -> rig.Json:
    process.terminate()
    return rig.outcome(process)


def mount_small_disk(folder: str) -> Callable[[], object]:
    """Gives the function that unmounts it."""
    user, group, libc = os.getuid(), os.getgid(), ctypes.CDLL(None)
    new_mounts, new_user = 0x20000, 0x10000000
    if libc.unshare(new_user | new_mounts) != 0:
        raise SkipTest("unshare is not permitted")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"0 {user} 1")
    Path("/proc/self/gid_map").write_text(f"0 {group} 1")
    if libc.mount(b"none", folder.encode(), b"tmpfs", 0, b"size=8m") != 0:
        raise SkipTest("mounting is not permitted")
    return lambda: libc.umount2(folder.encode(), 2)


def test_station_on_a_full_disk_acknowledges_nothing_and_then_catches_up() -> None:
    rig.prepare(200)
    expected = rig.replay("cube.hdr", *PINNED)
    Path("disk").mkdir()
    with ExitStack() as stack:
        stack.callback(mount_small_disk("disk"))
        ground = stack.enter_context(station(out="disk/maps"))
        Path("disk/filler").write_bytes(bytes(shutil.disk_usage("disk").free - 100_000))
        flying = stack.enter_context(vehicle("sensor.replay=cube.hdr", "sensor.line_rate_hz=200"))
        wait_for("the disk is full")
        assert flying.poll() is None and "complete" not in said()

        Path("disk/filler").unlink()
        assert rig.outcome(flying)["packets_waiting"] == 0
        wait_for("200 lines complete, 0 lost")
        assert "full" in [trouble["reason"] for trouble in stop(ground)["troubles"]]
        assert np.array_equal(rig.map_in("disk/maps"), expected)
        assert len(records("classes", "disk/maps")) == 25


def test_station_serves_vehicles_while_gdal_hangs() -> None:
    rig.prepare(64)
    Path("bin").mkdir()
    shutil.copy(rig.BUILD / "bin/swathe", "bin")
    gdal = Path("lib/swathe/swathe-gdal")
    gdal.parent.mkdir(parents=True)
    gdal.write_text("#!/bin/sh\ntouch hanging\nexec sleep 600\n")
    gdal.chmod(0o755)
    poses = "".join(f"{line},{47 + line * 1e-6},11,100,0,0,0\n" for line in range(65))
    Path("poses.csv").write_text("line,latitude,longitude,altitude,roll,pitch,yaw\n" + poses)
    placed = ("sensor.replay=cube.hdr", "pose.log=poses.csv", "camera.field_of_view_deg=30")

    with station("--geotiff-timeout-s", "600", program="bin/swathe"):
        with vehicle(*placed) as first:
            rig.outcome(first)
        rig.wait_until(Path("hanging").exists)
        with vehicle(*SLOW, "vehicle=heron"):
            assert rig.swathe("command", "maps", "heron", "status")["state"] == "done"
        with vehicle("sensor.replay=cube.hdr", "vehicle=heron") as second:
            rig.outcome(second)
        wait_for('"heron": 64 lines complete')
        assert '"vehicle": 64 lines complete' not in said()

    # The GeoTIFF is still owed after the kill.
    with station("--geotiff-timeout-s", "0.2", program="bin/swathe"):
        wait_for('"vehicle": 64 lines complete')
        assert "GDAL had not finished after 1 s" in said()


def test_station_commands_one_of_two_vehicles_with_one_name() -> None:
    rig.prepare(400)
    with station(), vehicle(*SLOW, "storage.dir=first") as first:
        rig.wait_until(lambda: records("health"))
        (flight,) = Path("maps/flights").iterdir()
        with vehicle(*SLOW, "storage.dir=second"):
            wait_for("two vehicles are named")
            for _ in range(3):
                result = rig.swathe("command", "maps", "vehicle", "status")
                assert result["state"] == "done" and flight.name in result["warning"]
            rig.wait_until(lambda: len(records("result")) == 3)
            assert (flight / "log.jsonl").read_text().count('"product":"result"') == 3

            first.kill()
            first.wait()
            waiting = rig.swathe("command", "maps", "vehicle", "stop", "--wait-s", 1.5)
            assert waiting["state"] == "queued"


def test_station_keeps_a_name_with_its_key() -> None:
    rig.prepare(400)
    for name in ("station", "kite", "other"):
        rig.swathe("keygen", "-o", name)
    keys = ("--key", "station.key", "--allow", "kite.pub", "--allow", "other.pub")

    def with_key(name: str) -> AbstractContextManager[rig.Process]:
        secret = f"link.secret_key={name}.key"
        return vehicle(*SLOW, secret, "link.station_key=station.pub", f"storage.dir={name}")

    with station(*keys), with_key("kite"):
        rig.wait_until(lambda: records("health"))
    with station(*keys), with_key("other"):
        wait_for(Path("other.pub").read_text().split()[1])
        queued = rig.swathe("command", "maps", "vehicle", "status", "--wait-s", 1)
        assert queued["state"] == "queued"
        with with_key("kite"):
            result = rig.swathe("command", "maps", "vehicle", "result", queued["id"])
            assert result["state"] == "done"


def test_station_that_takes_over_gets_the_names_and_the_codebook() -> None:
    rig.prepare(400)
    settings = ("sensor.replay=cube.hdr", "sensor.line_rate_hz=20", "products.preview=true")
    with vehicle(*settings):
        with station(out="first"):
            rig.wait_until(lambda: records("preview", "first"))
        with station(out="second") as second:
            rig.wait_until(lambda: records("manifest", "second") and records("codebook", "second"))
            rig.wait_until(lambda: records("preview", "second"))
            stop(second)
    assert "Class 1" in Path("second/classes.hdr").read_text()
    assert Path("second/preview_codebook.hdr").exists()


def test_vehicle_begins_a_new_attempt_when_one_goes_unanswered() -> None:
    rig.prepare(64)

    def attempts(port: int) -> set[str]:
        """The local addresses of the sockets that wait for the port to answer."""
        rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        return {row[1] for row in rows if row[2].endswith(f":{port:04X}") and row[3] == "02"}

    # A listener whose queue is full drops attempts without a word, as a faded radio does.
    with socket.create_server(("127.0.0.1", 0), backlog=0) as deaf:
        port = deaf.getsockname()[1]
        with (
            socket.create_connection(("127.0.0.1", port)),
            vehicle(*SLOW, f"link.endpoint=tcp://127.0.0.1:{port}"),
        ):
            seen = set()
            # Left to itself, TCP gives an attempt up after 127 s.
            rig.PATIENCE_S = 60
            rig.wait_until(lambda: seen.update(attempts(port)) or len(seen) > 1)
