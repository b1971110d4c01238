"""Lines from other programs, and their recording."""

import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import rig

CAMERA = "camera.header=cube.hdr"


def test_a_fed_cube_gives_the_map_of_its_replay() -> None:
    rig.prepare(300)
    place = f"tcp://127.0.0.1:{rig.free_port()}"
    with rig.flight(f"sensor.stream={place}", CAMERA) as vehicle:
        fed = rig.swathe("feed", "cube.hdr", "--to", place, "--line-rate-hz", 1000)
        assert rig.outcome(vehicle)["lines_lost"] == 0
    assert fed["seconds"] >= 0.299
    assert np.array_equal(rig.map_in("flown"), rig.replay("cube.hdr"))


def test_exactly_the_lines_that_a_feed_spoils_are_lost_and_its_recording_replays_alike() -> None:
    rig.prepare(500)
    Path("faults.yaml").write_text(
        "seed: 7\njitter_ms: 2\nburst_share: 0.01\ndrop_share: 0.05\nrepeat_share: 0.05\n"
        "damage_share: 0.05\nstall_at_line: 200\nstall_s: 0.5\n"
    )
    place = f"ipc://{Path.cwd()}/lines"
    with rig.flight(f"sensor.stream={place}", CAMERA, "recording.dir=raw") as vehicle:
        fed = rig.swathe(
            "feed", "cube.hdr", "--to", place, "--line-rate-hz", 2000, "--faults", "faults.yaml"
        )
        flown = rig.outcome(vehicle)
    print({key: fed[key] for key in ("dropped", "repeated", "damaged")}, flown["lines_lost"])
    assert min(fed["dropped"], fed["repeated"], fed["damaged"]) > 10
    assert (flown["lines_in"], flown["lines_lost"]) == (500, len(fed["lost_lines"]))
    assert rig.lost_lines(rig.map_in("flown")) == fed["lost_lines"]

    assert flown["recording"]["lines_recorded"] == flown["lines_processed"]
    again = rig.replay(flown["recording"]["header"])
    assert np.array_equal(again, rig.map_in("flown")[: len(again)])
    assert not rig.map_in("flown")[len(again) :].any()


def test_the_example_of_the_manual_feeds_a_flight() -> None:
    import zmq  # noqa: F401

    cube = rig.prepare(200)
    place = f"tcp://127.0.0.1:{rig.free_port()}"
    example = rig.SOURCE / "docs/stream_example.py"
    assert example.read_text().split("\n\n", 1)[1] in (rig.SOURCE / "docs/streams.md").read_text()
    with rig.flight(f"sensor.stream={place}", CAMERA) as vehicle:
        subprocess.run(
            [sys.executable, example, place, "cube.img", str(cube[0].nbytes)], check=True
        )
        rig.outcome(vehicle)
    assert np.array_equal(rig.map_in("flown"), rig.replay("cube.hdr"))


def test_bare_lines_of_a_wrong_size_are_lost_in_their_places() -> None:
    import zmq

    cube = rig.prepare(130)
    spoiled = [0, 5, *range(40, 90), 129]
    place = f"tcp://127.0.0.1:{rig.free_port()}"
    with (
        rig.flight(f"sensor.stream={place}", CAMERA) as vehicle,
        zmq.Context() as context,
        context.socket(zmq.PUSH) as sender,
    ):
        sender.connect(place)
        for number, line in enumerate(cube):
            sender.send(line.T.tobytes()[: 100 if number in spoiled else None])
        sender.send(b"")
        assert rig.outcome(vehicle)["lines_in"] == 130
    assert rig.lost_lines(rig.map_in("flown")) == spoiled


def test_bare_lines_come_through_standard_input() -> None:
    cube = rig.prepare(130)
    Path("pixels").write_bytes(cube.astype("<f4").tobytes())
    layout = ("camera.samples=40", "camera.bands=16", "camera.pixel_format=float32")
    with (
        open("pixels", "rb") as lines,
        rig.flight(
            "sensor.stream=-", *layout, "camera.orientation=pixel-rows", stdin=lines.fileno()
        ) as vehicle,
    ):
        rig.outcome(vehicle)
    assert np.array_equal(rig.map_in("flown"), rig.replay("cube.hdr"))


def test_frames_packed_as_the_manual_says_come_through_a_named_pipe() -> None:
    cube = rig.prepare(100)
    os.mkfifo("pipe")
    with rig.flight("sensor.stream=pipe", CAMERA, "sensor.lines=90") as vehicle:
        with open("pipe", "wb", buffering=0) as pipe:
            for number in sorted(set(range(90)) - {5, 64}):
                pose = (47 + number * 1e-6, 8, 100, 0, 0, 0)
                frame = struct.pack("<4sIQqddffffIHBB", b"SWL1", 1, number, 0, *pose, 40, 16, 2, 0)
                frame += cube[number].T.tobytes()
                pipe.write(frame + struct.pack("<I", zlib.crc32(frame)))
        assert rig.outcome(vehicle)["lines_in"] == 90
    assert rig.lost_lines(rig.map_in("flown")) == [5, 64]
    assert abs(rig.read("flown/track.hdr")[33, 0, 3] - 47.000033) < 5e-8


def test_a_recording_cut_by_a_kill_replays_to_its_last_whole_line() -> None:
    cube = rig.prepare(3000)
    line_bytes = cube[0].nbytes
    settings = ("sensor.replay=cube.hdr", "sensor.line_rate_hz=300", "recording.dir=raw")
    with rig.flight(*settings, "budget.tier=0") as vehicle:
        rig.wait_until(
            lambda: any(
                raw.stat().st_size > 200 * line_bytes for raw in Path("raw").glob("*/raw.img")
            )
        )
        vehicle.kill()
        vehicle.wait()
    (raw,) = Path("raw").glob("*/raw.img")
    os.truncate(raw, 192 * line_bytes + 100)
    assert np.array_equal(rig.replay(raw.with_suffix(".hdr")), rig.replay("cube.hdr")[:192])


def test_a_full_or_unwritable_recording_does_not_stop_the_flight() -> None:
    rig.prepare(2000)
    fly = ("sim", "cube.hdr", "-c", "mission.yaml", "-o", "out")
    full = rig.swathe(*fly, *rig.sets("recording.dir=raw", "recording.limit_mib=1"))
    assert full["lines_processed"] == 2000
    assert 500 < full["recording"]["lines_recorded"] < 1000
    assert sum(file.stat().st_blocks * 512 for file in Path("raw").glob("*/*")) <= 1 << 20
    broken = rig.swathe(*fly, *rig.sets("recording.dir=cube.img/raw"))
    assert (broken["lines_processed"], broken["recording"]["lines_missed"]) == (2000, 2000)


def test_a_live_sensor_that_is_ill_described_is_refused() -> None:
    rig.prepare(64)
    for settings, phrase in {
        ("sensor.stream=-",): "camera.header",
        ("sensor.stream=absent", CAMERA): "absent",
        ("sensor.stream=-", CAMERA, "camera.bands=3"): "camera.bands is 3",
        ("sensor.stream=-", "camera.samples=4", "camera.bands=3"): "16 bands",
        ("sensor.stream=-", "sensor.replay=cube.hdr"): "only one of",
        ("sensor.replay=cube.hdr", "pose.mavlink=cube.img"): "serial port",
    }.items():
        assert phrase in rig.refusal("swathed", "mission.yaml", *rig.sets(*settings))
