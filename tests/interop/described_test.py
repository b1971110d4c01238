"""Rasters and detections that a station has never heard of, down to files that GDAL reads."""

import importlib
import math
import sys
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import rig

LINES, SAMPLES = 40, 20
# LINES by SAMPLES unknown labels, coded. Every decision is the likely one, so every byte is 0.
UNKNOWN_LABELS = bytes(5)
MAP_INFO = b"UTM, 1, 1, 500000, 4000000, 20, 20, 16, North, WGS-84"


def protocol() -> ModuleType:
    sys.path.append(str(rig.BUILD / "share/subscriber"))
    return importlib.import_module("wire_pb2")


def depth_tile(wire: ModuleType, first_line: int, value: float) -> object:
    """Ten lines of one value, coded exactly, in a Zstandard frame of one raw block."""
    planes = np.full(10 * SAMPLES, 2 * int(np.float32(value).view("u4")), "<u4").view("u1")
    raw = planes.reshape(-1, 4).T.tobytes()
    frame = b"\x28\xb5\x2f\xfd\xa0" + len(raw).to_bytes(4, "little")
    frame += (len(raw) << 3 | 1).to_bytes(3, "little") + raw
    cube = wire.CodedCube(lines=1, samples=SAMPLES, bands=10, type=7, planes=4, zstd=frame)
    cube.predictors.extend([0] * 40)
    tile = wire.RasterTile(name=b"depth", type=1, unit=b"m", values=cube.SerializeToString())
    tile.first_line, tile.lines, tile.samples = first_line, 10, SAMPLES
    tile.ramp.add(value=0, rgb=0x0000C8)
    tile.ramp.add(value=10, rgb=0xC86400)
    return wire.Message(raster_tile=tile)


def deliver(wire: ModuleType, messages: list[Any]) -> None:
    """Sends a flight, last message first, to a station whose folder is `heard`."""
    import zmq

    place = f"ipc://{Path.cwd()}/radio"
    with rig.started("swathe", "ground", "--listen", place, "-o", "heard", "--json") as station:
        link = zmq.Context().socket(zmq.DEALER)
        link.setsockopt(zmq.RCVTIMEO, 1000 * rig.PATIENCE_S)
        link.connect(place)
        for sequence, message in reversed(list(enumerate(messages))):
            packet = wire.Packet(vehicle=b"kite", flight=1, sequence=sequence)
            packet.payload = message.SerializeToString()
            sealed = b"\x01" + packet.SerializeToString()
            link.send(sealed + zlib.crc32(sealed).to_bytes(4, "little"))
            link.recv()
        station.terminate()
        assert rig.outcome(station)["packets_refused"] == 0


def floats_in(path: str, unit: str) -> rig.Array:
    from osgeo import gdal

    picture = gdal.Open(path)
    band = picture.GetRasterBand(1)
    assert band.DataType == gdal.GDT_Float32 and math.isnan(band.GetNoDataValue())
    assert band.GetUnitType() == unit and band.GetColorTable() is None
    return np.frombuffer(picture.ReadRaster(), "f4").reshape(picture.RasterYSize, -1)


def test_a_raster_and_detections_are_placed_by_poses_and_read_by_gdal() -> None:
    from osgeo import ogr

    rig.need("swathe-gdal")
    wire = protocol()
    manifest = wire.Manifest(samples=SAMPLES, tile_lines=10, geometry={"field_of_view_deg": 20})
    # Flown north at 100 m.
    classes = wire.ClassTile(lines=LINES, samples=SAMPLES, labels=UNKNOWN_LABELS)
    classes.fixes.add(pose={"latitude": 47 * 10**8, "longitude": 9 * 10**8, "altitude_mm": 10**5})
    classes.fixes.add(line=LINES - 1, time_us=10**6, pose={"latitude": 1000 * (LINES - 1)})
    placed = wire.Detection(name=b"boat", score=2, place={"latitude_deg": 47, "longitude_deg": 9})
    placed.properties.add(name=b"hull", text='"ö"\n'.encode())
    messages = [
        wire.Message(manifest=manifest),
        wire.Message(class_tile=classes),
        depth_tile(wire, 0, 0),
        depth_tile(wire, 20, 1.25),
        wire.Message(detection=wire.Detection(name=b"boat", line=7)),
        wire.Message(detection=placed),
        wire.Message(flight_end={"lines": LINES}),
    ]
    deliver(wire, messages)

    depth = floats_in("heard/depth.tif", "m")
    column = depth[1:-1, depth.shape[1] // 2]
    quarters = [part[len(part) // 2] for part in np.array_split(column, 4)]
    assert np.array_equal(quarters, [np.nan, 1.25, np.nan, 0], equal_nan=True), "north is up"
    rig.swathe("geotiff", "heard/depth.hdr", "-o", "again.tif")
    assert np.array_equal(floats_in("again.tif", "m"), depth, equal_nan=True)

    source = ogr.Open("heard/boat.geojson")
    first, second = source.GetLayer()
    assert first.GetGeometryRef().GetPoint_2D() == (9, 47) and first["hull"] == '"ö"\n'
    assert second.GetGeometryRef() is None and second["line"] == 7


def test_the_product_of_the_manuals_outside_project_reaches_a_geotiff() -> None:
    rig.need("swathe-gdal")
    radio = f"ipc://{Path.cwd()}/radio"
    Path("survey.yaml").write_text(f"model: model\nlink.endpoint: {radio}\nproducts.edges: true\n")
    rig.log_of("survey", "train", "model", "train.edges.radius=3")
    with rig.started("swathe", "ground", "--listen", radio, "-o", "heard", "--json") as station:
        rig.log_of("survey", "fly", "survey.yaml")
        station.terminate()
        rig.outcome(station)

    # The camera draws diagonal strips 32 pixels wide, and the mean reaches 3 along each axis.
    edges = rig.read("heard/edges.hdr")[:, :, 0]
    across = np.indices(edges.shape).sum(axis=0) % 32
    assert edges[(across >= 6) & (across < 26)].max() < np.median(edges[across == 0]) / 4
    placed = floats_in("heard/edges.tif", "noise variances")
    assert np.isin(placed[~np.isnan(placed)], edges).all()
    assert np.nanmax(placed) == edges.max() and np.isfinite(placed).sum() >= edges.size


def test_a_float_raster_is_placed_by_its_map_info() -> None:
    from osgeo import gdal

    rig.need("swathe-gdal")
    wire = protocol()
    manifest = wire.Message(manifest={"samples": SAMPLES, "tile_lines": 10, "map_info": MAP_INFO})
    deliver(wire, [manifest, depth_tile(wire, 10, 1)])
    rig.swathe("geotiff", "heard/depth.hdr", "-o", "depth.tif")
    depth = floats_in("depth.tif", "m")
    assert depth.shape == (20, SAMPLES) and np.isnan(depth[:10]).all() and (depth[10:] == 1).all()
    assert gdal.Open("depth.tif").GetGeoTransform() == (500000, 20, 0, 4000000, 0, -20)
    envi = gdal.Open("heard/depth.img")
    assert math.isnan(envi.GetRasterBand(1).GetNoDataValue())
