"""Poses from pymavlink and from logs, down to a GeoTIFF that GDAL reads."""

import math
import os
import socket
import threading
import time
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import rig

TURN_RAD_S = 0.5
NORTH_DEG_S = 1e-4


def fly_with_autopilot(
    place: str, send: Callable[[bytes], object], take: Callable[[], bytes]
) -> None:
    """Plays an autopilot that turns and flies north evenly, and then falls silent."""
    from pymavlink.dialects.v20 import common

    rig.prepare(600)
    link, gimbal = common.MAVLink(None, 7, 1), common.MAVLink(None, 7, 154)
    heard: list[Any] = []
    zero, silent = time.time(), threading.Event()

    def play() -> None:
        while not silent.wait(0.02):
            ms = int((time.time() - zero) * 1000)
            latitude = round((47 + NORTH_DEG_S * ms / 1000) * 1e7)
            yaw = math.remainder(TURN_RAD_S * ms / 1000, math.tau)
            messages = [
                link.attitude_encode(ms, 0.1, -0.05, yaw, 0, 0, 0).pack(link),
                link.statustext_encode(6, b"\xfd\xfe noise").pack(link),
                gimbal.attitude_encode(ms, 1, 1, 1, 0, 0, 0).pack(gimbal),
                link.global_position_int_encode(
                    ms, latitude, 8 * 10**7, 520000, 120000, 0, 0, 0, 0
                ).pack(link),
            ]
            with suppress(BlockingIOError):
                send(b"".join(messages))
                heard.extend(link.parse_buffer(take()) or [])

    player = threading.Thread(target=play, daemon=True)
    settings = ("sensor.replay=cube.hdr", "sensor.line_rate_hz=100", "recording.dir=raw")
    with rig.flight(*settings, f"pose.mavlink={place}") as vehicle:
        player.start()
        rig.wait_until(
            lambda: any(t.stat().st_size > 300 * 96 for t in Path("raw").glob("*/track.img"))
        )
        silent.set()
        player.join()
        rig.outcome(vehicle)

    track = rig.read("flown/track.hdr")[:, 0]
    assert track[-1, 2] == 2, "the last pose is stale"
    fresh = track[50:280]
    assert (fresh[:, 2] == 1).all()
    seconds = fresh[:, 1] - zero
    late_s = np.abs((fresh[:, 3] - 47) / NORTH_DEG_S - seconds)
    turned = np.angle(np.exp(1j * (np.radians(fresh[:, 8]) - TURN_RAD_S * seconds)))
    print(f"off by {late_s.max():.4f} s in position, {np.abs(turned).max():.4f} rad in yaw")
    assert np.median(late_s) < 0.05 and np.median(np.abs(turned)) < 0.05 * TURN_RAD_S
    assert np.allclose(fresh[:, 4:8], [8, 120, math.degrees(0.1), math.degrees(-0.05)], atol=1e-3)
    assert {(m.get_srcSystem(), m.get_srcComponent()) for m in heard} == {(7, 191)}
    assert any(m.get_type() == "HEARTBEAT" for m in heard)


def test_poses_come_from_pymavlink_over_udp() -> None:
    address = ("127.0.0.1", rig.free_port(socket.SOCK_DGRAM))
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        place = f"udp://{address[0]}:{address[1]}"
        fly_with_autopilot(place, lambda data: udp.sendto(data, address), lambda: udp.recv(4096))


def test_poses_come_from_pymavlink_over_a_serial_port() -> None:
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    fly_with_autopilot(
        os.ttyname(theirs), lambda data: os.write(ours, data), lambda: os.read(ours, 4096)
    )


def test_a_silent_autopilot_is_asked_for_its_poses_in_words_that_pymavlink_reads() -> None:
    from pymavlink.dialects.v10 import common as first_version
    from pymavlink.dialects.v20 import common

    rig.prepare(64)
    address = ("127.0.0.1", rig.free_port(socket.SOCK_DGRAM))
    old, link = first_version.MAVLink(None, 3, 1), common.MAVLink(None)
    settings = ("sensor.replay=cube.hdr", "sensor.line_rate_hz=0.1")
    heard: list[Any] = []
    with (
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        rig.flight(*settings, f"pose.mavlink=udp://{address[0]}:{address[1]}"),
    ):
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(0.1)

        def answered() -> bool:
            udp.sendto(old.heartbeat_encode(2, 3, 0, 0, 4).pack(old) * 2, address)
            with suppress(TimeoutError):
                heard.extend(link.parse_buffer(udp.recv(4096)))
            return bool(heard)

        rig.wait_until(answered)
    asked = {(m.target_system, m.command, m.param1, m.param2) for m in heard[1:]}
    assert asked == {(3, 511, 30, 20000), (3, 511, 33, 50000)}


LINES, SAMPLES, RATE_HZ, FIELD_DEG, TERRAIN_M, PIXEL_M = 900, 200, 50, 30, 400, 0.27
BORESIGHT_DEG = (1.5, -2, 3)


def state_at(seconds: rig.Array) -> rig.Array:
    """East, north, altitude, roll, pitch and yaw along a rolling turn through south."""
    yaw = np.radians(130 + 5 * seconds)
    radius = 12 / np.radians(5)
    roll, pitch = 6 + 7 * np.sin(1.3 * seconds), 2 * np.sin(0.9 * seconds)
    altitude = TERRAIN_M + 100 + 3 * np.sin(0.5 * seconds)
    east, north = -radius * np.cos(yaw), radius * np.sin(yaw)
    return np.stack([east, north, altitude, roll, pitch, np.degrees(yaw)], axis=1)


def ground_points(mirrored: bool) -> rig.Array:
    """Metres east and north of each pixel, by SciPy's rotations."""
    from scipy.spatial.transform import Rotation

    states = state_at(np.arange(LINES) / RATE_HZ)
    across = ((np.arange(SAMPLES) + 0.5) / SAMPLES * 2 - 1) * np.tan(np.radians(FIELD_DEG / 2))
    rays = np.stack([0 * across, -across if mirrored else across, 1 + 0 * across])
    turns = Rotation.from_euler("ZYX", states[:, :2:-1], degrees=True)
    turns *= Rotation.from_euler("ZYX", BORESIGHT_DEG[::-1], degrees=True)
    north, east, down = (turns.as_matrix() @ rays).transpose(1, 0, 2)
    reach = (states[:, 2:3] - TERRAIN_M) / down
    return np.stack([states[:, :1] + reach * east, states[:, 1:2] + reach * north], axis=2)


def check_targets(latitude: float, longitude: float, mirrored: bool) -> None:
    from osgeo import gdal, osr

    rig.need("swathe-gdal")
    local = osr.SpatialReference()
    local.ImportFromProj4(f"+proj=aeqd +lat_0={latitude} +lon_0={longitude} +datum=WGS84")
    globe = local.CloneGeogCS()
    globe.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    seconds = np.arange(-10, 20 * LINES // RATE_HZ + 10) / 20
    states = state_at(seconds)
    places = osr.CoordinateTransformation(local, globe).TransformPoints(states[:, :2].tolist())
    rows = ["Time (s);Latitude;Longitude;Altitude (m);Roll;Pitch;Heading"]
    for second, (lon, lat, _), state in zip(seconds, places, states, strict=True):
        values = (second + 1000, lat, lon, *state[2:5], math.remainder(state[5], 360))
        rows.append(";".join(f"{value:.9f}".replace(".", ",") for value in values))
    Path("poses.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")

    points = ground_points(mirrored)
    targets = np.round(points[60::130, 15::85].reshape(-1, 2), 1)
    on_target = (np.linalg.norm(points[:, :, None] - targets, axis=3) < 3 * PIXEL_M).any(axis=2)
    spectra = np.array([np.linspace(1000, 2000, 8), np.linspace(2500, 900, 8)])
    noise = np.random.default_rng(1).normal(0, 5, (LINES, SAMPLES, 8))
    np.save("cube.npy", (spectra[on_target.astype(int)] + noise).astype("u2"))
    np.save("truth.npy", on_target.astype("u1") + 1)
    rig.train("cube.npy", "truth.npy", "train.embedding=pca", "train.region_pixels=0")
    geometry = (
        f"camera.field_of_view_deg={FIELD_DEG}",
        f"camera.boresight_deg={list(BORESIGHT_DEG)}",
        f"camera.first_sample_side={'right' if mirrored else 'left'}",
        f"pose.terrain_m={TERRAIN_M}",
    )
    log = ("pose.log=poses.csv", "pose.first_line_s=1000", f"camera.line_rate_hz={RATE_HZ}")
    rig.replay("cube.npy", *geometry, *log, out="flown")

    picture = gdal.Open("flown/classes.tif")
    left, size, _, top, _, _ = picture.GetGeoTransform()
    labels = np.frombuffer(picture.ReadRaster(), "u2").reshape(picture.RasterYSize, -1)
    cells = [(left + (c + 0.5) * size, top - (r + 0.5) * size) for r, c in np.argwhere(labels == 2)]
    to_local = osr.CoordinateTransformation(picture.GetSpatialRef(), local)
    found = np.array(to_local.TransformPoints(cells))[:, :2]
    nearest = np.linalg.norm(found[:, None] - targets, axis=2).argmin(axis=1)
    errors = [np.linalg.norm(found[nearest == i].mean(axis=0) - t) for i, t in enumerate(targets)]
    print(f"{len(targets)} targets are within {max(errors):.3f} m; a GeoTIFF pixel is {size} m")
    assert max(errors) < min(size, PIXEL_M)
    inside = (labels[:-2, 1:-1] > 0) & (labels[2:, 1:-1] > 0) & (labels[1:-1, :-2] > 0)
    assert labels[1:-1, 1:-1][inside & (labels[1:-1, 2:] > 0)].all(), "the swath has no holes"

    rig.swathe("geotiff", "flown/classes.hdr", "-o", "coarse.tif", "--pixel-m", 2)
    assert gdal.Open("coarse.tif").GetGeoTransform()[1] == 2
    too_high = ("geotiff", "flown/classes.hdr", "-o", "none.tif", "--terrain-m", 900)
    assert "above the terrain" in rig.refusal("swathe", *too_high)
    rig.replay("cube.npy", out="flown")
    assert not Path("flown/classes.tif").exists(), "a flight without poses leaves no old GeoTIFF"


def test_targets_flown_with_roll_and_a_turn_land_within_a_pixel() -> None:
    check_targets(47.3, 11.8, mirrored=False)


def test_targets_land_within_a_pixel_in_the_south_and_across_the_date_line() -> None:
    check_targets(-16.8, 179.999, mirrored=True)
