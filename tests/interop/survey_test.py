"""Swathe as a MAVLink camera: before MAVSDK, and in the surveys of the stand-in autopilot."""

import json
import select
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import SkipTest

import numpy as np
import rig
from preflight_test import check, reasons
from rehearsal_test import SHIPPED, events_of, rehearse
from teaching_test import command, log_of

SYSTEM, CAMERA = 7, 100
PACED = ("sensor.replay=cube.hdr", "sensor.line_rate_hz=20", "tile.lines=16")

LENIENT = "expect:\n  mapped_share: {at_least: 0.9}\n  turn_share: {at_most: 0.3}\n"


class Router:
    """A parked autopilot, which passes messages between the vehicle and a ground station."""

    def __init__(self, station_port: int) -> None:
        from pymavlink.dialects.v20 import common

        self.own = common.MAVLink(None, SYSTEM, 1)
        self.parser = common.MAVLink(None)
        self.station = ("127.0.0.1", station_port)
        self.vehicle = None
        self.from_vehicle: list[Any] = []
        self.port = socket.socket(type=socket.SOCK_DGRAM)
        self.port.bind(("127.0.0.1", 0))
        self.setting = f"pose.mavlink=udpout://127.0.0.1:{self.port.getsockname()[1]}"

    def speak(self) -> None:
        ms = int(time.monotonic() * 1000) % 2**32
        for message in (
            self.own.heartbeat_encode(2, 3, 0, 0, 3),
            self.own.attitude_encode(ms, 0, 0, 0, 0, 0, 0),
            self.own.global_position_int_encode(ms, 47 * 10**7, 8 * 10**7, 0, 0, 0, 0, 0, 0),
            self.own.gps_raw_int_encode(ms * 1000, 3, 0, 0, 0, 100, 100, 0, 0, 12),
        ):
            for peer in filter(None, (self.station, self.vehicle)):
                self.port.sendto(message.pack(self.own), peer)

    def run(self, stop: threading.Event) -> None:
        spoke_at = 0.0
        while not stop.is_set():
            if time.monotonic() - spoke_at > 0.04:
                spoke_at = time.monotonic()
                self.speak()
            if not select.select([self.port], [], [], 0.01)[0]:
                continue
            data, sender = self.port.recvfrom(4096)
            if sender != self.station:
                self.vehicle = sender
                self.from_vehicle += self.parser.parse_buffer(data) or []
                self.port.sendto(data, self.station)
            elif self.vehicle:
                self.port.sendto(data, self.vehicle)

    def heard(self, kind: str) -> list[Any]:
        return [message for message in self.from_vehicle if message.get_type() == kind]


@contextmanager
def routed() -> Iterator[Router]:
    try:
        router = Router(rig.free_port(socket.SOCK_DGRAM))
    except ImportError as missing:
        raise SkipTest("pymavlink is not installed") from missing
    stop = threading.Event()
    thread = threading.Thread(target=router.run, args=(stop,))
    thread.start()
    try:
        yield router
    finally:
        stop.set()
        thread.join()
        router.port.close()


def wait_for_switch(*expected: str) -> None:
    """Until the pauses and resumptions so far are these."""

    def switches() -> list[str]:
        events = [r for r in log_of("flown") if r.get("kind") in ("paused", "resumed")]
        events.sort(key=lambda record: record["sequence"])
        return [f"{record['kind']}.{record['reason']}" for record in events]

    rig.wait_until(lambda: len(switches()) >= len(expected))
    assert switches() == list(expected)


def test_mavsdk_finds_the_camera_reads_it_and_starts_and_stops_capture() -> None:
    try:
        from mavsdk import ComponentType, Configuration, Mavsdk
        from mavsdk.plugins.camera import Camera, CameraError, Mode
    except ImportError as missing:
        raise SkipTest("mavsdk is not installed") from missing
    rig.prepare(4096)
    settings = (*PACED, "autopilot.camera=true", "autopilot.messages=true")
    with (
        routed() as router,
        Mavsdk(Configuration.create_with_component_type(ComponentType.GROUND_STATION)) as client,
        rig.flight(*settings, router.setting) as vehicle,
    ):
        client.add_any_connection(f"udpin://127.0.0.1:{router.station[1]}")
        camera = Camera(client.first_autopilot(rig.PATIENCE_S))
        storages = []
        camera.subscribe_storage(lambda update, _: storages.append(update.storage))
        rig.wait_until(lambda: camera.camera_list().cameras)
        (found,) = camera.camera_list().cameras
        assert (found.component_id, found.vendor_name) == (CAMERA, "Swathe")
        assert (found.model_name, found.horizontal_resolution_px) == ("vehicle", 40)
        camera.set_mode(CAMERA, Mode.PHOTO)
        rig.wait_until(lambda: any(m.mode_id == 0 for m in router.heard("CAMERA_SETTINGS")))
        try:
            camera.format_storage(CAMERA, 1)
            raise AssertionError("it claims to have formatted its storage")
        except CameraError:
            pass

        switches = ["paused.plan"]

        def expect(*more: str) -> None:
            switches.extend(more)
            wait_for_switch(*switches)

        expect()
        camera.start_video(CAMERA)
        expect("resumed.plan")
        rig.wait_until(lambda: storages and storages[-1].video_on)
        disk = shutil.disk_usage(".")
        assert storages[-1].total_storage_mib == disk.total >> 20
        assert 0 < storages[-1].available_storage_mib <= storages[-1].total_storage_mib
        camera.stop_video(CAMERA)
        expect("paused.plan")
        rig.wait_until(lambda: not storages[-1].video_on)
        camera.start_photo_interval(CAMERA, 1.0)
        expect("resumed.plan")

        # The ground's stop wins, and its start gives capture back to the pilot.
        command("flown", "stop")
        expect("paused.command")
        camera.stop_photo_interval(CAMERA)
        assert "paused until the plan" in command("flown", "start")["text"]
        expect("paused.plan")
        assert command("flown", "start")["text"] == "capture is started"
        expect("resumed.plan")
        rig.wait_until(lambda: router.heard("STATUSTEXT"))
        vehicle.terminate()
        flown = rig.outcome(vehicle)

    assert flown["lines_processed"] > 0 and flown["lines_paused"] > 0 == flown["lines_lost"]
    assert router.heard("STATUSTEXT")[0].text == "Swathe: capture stopped from the ground"
    assert {message.get_srcSystem() for message in router.heard("CAMERA_INFORMATION")} == {SYSTEM}
    # All that it ever asks of the autopilot is to send messages at some rate.
    assert {message.command for message in router.heard("COMMAND_LONG")} == {511}


def quick_battery(number: int, **changes: str) -> Path:
    """A shipped battery, flown faster and judged more leniently, since the machine may be busy."""
    text = (SHIPPED / f"survey-battery-{number}.yaml").read_text()
    text = text.split("expect:")[0] + LENIENT
    for old, new in {
        "../": f"{SHIPPED.parent}/",
        "survey:\n": "survey:\n  speed_m_s: 60\n",
        **changes,
    }.items():
        assert old in text
        text = text.replace(old, new)
    path = Path(f"battery-{number}{'-changed' * bool(changes)}.yaml")
    path.write_text(text)
    return path


def ground_pixels(flight: Path, samples: int) -> tuple[rig.Array, rig.Array, rig.Array]:
    """The field's row and column under each pixel of a flight, and each line's roll."""
    track = rig.read(flight / "track.hdr")[:, 0]
    latitude, longitude, height, roll, yaw = track[:, [3, 4, 5, 6, 8]].T[:, :, None]
    across = (np.arange(samples) + 0.5 - samples / 2) / 100
    right_m = height * np.tan(np.arctan(across) - np.radians(roll))
    north_m = (latitude - 40.47) * 111_044 - right_m * np.sin(np.radians(yaw))
    east_m = (longitude + 86.99) * 84_807 + right_m * np.cos(np.radians(yaw))
    return np.floor(-north_m).astype(int), np.floor(east_m).astype(int), roll[:, 0]


def check_field(*folders: str) -> None:
    """The flights must cover the field with its true classes, and lack the turns."""
    truth = rig.read("truth.hdr")[:, :, 0]
    field = np.zeros_like(truth)
    for folder in folders:
        (flight,) = Path(folder, "flights").iterdir()
        labels = rig.map_in(str(flight))
        rows, columns, roll = ground_pixels(flight, labels.shape[1])
        assert np.abs(roll[labels.any(axis=1)]).max() < 23, "the turns bank by 25 degrees"
        inside = (labels > 0) & (rows >= 0) & (rows < len(truth))
        inside &= (columns >= 0) & (columns < truth.shape[1])
        field[rows[inside], columns[inside]] = labels[inside]
    # A line that falls just short of a row of the field leaves it to its neighbours.
    covered = (field > 0) | (np.roll(field, 1, axis=0) > 0) | (np.roll(field, -1, axis=0) > 0)
    print("covered", covered.mean(), "right", (field == truth)[field > 0].mean())
    assert covered.mean() > 0.9 and (field == truth)[field > 0].mean() > 0.8


def test_px4_and_ardupilot_capture_the_strips_of_a_field_and_a_silence_loses_none() -> None:
    rig.prepare(96, 192)
    # The second strip is flown from 7.3 s to 8.9 s, and so its start is never heard.
    silence = {"expect:": "autopilot.silent: 3.8/9\nexpect:", "at_most: 0.3": "at_most: 1"}
    scenarios = (quick_battery(1), quick_battery(2), quick_battery(1, **silence))
    with ThreadPoolExecutor(len(scenarios)) as pool:
        px4, ardupilot, silent = pool.map(lambda s: rehearse(s, "compute.backend=cpu"), scenarios)
    for report in (px4, ardupilot):
        print({key: report["scenario"][key] for key in ("mapped_share", "turn_share")})
        assert events_of(report)["resumed.plan"] == 3
    check_field("battery-1", "battery-2")
    (outline,) = json.loads(Path("battery-1/field.geojson").read_text())["features"]
    corners = np.array(outline["geometry"]["coordinates"][0])
    assert np.allclose(np.ptp(corners, axis=0) * (84_807, 111_044), (192, 96), atol=0.1)

    assert events_of(silent)["capture_degraded.unguided"] == 1
    told = [event["text"] for event in silent["scenario"]["events"] if event["kind"] == "pilot"]
    assert "Swathe: autopilot failed, silent" in told, told


def test_a_survey_with_a_power_cut_has_one_track_and_a_second_run_replaces_its_flights() -> None:
    rig.prepare(96, 192)
    cut = quick_battery(1, **{LENIENT: "power: {cuts: 7.5/8}\n"})
    for _ in range(2):
        rehearse(cut, "compute.backend=cpu")
    folder = Path(cut.stem)
    assert [len(list((folder / name).iterdir())) for name in ("flights", "earlier_flights")] == [
        2,
        2,
    ]
    has_pose = rig.read(folder / "track.hdr")[:, 0, 3] != 0
    assert has_pose[rig.map_in(str(folder)).any(axis=1)].all()


def test_the_check_reads_the_boundary_and_compares_it_with_the_vehicles_place() -> None:
    rig.prepare(64)
    refusal = rig.refusal("swathed", "mission.yaml", *rig.sets(*PACED, "capture.only_armed=true"))
    assert "pose.mavlink is not set" in refusal
    Path("far.poly").write_text("48 8\n48.01 8\n48 8.01\n")
    with routed() as router:
        report = check(*PACED, router.setting, "capture.boundary=far.poly")
        assert report["go"] and "capture far_boundary" in reasons(report, "warning")
        assert any("111 km" in finding["text"] for finding in report["findings"])
        absent = rig.sets(*PACED, router.setting, "capture.boundary=absent.kml")
        assert "absent.kml" in rig.refusal("swathed", "mission.yaml", *absent)
