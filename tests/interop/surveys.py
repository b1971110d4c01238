"""Generated survey flights, and a geometry of their own that shares nothing with Swathe's."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import rig
from osgeo import gdal, osr
from rig import Array
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

gdal.UseExceptions()
osr.UseExceptions()

GLOBE, SPACE = "+proj=longlat +datum=WGS84", "+proj=geocent +datum=WGS84"
START_S, RATE_HZ = 1751292359.25, 20  # 2025-06-30T14:05:59.25Z
Ground = Callable[[Array], Array]  # From rows of longitude and latitude to heights.


def mosaic(*arguments: object) -> rig.Json:
    rig.need("swathe-gdal")
    return rig.swathe("mosaic", *arguments, "-o", "out.tif")


def refusal(*arguments: object) -> str:
    return rig.refusal("swathe", "mosaic", *arguments, "-o", "none.tif")


def warnings(*arguments: object) -> str:
    return rig.log_of("swathe", "mosaic", *arguments, "-o", "out.tif")


def measure(*arguments: object) -> tuple[float, float]:
    """The processor's seconds and the peak MiB of one mosaic."""
    # A child's peak begins at its parent's size, so a small process stands between.
    starter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    command = (rig.BUILD / "bin/swathe", "mosaic", *arguments, "-o", "out.tif")
    seconds, mib = subprocess.check_output(
        [sys.executable, "-c", starter, *map(str, command)]
    ).split()
    return float(seconds), float(mib)


def system(definition: str) -> osr.SpatialReference:
    reference = osr.SpatialReference()
    reference.SetFromUserInput(definition)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def convert(points: Array, source: str, target: str) -> Array:
    """Rows of two or three coordinates, as rows of three."""
    transformation = osr.CoordinateTransformation(system(source), system(target))
    return np.array(transformation.TransformPoints(np.asarray(points, float).tolist()))


def site(longitude: float, latitude: float) -> str:
    """Metres east and north of a place, in which areas are true."""
    return f"+proj=laea +lon_0={longitude} +lat_0={latitude} +datum=WGS84"


@dataclass(frozen=True)
class Flight:
    site: str
    states: Array  # For each line: east, north, altitude, roll, pitch and yaw.
    samples: int = 100
    field_deg: float = 30
    terrain_m: float = 0
    boresight_deg: tuple[float, ...] = (0, 0, 0)
    lever_arm_m: tuple[float, ...] = (0, 0, 0)

    def moved(self, *change: float) -> "Flight":
        return replace(self, states=self.states + change)

    def poses(self) -> Array:
        """Latitude, longitude, altitude, roll, pitch and yaw."""
        places = convert(self.states[:, :2], self.site, GLOBE)
        return np.column_stack([places[:, 1], places[:, 0], self.states[:, 2:]])

    def level_points(self) -> Array:
        """East and north of each pixel's centre, for a low flight over level ground."""
        turns = Rotation.from_euler("ZYX", self.states[:, :2:-1], degrees=True).as_matrix()
        north, east, down = (turns @ self.rays(np.arange(self.samples)).T).transpose(1, 0, 2)
        reach = (self.states[:, 2:3] - self.terrain_m) / down
        return np.dstack([self.states[:, :1] + reach * east, self.states[:, 1:2] + reach * north])

    def rays(self, samples: Array) -> Array:
        across = ((samples + 0.5) / self.samples * 2 - 1) * np.tan(np.radians(self.field_deg / 2))
        mount = Rotation.from_euler("ZYX", self.boresight_deg[::-1], degrees=True)
        return np.array(mount.apply(np.column_stack([0 * across, across, 1 + 0 * across])))

    def cast(self, line: int, sample: int, ground: Ground) -> Array:
        """Where a pixel's ray first meets the ground, by walking along it in ever finer steps."""
        latitude, longitude, altitude, *angles = self.poses()[line]
        steps = np.array([[0, 0, 0], [0, 1e-6, 0], [1e-6, 0, 0], [0, 0, -1]])
        antenna, *ends = convert(np.add(steps, [longitude, latitude, altitude]), GLOBE, SPACE)
        axes = np.array([(end - antenna) / np.linalg.norm(end - antenna) for end in ends])
        turn = Rotation.from_euler("ZYX", angles[::-1], degrees=True)
        camera = antenna + turn.apply(self.lever_arm_m) @ axes
        ray = turn.apply(self.rays(np.array([sample]))[0]) @ axes
        near, far = 0.0, 3 * altitude
        for _ in range(3):
            ranges = np.linspace(near, far, 1000)
            places = convert(camera + ranges[:, None] * ray, SPACE, GLOBE)
            first = np.flatnonzero(places[:, 2] <= ground(places))[0]
            near, far = ranges[first - 1], ranges[first]
        return np.array(convert(places[[first], :2], GLOBE, self.site)[0, :2])

    def write(self, folder: str, labels: Array | None = None, names: str = "Crop") -> str:
        """A folder as the station leaves it."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        lines = len(self.states)
        track = np.ones((lines, 12))
        track[:, 1] = START_S + np.arange(lines) / RATE_HZ
        track[:, 3:9] = self.poses()
        fields = {
            "field of view deg": self.field_deg,
            "mirrored": 0,
            "terrain m": self.terrain_m,
            "boresight deg": "{" + ", ".join(map(str, self.boresight_deg)) + "}",
            "lever arm m": "{" + ", ".join(map(str, self.lever_arm_m)) + "}",
        }
        write_envi(f"{folder}/track", track[:, None], fields)
        legend = {"classes": names.count(",") + 2, "class names": f"{{No data, {names}}}"}
        labels = np.ones((lines, self.samples)) if labels is None else labels
        write_envi(f"{folder}/classes", labels.astype("u2")[:, :, None], legend)
        return folder

    def write_log(self, name: str, first_s: float = 0) -> str:
        seconds = first_s + np.arange(len(self.states)) / RATE_HZ
        heading = "time_s,latitude,longitude,altitude,roll_deg,pitch_deg,yaw_deg"
        rows = np.column_stack([seconds, self.poses()])
        np.savetxt(name, rows, "%.9f", ",", header=heading, comments="")
        return name


def write_envi(stem: str, values: Array, fields: dict[str, object]) -> None:
    lines, samples, bands = values.shape
    kind = {"uint8": 1, "float32": 4, "float64": 5, "uint16": 12}[values.dtype.name]
    shape = {"samples": samples, "lines": lines, "bands": bands, "data type": kind}
    header = shape | {"interleave": "bil", "byte order": 0} | fields
    Path(f"{stem}.hdr").write_text("ENVI\n" + "".join(f"{k} = {v}\n" for k, v in header.items()))
    values.transpose(0, 2, 1).tofile(f"{stem}.img")


def write_layer(folder: str, name: str, values: Array, unit: str = "") -> None:
    fields = {"description": f"{{Swathe flight product: {name}}}", "data units": unit}
    write_envi(f"{folder}/{name}", values.astype("f4")[:, :, None], dict(fields))


def edit_track(folder: str) -> Array:
    return np.memmap(f"{folder}/track.img", "f8", "r+").reshape(-1, 12)


def strip(lines: int, step_m: float = 0.5, altitude: float = 100, yaw: float = 0) -> Array:
    """Level and straight, from the site's origin."""
    along = (np.arange(lines) + 0.5) * step_m
    states = np.tile([0.0, 0, altitude, 0, 0, yaw], (lines, 1))
    states[:, :2] = along[:, None] * [np.sin(np.radians(yaw)), np.cos(np.radians(yaw))]
    return states


def lawn_mower(
    strips: int, length_m: float, apart_m: float, bank: float, step_m: float = 0.5
) -> tuple[Array, Array]:
    """Strips north and south, joined by half circles. Also gives which lines are in those."""
    parts, turning = [], []
    for index in range(strips):
        way = 1 if index % 2 == 0 else -1
        start = np.array([index * apart_m, 0 if way > 0 else length_m, 0, 0, 0, 0], float)
        parts.append(start + strip(round(length_m / step_m), step_m, yaw=90 - 90 * way))
        turning.append(np.zeros(len(parts[-1]), bool))
        if index + 1 == strips:
            break
        angle = np.arange(step_m / 2, np.pi * apart_m / 2, step_m) / (apart_m / 2)
        turn = np.tile(np.add(start, [0, way * length_m, 100, 0, 0, 0]), (len(angle), 1))
        turn[:, :2] += apart_m / 2 * np.column_stack([1 - np.cos(angle), way * np.sin(angle)])
        turn[:, 3] = way * bank * np.minimum(1, 3 * np.sin(angle))
        turn[:, 5] = 90 - 90 * way + way * np.degrees(angle)
        parts.append(turn)
        turning.append(np.ones(len(turn), bool))
    states = np.concatenate(parts)
    line = np.arange(len(states)) * step_m / 0.5
    states[:, 3:] += np.column_stack(
        [2 * np.sin(line / 31), np.sin(line / 47), 2 * np.sin(line / 59)]
    )
    return states, np.concatenate(turning)


def write_raster(
    name: str, values: Array, crs: str, corner: Array, cell: float, unit: str = ""
) -> None:
    """`corner` is the north-west one."""
    rows, columns = values.shape
    raster = gdal.GetDriverByName("GTiff").Create(name, columns, rows, 1, gdal.GDT_Float32)
    raster.SetGeoTransform((corner[0], cell, 0, corner[1], 0, -cell))
    raster.SetSpatialRef(system(crs))
    raster.WriteRaster(0, 0, columns, rows, values.astype("f4").tobytes())
    raster.GetRasterBand(1).SetUnitType(unit)


class Raster:
    def __init__(self, name: str | Path) -> None:
        self.file = gdal.Open(str(name))
        self.crs = self.file.GetProjection()
        self.left, self.cell, _, self.top, _, _ = self.file.GetGeoTransform()
        values = np.frombuffer(self.file.ReadRaster(buf_type=gdal.GDT_Float32), "f4")
        self.values = values.reshape(self.file.RasterYSize, -1)

    def cells(self, points: Array, crs: str) -> Array:
        """Rows and columns, in which a cell's centre is whole."""
        x, y, _ = convert(np.asarray(points)[:, :2], crs, self.crs).T
        return np.array([self.top - y, x - self.left]) / self.cell - 0.5

    def at(self, points: Array, crs: str) -> Array:
        return np.array(map_coordinates(self.values, np.round(self.cells(points, crs)), order=0))

    def heights(self, places: Array) -> Array:
        return np.array(map_coordinates(self.values, self.cells(places, GLOBE), order=1, cval=-1e4))

    def centres(self, cells: Array, crs: str) -> Array:
        points = (cells[:, ::-1] + 0.5) * [self.cell, -self.cell] + [self.left, self.top]
        return convert(points, self.crs, crs)[:, :2]


def box(west: float, south: float, east: float, north: float) -> Array:
    return np.array([[west, south], [east, south], [east, north], [west, north], [west, south]])


def write_boundary(name: str, crs: str, polygons: dict[str, list[Array]]) -> str:
    features = [
        {
            "type": "Feature",
            "properties": {"Name": title},
            "geometry": {
                "type": "Polygon",
                "coordinates": [convert(ring, crs, GLOBE)[:, :2].tolist() for ring in rings],
            },
        }
        for title, rings in polygons.items()
    ]
    Path(name).write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return name
