"""Autopilots that misbehave, played by pymavlink, and a real one's telemetry log."""

import json
import math
import os
import socket
import threading
import time
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import SkipTest

import numpy as np
import rig

FRESH, STALE = 1, 2
NORTH_DEG_S = 1e-4
ROLL, PITCH, YAW = 0.1, -0.05, 2.0


class StandIn:
    """System 7, flying evenly north. It sends only the streams that it has been asked for."""

    def __init__(self, most_hz: float = 100, clock_rate: float = 1) -> None:
        from pymavlink.dialects.v20 import common

        self.link = common.MAVLink(None, 7, 1)
        self.link.robust_parsing = True
        self.most_hz, self.clock_rate = most_hz, clock_rate
        self.zero = time.time()
        self.port = None  # A descriptor.
        self.greeted = False
        self.refused = []
        self.fix = 3
        self.extras = lambda ms: []
        self.streams = set()
        self.booted = self.zero - 600

    def reboot(self) -> None:
        self.booted, self.streams, self.greeted = time.time(), set(), False

    def answers(self) -> Iterator[Any]:
        for message in self.link.parse_buffer(os.read(self.port, 4096)) or []:
            self.greeted |= message.get_type() == "HEARTBEAT"
            if message.get_type() == "COMMAND_LONG" and message.target_system == 7:
                denied = 1e6 / message.param2 > self.most_hz
                (self.refused.append if denied else self.streams.add)(message.param1)
                yield self.link.command_ack_encode(message.command, 2 * denied)

    def reports(self) -> list[Any]:
        link, now = self.link, time.time()
        ms = int((now - self.booted) * self.clock_rate * 1000)
        if self.fix >= 3:
            self.latitude = round((47 + NORTH_DEG_S * (now - self.zero)) * 1e7)
        place = (self.latitude, 8 * 10**7, 520000)
        asked = [
            link.attitude_encode(ms, ROLL, PITCH, YAW, 0, 0, 0),
            link.global_position_int_encode(ms, *place, 120000, 0, 0, 0, 0),
            link.gps_raw_int_encode(ms * 1000, self.fix, *place, 100, 100, 0, 0, 12),
            link.system_time_encode(int(now * 1e6), ms),
        ]
        messages = [m for m in asked if m.get_msgId() in self.streams]
        return [link.heartbeat_encode(1, 3, 0, 0, 4), *messages, *self.extras(ms)]

    def play(self, stop: threading.Event) -> None:
        while not stop.wait(0.025):
            if self.port is None:
                continue
            messages = []
            with suppress(OSError, TypeError):
                messages += self.answers()
            with suppress(OSError, TypeError):
                if self.greeted:
                    frames = [
                        m if isinstance(m, bytes) else m.pack(self.link)
                        for m in messages + self.reports()
                    ]
                    os.write(self.port, b"".join(frames))


def recorded() -> rig.Array:
    """The recording's track so far, with a row for each line."""
    values = np.concatenate([[], *(np.fromfile(t) for t in Path("raw").glob("*/track.img"))])
    return values[: len(values) // 12 * 12].reshape(-1, 12)


def wait_for_poses(state: int, count: int = 50) -> rig.Array:
    """Gives the next `count` lines in a row whose poses are in that state."""
    first, found = len(recorded()), []

    def have_come() -> bool:
        found[:] = recorded()[first:][-count:]
        return len(found) == count and all(line[2] == state for line in found)

    rig.wait_until(have_come)
    return np.array(found)


def wait_for_event(kind: str, reason: str) -> None:
    def has_come() -> bool:
        logs = Path("flown/flights").glob("*/log.jsonl")
        lines = [line for log in logs for line in log.read_text().split("\n")[:-1]]
        return any(
            kind in row.values() and reason in row.values() for row in map(json.loads, lines)
        )

    rig.wait_until(has_come)


def expect_right_poses(autopilot: StandIn, angles: Sequence[float] = (ROLL, PITCH, YAW)) -> None:
    lines = wait_for_poses(FRESH)
    late_s = np.abs((lines[:, 3] - 47) / NORTH_DEG_S - (lines[:, 1] - autopilot.zero))
    print(f"off by {np.median(late_s):.3f} s, and at most {late_s.max():.3f}")
    assert np.median(late_s) < 0.1
    assert np.allclose(lines[:, 4:9], [8, 120, *np.degrees(angles)], atol=0.01), lines[-1]


@contextmanager
def flying(autopilot: StandIn, *settings: str) -> Iterator[None]:
    rig.prepare(30000, samples=8, bands=8)
    stop = threading.Event()
    threading.Thread(target=autopilot.play, args=(stop,), daemon=True).start()
    sensor = ("sensor.replay=cube.hdr", "sensor.line_rate_hz=100", "recording.dir=raw")
    with rig.flight(*sensor, *settings):
        yield
    stop.set()


def accept(server: socket.socket) -> socket.socket:
    server.settimeout(rig.PATIENCE_S)
    peer, _ = server.accept()
    peer.setblocking(False)
    return peer


def test_a_plane_behind_a_router_refuses_a_rate_loses_its_fix_and_reboots() -> None:
    from pymavlink.dialects.v20 import common

    plane, station = StandIn(most_hz=40), common.MAVLink(None, 255, 1)
    plane.link.signing.secret_key, plane.link.signing.sign_outgoing = bytes(32), True
    plane.link.signing.allow_unsigned_callback = lambda *_: True
    foreign = station.heartbeat_encode(6, 8, 0, 0, 4).pack(station)
    with socket.create_server(("127.0.0.1", 0)) as router:
        place = f"pose.mavlink=tcp://127.0.0.1:{router.getsockname()[1]}"
        with flying(plane, place):
            with accept(router) as dropped:
                dropped.send(foreign + foreign[:-3])
            with accept(router) as peer:
                plane.port = peer.fileno()
                expect_right_poses(plane)
                plane.extras = lambda ms: [
                    plane.link.attitude_quaternion_encode(ms + 5, 1, 0, 0, 0, 0, 0, 0)
                ]
                expect_right_poses(plane)

                plane.fix = 1
                wait_for_poses(STALE)
                wait_for_event("fix_failed", "no_fix")
                plane.fix = 3
                plane.reboot()
                wait_for_event("autopilot_degraded", "rebooted")
                expect_right_poses(plane)
    assert plane.refused == [30]


def test_an_autopilot_on_usb_comes_late_waits_for_a_heartbeat_and_is_unplugged() -> None:
    px4 = StandIn()

    @contextmanager
    def plugged_in() -> Iterator[None]:
        with ExitStack() as plug:
            ours, theirs = os.openpty()
            tty.setraw(theirs)
            os.set_blocking(ours, False)
            Path("ttyACM0").symlink_to(os.ttyname(theirs))
            for end in (ours, theirs):
                plug.callback(os.close, end)
            px4.port = ours
            yield
            px4.port, px4.greeted = None, False
            Path("ttyACM0").unlink()

    with flying(px4, "pose.mavlink=ttyACM0"):
        wait_for_event("autopilot_failed", "silent")
        with plugged_in():
            expect_right_poses(px4)
        wait_for_poses(STALE, 1)
        with plugged_in():
            expect_right_poses(px4)


def test_a_slow_simulator_with_a_gimbal_gives_the_cameras_poses() -> None:
    from pymavlink.dialects.v20 import common
    from scipy.spatial.transform import Rotation

    simulator, gimbal = StandIn(clock_rate=0.9), common.MAVLink(None, 7, 154)
    turn = Rotation.from_euler("ZYX", [30, -80, 5], degrees=True)
    x, y, z, w = turn.as_quat()

    def report(flags: int) -> None:
        simulator.extras = lambda ms: [
            gimbal.gimbal_device_attitude_status_encode(
                0, 0, ms - 500000, flags, [w, x, y, z], 0, 0, 0, 0, math.nan, math.nan
            ).pack(gimbal)
        ]

    def angles(heading: float) -> Sequence[float]:
        in_earth = Rotation.from_euler("Z", heading) * turn
        axis, side = in_earth.apply([1, 0, 0]), in_earth.apply([0, 1, 0])
        camera = Rotation.from_matrix(np.stack([np.cross(side, axis), side, axis], axis=1))
        return camera.as_euler("ZYX")[::-1]

    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(rig.PATIENCE_S)
        place = f"pose.mavlink=udpout://localhost:{udp.getsockname()[1]}"
        with flying(simulator, place, "pose.gimbal=forward"):
            udp.connect(udp.recvfrom(4096)[1])
            simulator.port = udp.fileno()
            in_vehicle_frame, yaw_lock = 32, 16
            report(in_vehicle_frame | yaw_lock)
            wait_for_event("autopilot_degraded", "clock_rate")
            expect_right_poses(simulator, angles(YAW))
            report(yaw_lock)
            wait_for_poses(FRESH)
            expect_right_poses(simulator, angles(0))
            simulator.extras = lambda ms: []
            wait_for_poses(STALE)


def play_telemetry_log(speed: float) -> None:
    """Sends vtol.tlog's bytes as the autopilot's clock paced them, `speed` times as fast."""
    from pymavlink import mavutil

    log = mavutil.mavlink_connection(str(rig.data("flight/vtol.tlog")), dialect="ardupilotmega")
    messages = list(iter(log.recv_msg, None))

    def series(kind: str, *fields: str) -> rig.Array:
        rows = {m.time_boot_ms: m for m in messages if m.get_type() == kind}
        return np.array([[t / 1000, *(getattr(rows[t], f) for f in fields)] for t in sorted(rows)])

    places = series("GLOBAL_POSITION_INT", "lat", "lon", "relative_alt") / [1, 1e7, 1e7, 1e3]
    turns = series("ATTITUDE", "roll", "pitch", "yaw")
    turns[:, 1:] = np.degrees(np.unwrap(turns[:, 1:], axis=0))
    first_s, last_s = turns[[0, -1], 0]

    rig.prepare(round((last_s - first_s) / speed * 100), samples=8, bands=8)
    sensor = ("sensor.replay=cube.hdr", "sensor.line_rate_hz=100", "recording.dir=raw")
    with socket.create_server(("127.0.0.1", 0)) as server:
        place = f"pose.mavlink=tcp://127.0.0.1:{server.getsockname()[1]}"
        with rig.flight(*sensor, place) as vehicle, accept(server) as peer:
            peer.setblocking(True)
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            rig.wait_until(lambda: len(recorded()))
            start = time.time()
            with suppress(ConnectionError):
                for message in messages:
                    if message.get_type() in ("ATTITUDE", "GLOBAL_POSITION_INT"):
                        due = start + (message.time_boot_ms / 1000 - first_s) / speed
                        time.sleep(max(due - time.time(), 0))
                    peer.sendall(message.get_msgbuf())
            rig.outcome(vehicle)

    track = rig.read("flown/track.hdr")[:, 0]
    fresh = track[track[:, 2] == FRESH]
    # Each pose must be pymavlink's at one moment, near the one at which its line came.
    nearby_s = np.arange(-0.05, 0.05, 0.002 / speed)
    errors = []
    for line in fresh[:: max(len(fresh) // 1000, 1)]:
        times = first_s + (line[1] - start + nearby_s) * speed
        wanted = [np.interp(times, s[:, 0], s[:, i]) for s in (places, turns) for i in (1, 2, 3)]
        off = np.stack(wanted, axis=1) - line[3:9]
        metres = np.linalg.norm(off[:, :3] * [111e3, 91e3, 1], axis=1)
        degrees = np.abs((off[:, 3:] + 180) % 360 - 180).max(axis=1)
        best = (metres + degrees).argmin()
        errors.append((metres[best], degrees[best]))
    metres, degrees = np.percentile(errors, 80, axis=0)
    print(f"{len(fresh)} of {len(track)} poses are fresh; 80% within {metres} m and {degrees} deg")
    assert len(fresh) > len(track) / 2 and metres < 0.03 and degrees < 0.03


def test_a_telemetry_log_gives_the_poses_that_pymavlink_reads_from_it() -> None:
    play_telemetry_log(speed=20)


def test_a_long_pose_log_stays_within_the_memory_plan() -> None:
    if rig.is_sanitized():
        raise SkipTest("no plan counts AddressSanitizer's memory")
    rig.prepare(128)
    rows = (f"{i / 50:.2f},{47.3 + i * 1e-7:.7f},11.8,100,1.5,-0.4,130\n" for i in range(120000))
    Path("poses.csv").write_text("time,lat,lon,alt,roll,pitch,yaw\n" + "".join(rows))
    log = ("pose.log=poses.csv", "camera.line_rate_hz=100", "pose.first_line_s=2000")
    with rig.flight("sensor.replay=cube.hdr", *log) as vehicle:
        memory = rig.outcome(vehicle)["memory"]
    assert memory["peak_bytes"] <= memory["planned_bytes"], memory
    assert abs(rig.read("flown/track.hdr")[0, 0, 3] - 47.31) < 1e-7


def test_a_place_that_can_never_be_an_autopilot_is_refused() -> None:
    rig.prepare(64)
    for place in ("udpout:127.0.0.1:14550", "tcp://router:5760", "tcp://127.0.0.1", "ftp://a:1"):
        settings = rig.sets("sensor.replay=cube.hdr", f"pose.mavlink={place}")
        assert "tcp://ADDRESS:PORT" in rig.refusal("swathed", "mission.yaml", *settings)
