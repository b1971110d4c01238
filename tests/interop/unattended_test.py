"""What goes wrong when nobody is there: hangs, GPU faults, damaged stores and a jumping clock."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from unittest import SkipTest, mock

import numpy as np
import rig

REPLAY = "sensor.replay=cube.hdr"
STORAGE = Path("swathe-storage")


def events_on_the_ground(flight: str) -> str:
    return Path("flown/flights", flight, "log.jsonl").read_text()


def test_systemd_hears_of_readiness_and_is_fed_with_the_link_down_and_the_camera_silent() -> None:
    rig.prepare(64)
    environment = {"NOTIFY_SOCKET": str(Path("notify").resolve()), "WATCHDOG_USEC": "400000"}
    camera = rig.sets(f"sensor.stream=ipc://{Path.cwd()}/lines", "camera.header=cube.hdr")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        systemd.settimeout(rig.PATIENCE_S)
        with (
            mock.patch.dict(os.environ, environment),
            rig.started("swathed", "mission.yaml", *camera),
        ):
            assert [systemd.recv(64) for _ in range(6)] == [b"READY=1"] + 5 * [b"WATCHDOG=1"]


def test_the_unit_is_valid_and_hardened() -> None:
    if not shutil.which("systemd-analyze"):
        raise SkipTest("systemd-analyze is not installed")
    text = (rig.SOURCE / "toolchain/systemd/swathed.service").read_text()
    Path("swathed.service").write_text(text.replace("/usr/bin/", f"{rig.BUILD}/bin/"))
    verify = ["systemd-analyze", "verify", "--man=no", "./swathed.service"]
    result = subprocess.run(verify, capture_output=True, text=True)
    assert result.returncode == 0 and "swathed.service" not in result.stderr, result
    security = ["systemd-analyze", "security", "--offline=yes", "--threshold=30"]
    subprocess.run([*security, "./swathed.service"], check=True)


def test_after_two_gpu_faults_it_flies_on_the_cpu_and_tells_the_ground() -> None:
    rig.prepare(100)
    STORAGE.mkdir()
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    (STORAGE / "gpu-faults").write_text(f"{boot} 2 CUDA failed to copy")
    for _ in range(2):
        with rig.flight(REPLAY, "compute.backend=cuda", "compute.multiprocessors=8") as vehicle:
            flown = rig.outcome(vehicle)
        assert (flown["backend"], flown["events"][0]["kind"]) == ("cpu", "safe_mode")
        assert "the last: CUDA failed to copy" in events_on_the_ground(flown["flight"])
    assert np.array_equal(rig.map_in("flown"), rig.replay("cube.hdr"))


def test_a_damaged_store_is_set_aside_and_reported_and_the_flight_goes_on() -> None:
    rig.prepare(300)
    expected = rig.replay("cube.hdr")
    unheard = rig.sets(REPLAY, "link.drain_timeout_s=0")
    for name, offset, aside in (
        ("outbox.sqlite", 0, "outbox.sqlite.damaged"),
        ("outbox.sqlite", 3 * 4096, "outbox.sqlite.damaged-latest"),
        ("outbox.sqlite", None, "outbox.sqlite.damaged-latest"),
        ("commands.sqlite", 4096, "commands.sqlite.damaged"),
    ):
        rig.log_of("swathed", "mission.yaml", *unheard)
        whole = (STORAGE / name).read_bytes()
        damaged = (
            whole[:6000] if offset is None else whole[:offset] + 99 * b"?" + whole[offset + 99 :]
        )
        (STORAGE / name).write_bytes(damaged)
        assert "damaged" in rig.refusal("swathed", "mission.yaml", "--check", *unheard)
        with rig.flight(REPLAY) as vehicle:
            flight = rig.outcome(vehicle)["flight"]
        assert (STORAGE / aside).read_bytes() == damaged
        assert f"set aside as {aside}" in events_on_the_ground(flight)
        assert np.array_equal(rig.map_in("flown"), expected)


def test_jumps_of_the_wall_clock_disturb_nothing() -> None:
    faketime = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if faketime is None or rig.is_sanitized():
        raise SkipTest("this needs libfaketime, and a build without sanitizers")
    rig.prepare(400)

    def set_clock(offset: str) -> None:
        Path("next").write_text(offset)
        Path("next").replace("clock")

    def lines_recorded() -> int:
        return sum(track.stat().st_size for track in Path("raw").glob("*/track.img")) // 96

    set_clock("+0")
    environment = {
        "LD_PRELOAD": str(faketime),
        "FAKETIME_TIMESTAMP_FILE": str(Path("clock").resolve()),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
    }
    settings = (REPLAY, "sensor.line_rate_hz=100", "recording.dir=raw", "budget.tier=0")
    with mock.patch.dict(os.environ, environment), rig.flight(*settings) as vehicle:
        rig.wait_until(lambda: lines_recorded() >= 50)
        set_clock("+400d")
        rig.wait_until(lambda: lines_recorded() >= 200)
        set_clock("-4000d")
        flown = rig.outcome(vehicle)
    assert (flown["lines_in"], flown["lines_lost"]) == (400, 0)
    assert np.array_equal(rig.map_in("flown"), rig.replay("cube.hdr"))
    steps_s = np.diff(rig.read(next(Path("raw").glob("*/track.hdr")))[:, 0, 1])
    assert steps_s.min() >= 0 and steps_s.max() < 3600
