"""The GenICam driver against Aravis's fakes. Nothing here runs discovery."""

import ctypes
import fcntl
import os
import socket
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import SkipTest

import numpy as np
import rig

LINES = 150
GIGE = (
    "sensor.genicam=127.0.0.1",
    "camera.header=cube.hdr",
    "camera.line_rate_hz=100",
    "camera.exposure_ms=2",
    "budget.tier=0",
)


def leave_the_network() -> None:
    """Moves this process into a network namespace of its own, with only loopback."""
    rig.need("swathe-aravis.so")
    new_network, new_user, set_flags, up = 0x40000000, 0x10000000, 0x8914, 1
    user, group, unshare = os.getuid(), os.getgid(), ctypes.CDLL(None).unshare
    try:
        if unshare(new_network) != 0:
            if unshare(new_user | new_network) != 0:
                raise OSError("unshare is not permitted")
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"0 {user} 1")
            Path("/proc/self/gid_map").write_text(f"0 {group} 1")
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise OSError("a new one has more than loopback")
        with socket.socket() as control:
            fcntl.ioctl(control, set_flags, struct.pack("16sH22x", b"lo", up))
    except OSError as cause:
        raise SkipTest(f"no network namespace can be made: {cause}") from cause


@contextmanager
def camera(frames: rig.Array, *arguments: object) -> Iterator[rig.Process]:
    frames.tofile("frames")
    with rig.started("fake_gige_camera", "frames", *arguments) as process:
        assert process.stdout is not None and process.stdout.readline() == "ready\n"
        yield process


def scene_of(bits: int) -> rig.Array:
    """A scene whose values fill this many bits, as scaled.npy, with its model."""
    cube = rig.prepare(LINES).astype(float)
    scaled: rig.Array = (cube * (2**bits - 2) / cube.max()).astype("u1" if bits == 8 else "<u2")
    np.save("scaled.npy", scaled)
    rig.train("scaled.npy", "truth.hdr")
    return scaled


def packed(values: rig.Array, pixel_format: str) -> rig.Array:
    first, second = values.reshape(-1, 2).T
    if pixel_format == "Mono12p":
        parts = [first & 255, first >> 8 | (second & 15) << 4, second >> 4]
    else:
        parts = [first >> 4, first & 15 | (second & 15) << 4, second >> 4]
    return np.stack(parts, axis=1).astype("u1")


def check_format(pixel_format: str, bits: int, orientation: str) -> None:
    leave_the_network()
    cube = scene_of(bits)
    frames = cube.transpose(0, 2, 1) if orientation == "band-rows" else cube
    if pixel_format in ("Mono12p", "Mono12Packed"):
        frames = packed(frames, pixel_format)
    layout = (f"camera.pixel_format={pixel_format}", f"camera.orientation={orientation}")
    with (
        camera(frames),
        rig.flight(*GIGE, *layout, f"sensor.lines={LINES}", "recording.dir=raw") as vehicle,
    ):
        flown = rig.outcome(vehicle)
    assert flown["lines_lost"] == 0
    assert np.array_equal(rig.read(flown["recording"]["header"]), cube)
    assert np.array_equal(rig.map_in("flown"), rig.replay("scaled.npy"))


def test_a_gige_camera_in_mono8_gives_the_map_of_the_replay() -> None:
    check_format("Mono8", 8, "pixel-rows")


def test_a_gige_camera_in_mono12_gives_the_map_of_the_replay() -> None:
    check_format("Mono12", 12, "pixel-rows")


def test_a_gige_camera_in_mono16_gives_the_map_of_the_replay() -> None:
    check_format("Mono16", 16, "band-rows")


def test_a_gige_camera_in_mono12p_gives_the_map_of_the_replay() -> None:
    check_format("Mono12p", 12, "band-rows")


def test_a_gige_camera_in_mono12packed_gives_the_map_of_the_replay() -> None:
    check_format("Mono12Packed", 12, "pixel-rows")


def test_exactly_the_frames_that_a_gige_camera_drops_are_lost_across_the_wrap() -> None:
    leave_the_network()
    frames = rig.prepare(LINES).transpose(0, 2, 1)
    dropped = [3, 33, 34, 35, 36, 63, 64, 149]
    with camera(frames, *dropped), rig.flight(*GIGE, f"sensor.lines={LINES}") as vehicle:
        flown = rig.outcome(vehicle)
    assert (flown["lines_in"], flown["lines_lost"]) == (LINES, len(dropped))
    assert rig.lost_lines(rig.map_in("flown")) == dropped


def test_a_gige_camera_that_drops_out_is_opened_again() -> None:
    leave_the_network()
    frames = rig.prepare(LINES).transpose(0, 2, 1)

    def recorded() -> int:
        return sum(raw.stat().st_size // frames[0].nbytes for raw in Path("raw").glob("*/raw.img"))

    with camera(frames) as first, rig.flight(*GIGE, "recording.dir=raw") as vehicle:
        rig.wait_until(lambda: recorded() > 64)
        first.kill()
        first.wait()
        time.sleep(3)
        with camera(frames):
            before = recorded()
            rig.wait_until(lambda: recorded() > before + 300)
            back = recorded()
            rig.wait_until(lambda: recorded() > back + 200)
            vehicle.terminate()
            flown = rig.outcome(vehicle)
    lost = rig.lost_lines(rig.map_in("flown"))
    print("lines lost while it was away:", flown["lines_lost"])
    assert len(lost) == flown["lines_lost"] >= 290
    assert lost == list(range(lost[0], lost[-1] + 1))


def test_the_built_in_fake_flies_from_its_camera_file_and_refuses_what_it_cannot_do() -> None:
    rig.need("swathe-aravis.so")
    rig.prepare(64, 256, 32)
    fake = (
        "sensor.genicam=fake",
        f"camera.file={rig.SOURCE}/config/cameras/aravis-fake.yaml",
        "camera.wavelengths_nm=" + str(rig.swathe("info", "cube.hdr")["wavelengths_nm"]),
    )
    with rig.flight(*fake, "sensor.lines=70") as vehicle:
        assert rig.outcome(vehicle)["lines_in"] == 70
    assert rig.map_in("flown").shape == (70, 256)
    for setting, phrase in {
        "camera.samples=5000": "5000 x 32",
        "camera.pixel_format=Mono12p": "Mono12p",
        "camera.features=Sparkle=1": "Sparkle",
        "camera.line_rate_hz=900000": "camera.line_rate_hz",
    }.items():
        assert phrase in rig.refusal("swathed", "mission.yaml", *rig.sets(*fake, setting))


def test_every_camera_file_is_valid() -> None:
    for file in (rig.SOURCE / "config/cameras").glob("*.yaml"):
        Path("mission.yaml").write_text(f"camera:\n  file: {file}\n  exposure_ms: 0.75\n")
        settings = rig.swathe("info", "mission.yaml")["settings"]
        assert int(settings["camera.bands"]) > 0 and settings["camera.exposure_ms"] == "0.75"
