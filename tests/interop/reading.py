"""Makes small cubes in other programs' formats, and tells how Swathe reads them."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import rig
from rig import Array

GdalObject = Any  # GDAL is imported late, so that the tests are skipped without it.

NANOMETRES = [450.5, 540, 630, 720, 810]


def spectra(lines: int = 9, samples: int = 7, bands: int = 5, kind: str = "u2") -> Array:
    """Noise about a rising spectrum."""
    noise = np.random.default_rng(1).integers(1, 20, (lines, samples, bands))
    return (noise + 100 * np.arange(bands) // bands).astype(kind)


def corner(lines: int = 9, samples: int = 7) -> Array:
    return np.add.outer(np.arange(lines), np.arange(samples)) < 4


def converted(name: str) -> tuple[Array, dict[str, str]]:
    """The values, with NaN for no data, and the header's fields."""
    rig.swathe("convert", name, "-o", "copy.hdr")
    fields = dict(re.findall(r"^(.+?) = {?(.*?)}?$", Path("copy.hdr").read_text(), re.MULTILINE))
    values = rig.read("copy.hdr").astype(float)
    values[values == float(fields.get("data ignore value", "nan"))] = np.nan
    return values, fields


def assert_reads(name: str, expected: Array, empty: Array | None = None) -> dict[str, str]:
    expected = np.atleast_3d(expected).astype(float)
    if empty is not None:
        expected[empty] = np.nan
    values, fields = converted(name)
    assert np.array_equal(values, expected, equal_nan=True), name
    return fields


def numbers(text: str) -> list[float]:
    return [float(item) for item in text.split(",")]


def warnings(name: str) -> str:
    return rig.log_of("swathe", "info", name)


def refusal(name: str) -> str:
    return rig.refusal("swathe", "info", name)


def image(name: str, values: Array, *options: str) -> GdalObject:
    from osgeo import gdal, gdal_array

    rig.need("swathe-gdal")
    source = gdal_array.OpenArray(np.ascontiguousarray(np.atleast_3d(values).transpose(2, 0, 1)))
    driver = gdal.GetDriverByName("PNG" if name.endswith(".png") else "GTiff")
    return driver.CreateCopy(name, source, options=list(options))
