"""Writes files of labels with GDAL, and lays them on a cube."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rig
from numpy.typing import ArrayLike

Points = list[tuple[float, float]]
Grid = tuple[float, ...]  # As GDAL orders an affine transform.

LINES, SAMPLES = 30, 40
UTM = 32616
# Turned, with oblong pixels.
GRID = (500000.0, 1.6, 1.8, 4480000.0, 1.2, -2.4)
ALBERS = 5070


def system(code: int) -> object:
    from osgeo import osr

    reference = osr.SpatialReference()
    reference.ImportFromEPSG(code)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def on_map(points: Points, code: int, grid: Grid = GRID, grid_code: int = UTM) -> Points:
    """From samples and lines to a coordinate system."""
    from osgeo import gdal, osr

    to_system = osr.CoordinateTransformation(system(grid_code), system(code))
    return [
        to_system.TransformPoint(*gdal.ApplyGeoTransform(grid, *map(float, p)))[:2] for p in points
    ]


def write_tiff(name: str, values: rig.Array, grid: Grid = GRID, code: int | None = UTM) -> None:
    from osgeo import gdal

    rig.need("swathe-gdal")
    bands = np.atleast_3d(values).astype("u2").transpose(2, 0, 1)
    count, lines, samples = bands.shape
    tiff = gdal.GetDriverByName("GTiff").Create(name, samples, lines, count, gdal.GDT_UInt16)
    tiff.WriteRaster(0, 0, samples, lines, bands.tobytes())
    tiff.SetGeoTransform(grid)
    if code:
        tiff.SetSpatialRef(system(code))


def write_map(name: str, values: ArrayLike, names: Sequence[str] = ()) -> None:
    values = np.atleast_2d(values).astype("u2")
    values.tofile(f"{name}.img")
    legend = f"class names = {{{', '.join(['Unlabelled', *names])}}}\n" if names else ""
    Path(f"{name}.hdr").write_text(
        f"ENVI\nlines = {len(values)}\nsamples = {values.shape[1]}\nbands = 1\ndata type = 12\n"
        + legend
    )


def box(sample: float, line: float, samples: float, lines: float) -> Points:
    right, bottom = sample + samples, line + lines
    return [(sample, line), (right, line), (right, bottom), (sample, bottom), (sample, line)]


def polygon(*rings: Points, code: int = 4326) -> rig.Json:
    return {"type": "Polygon", "coordinates": [on_map(ring, code) for ring in rings]}


def write_geojson(name: str, features: list[tuple[object, object]], **members: object) -> None:
    """Each feature is its class, or all its properties, and a geometry."""
    listed = [
        {"type": "Feature", "properties": p if isinstance(p, dict) else {"class": p}, "geometry": g}
        for p, g in features
    ]
    Path(name).write_text(json.dumps({"type": "FeatureCollection", **members, "features": listed}))


def translate(name: str, source: str, code: int, **options: object) -> None:
    from osgeo import gdal

    assert gdal.VectorTranslate(name, source, dstSRS=f"EPSG:{code}", **options)


def laid(labels: str, *options: str, like: object = "cube.tif") -> tuple[rig.Array, str]:
    """Each pixel's class name, or its label where there is no legend, and the warnings."""
    log = rig.log_of("swathe", "convert", labels, "--like", like, "-o", "laid.hdr", *options)
    values = rig.read("laid.hdr")[:, :, 0]
    if "class names" not in Path("laid.hdr").read_text():
        return values, log
    names = ["", *(entry["name"] for entry in rig.swathe("info", "laid.hdr")["classes"])]
    return np.array(names, object)[values], log


def refused(labels: str, *options: str, like: str = "cube.tif") -> str:
    return rig.refusal("swathe", "convert", labels, "--like", like, "-o", "none.hdr", *options)


def blank_cube() -> rig.Array:
    write_tiff("cube.tif", np.ones((LINES, SAMPLES, 2)))
    return np.full((LINES, SAMPLES), "", object)


def accuracy(*arguments: object) -> float:
    return rig.swathe("score", *arguments)["overall_accuracy"]
