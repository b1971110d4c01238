"""Where GDAL finds the pixels of every raster that Swathe writes."""

import json
import math
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import products_test
import rig
from rig import Array

System = Any  # GDAL is imported late, so that the tests are skipped without it.

LINES, SAMPLES = 24, 20
# Each system with a point in it, and the size of a pixel in its units.
SYSTEMS = [
    ("EPSG:32632", 431000, 5412000, 2),
    ("EPSG:32756", 334000, 6250000, 0.05),
    ("EPSG:2227", 6300000, 2100000, 3),  # US survey feet.
    ("EPSG:4326", 8.05, 48.85, 1e-5),
    ("EPSG:27700", 530000, 180000, 1),
    ("EPSG:3035", 4321000, 3210000, 10),  # Northing first.
    ("EPSG:2053", -50000, 2900000, 1),  # Westing and southing.
    ("EPSG:3413", -200000, -2200000, 30),
    ("EPSG:32611+5703", 500000, 4100000, 1),
    ("+proj=tmerc +lon_0=9 +ellps=bessel +towgs84=598,74,418 +units=m", 20000, 5400000, 1),
]
KINDS = ("north up", "turned", "oblong", "sheared", "south up", "due south", "mirrored")
PRODUCTS = ("products.confidence=true", "products.preview=true", "products.regions=true")


def system_of(definition: str) -> System:
    from osgeo import osr

    system = osr.SpatialReference()
    assert system.SetFromUserInput(definition) == 0
    system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return system


def turn(degrees: float) -> Array:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def random_grid(random: np.random.Generator, kind: str, x: float, y: float, size: float) -> Array:
    """A matrix that takes (sample, line, 1) to the map."""
    turned, length = turn(random.uniform(-180, 180)), random.uniform(0.3, 3)
    linear = {
        "north up": np.diag([1, -length]),
        "turned": turned @ np.diag([1, -1]),
        "oblong": turned @ np.diag([1, -length]),
        "sheared": turned @ [[1, random.uniform(-1, 1)], [0, -length]],
        "south up": np.diag([1, length]),
        "due south": np.diag([-1, 1]),
        "mirrored": turned,
    }[kind]
    return size * np.column_stack([linear, random.uniform(-100, 100, 2) + np.array([x, y]) / size])


def moved(grid: Array, line: float, sample: float) -> Array:
    return grid @ [[1, 0, sample], [0, 1, line], [0, 0, 1]]


def save_tiff(source: str, name: str, grid: Array, system: System) -> None:
    from osgeo import gdal

    picture = gdal.Translate(name, source)
    picture.SetGeoTransform(grid[:, [2, 0, 1]].ravel())
    picture.SetSpatialRef(system)


def error_in_pixels(name: object, grid: Array, system: System) -> float:
    """How far GDAL puts any pixel of the file from its place, as gdalwarp would find it."""
    from osgeo import gdal

    picture = gdal.Open(str(name))
    found_system = picture.GetSpatialRef() or picture.GetGCPSpatialRef()
    assert found_system, f"{name} has no coordinate system"
    pixels = np.mgrid[: picture.RasterXSize, : picture.RasterYSize].reshape(2, -1).T + 0.5
    transformer = gdal.Transformer(picture, None, [f"DST_SRS={system.ExportToWkt()}"])
    found, done = transformer.TransformPoints(0, pixels.tolist())
    assert all(done), name
    apart = np.array(found)[:, :2] - (pixels @ grid[:, :2].T + grid[:, 2])
    return np.linalg.norm(np.linalg.solve(grid[:, :2], apart.T), axis=0).max()


def require_placed(names: Iterable[object], grid: Array, system: System) -> float:
    errors = {str(name): error_in_pixels(name, grid, system) for name in names}
    assert errors and max(errors.values()) < 0.01, (errors, grid, system.GetName())
    return max(errors.values())


def prepare() -> None:
    rig.need("swathe-gdal")
    rig.swathe("scene", "-o", ".", "--lines", LINES, "--samples", SAMPLES, "--bands", 6)
    rig.train("cube.hdr", "truth.hdr", "train.embedding=none", *PRODUCTS)


def write_rasters(command: str, crop: str) -> list[object]:
    """Runs a command on a crop of cube.tif or truth.tif, and gives the rasters that it wrote."""
    window = ("--crop", crop)
    if command in ("sim", "process"):
        options = ("-c", "mission.yaml", *rig.sets(*PRODUCTS))
        if command == "sim":
            recording = rig.sets(f"recording.dir={Path.cwd()}/raw/{crop}")
            rig.swathe("sim", "cube.tif", *window, "-o", "sim", *options, *recording)
        else:
            rig.swathe("convert", "cube.tif", "-o", "cubes/a.hdr")
            rig.swathe("process", "cubes", "-o", "maps", *options, *rig.sets(f"sensor.crop={crop}"))
        folder = Path("sim" if command == "sim" else "maps/a")
        rig.swathe("geotiff", folder / "confidence.hdr", "-o", "confidence.tif")
        layers = [
            folder / f"{name}.img" for name in ("classes", "confidence", "preview", "regions")
        ]
        recordings = Path("raw", crop).glob("*/raw.img")
        return [*layers, *folder.glob("*.tif"), *recordings, "confidence.tif"]
    if command in ("geotiff", "split"):
        rig.swathe("convert", "truth.tif", *window, "-o", "cut.hdr")
        if command == "geotiff":
            rig.swathe("geotiff", "cut.hdr", "-o", "out.tif")
            return ["cut.img", "out.tif"]
        rig.swathe("split", "cut.hdr", "--train", "train.hdr", "--test", "test.hdr")
        return ["train.img", "test.img"]
    if command == "like":
        rig.swathe("convert", "cube.tif", *window, "-o", "cut.hdr")
        rig.swathe("convert", "truth.tif", "--like", "cut.hdr", "-o", "out.hdr")
        line, sample, lines, samples = map(int, crop.split(","))
        truth = rig.read("truth.hdr")[line : line + lines, sample : sample + samples]
        assert np.array_equal(rig.read("out.hdr"), truth)
        return ["out.img"]
    if command == "ground":
        rig.swathe("convert", "cube.tif", "-o", "placed.hdr")
        shutil.rmtree("flown", ignore_errors=True)
        with products_test.waiting_after_a_recorded_flight("placed.hdr") as flight:
            products_test.fetch(crop, "--flight", flight)
        return [*Path("flown").glob("flights/*/pixels/*.img")]
    source = "cube.tif"
    if command == "rebuild":
        source = "codes.hdr"
        rig.swathe("quantize", "cube.tif", "--codes", 4, "-o", source)
    options = {
        "calibrate": ("--model", "model"),
        "classify": ("--labels", "truth.tif"),
        "embed": ("--method", "pca"),
        "quantize": ("--codes", 4),
        "segment": ("--regions", 4, "--hierarchy", 8),
    }.get(command, ())
    rig.swathe(command, source, *window, "-o", "out.hdr", *options)
    return ["out.img", "out_8.img"] if command == "segment" else ["out.img"]


def check_random_places(seed: int, commands: list[str], rounds: int) -> None:
    """Later outputs replace earlier ones, so whatever those left behind is tested too."""
    prepare()
    random = np.random.default_rng(seed)
    kinds, systems = random.permutation(KINDS), random.permutation(len(SYSTEMS))
    worst = 0
    for trial, command in enumerate(commands * rounds):
        definition, *spot = SYSTEMS[systems[trial % len(systems)]]
        grid, system = random_grid(random, kinds[trial % len(kinds)], *spot), system_of(definition)
        for name in ("cube", "truth"):
            save_tiff(f"{name}.img", f"{name}.tif", grid, system)
        line, sample = random.integers(0, 8, 2)
        crop = f"{line},{sample},{random.integers(12, 17)},{random.integers(10, 13)}"
        names = write_rasters(command, crop)
        worst = max(worst, require_placed(names, moved(grid, line, sample), system))
    print(f"the worst pixel is {worst:.1e} of its size from its place")


def test_random_places_and_crops_survive_conversion_and_export() -> None:
    check_random_places(1, ["geotiff"], len(SYSTEMS))


def test_random_places_and_crops_survive_every_analysis() -> None:
    analyses = "convert calibrate knn embed segment classify quantize detect rebuild split like"
    check_random_places(2, analyses.split(), 1)


def test_random_places_and_crops_survive_flights_and_campaigns() -> None:
    check_random_places(3, ["sim", "process"], 4)


def test_random_places_survive_a_request_for_pixels() -> None:
    check_random_places(4, ["ground"], 2)


def with_fields(name: str, fields: str) -> str:
    """A copy of the cube or the truth, as a.hdr, with more fields."""
    Path("a.img").write_bytes(Path(f"{name}.img").read_bytes())
    Path("a.hdr").write_text(Path(f"{name}.hdr").read_text() + fields + "\n")
    return "a.hdr"


def test_map_info_that_gdal_misreads_is_written_so_that_it_cannot() -> None:
    prepare()
    utm, feet = system_of("EPSG:32632"), system_of("EPSG:2227")
    in_feet = f"\ncoordinate system string = {{{feet.ExportToWkt(['FORMAT=WKT1_ESRI'])}}}"
    for reference, size, words, degrees, system in [
        ((1, 1), (2, 5), "32, North, WGS-84, units=Meters, rotation=40", 40, utm),
        ((7.5, 3.5), (2, 2), "32, North, WGS-84, rotation=-25", -25, utm),
        ((1.5, 1.5), (2, 3), "32, North, WGS-84", 0, utm),
        ((1, 1), (2, 2), "32, North, WGS-84, Rotation = 10", 10, utm),
        ((1, 1), (2, 2), "32, North, WGS-84, rotation=180.000", 180, utm),
        ((1, 1), (2, 2), "units=Feet", 0, feet),
    ]:
        at = (431000, 5412000) if system is utm else (6300000, 2100000)
        numbers = ", ".join(map(str, (*reference, *at, *size)))
        text = f"{{UTM, {numbers}, {words}}}"
        if system is feet:
            text = text.replace("UTM", "Lambert Conformal Conic") + in_feet
        grid = np.column_stack([turn(degrees) @ np.diag([size[0], -size[1]]), at])
        rig.swathe("convert", with_fields("truth", f"map info = {text}"), "-o", "copy.hdr")
        rig.swathe("geotiff", "a.hdr", "-o", "a.tif")
        require_placed(
            ["copy.img", "a.tif"], moved(grid, 1 - reference[1], 1 - reference[0]), system
        )


def test_world_files_pixel_centres_and_control_points_place_a_tiff() -> None:
    from osgeo import gdal

    prepare()
    grid, system = np.array([[2, 1, 431000], [0.5, -3, 5412000]]), system_of("EPSG:32632")
    corners = [(0, 0), (SAMPLES, 0), (0, LINES), (SAMPLES, LINES)]
    points = [gdal.GCP(*(grid @ [x, y, 1]), 0, x, y) for x, y in corners]
    gdal.Translate("points.tif", "truth.img", GCPs=points, outputSRS=system)
    gdal.Translate("world.tif", "truth.img", outputSRS=system)
    Path("world.tfw").write_text("\n".join(map(str, moved(grid, 0.5, 0.5).T.ravel())))
    save_tiff("truth.img", "area.tif", grid, system)
    gdal.Translate("centres.tif", "area.tif", metadataOptions=["AREA_OR_POINT=Point"])
    Path("out.tif.aux.xml").write_text(
        "<PAMDataset><GeoTransform>1, 2, 0, 3, 0, -4</GeoTransform></PAMDataset>"
    )
    for name in ("points.tif", "world.tif", "centres.tif"):
        rig.swathe("geotiff", name, "-o", "out.tif")
        require_placed(["out.tif"], grid, system)

    points[0].GCPX += 5
    gdal.Translate("bent.tif", "truth.img", GCPs=points, outputSRS=system)
    assert "run gdalwarp" in rig.log_of("swathe", "convert", "bent.tif", "-o", "out.hdr")
    assert rig.swathe("info", "out.hdr")["transform"] == []


def test_a_map_without_a_place_inherits_none_from_the_one_that_it_replaces() -> None:
    from osgeo import gdal

    prepare()
    save_tiff("cube.img", "cube.tif", np.array([[2, 1, 5], [1, -3, 6]]), system_of("EPSG:32632"))
    for cube, points in (("cube.tif", 4), ("cube.hdr", 0)):
        rig.swathe("convert", cube, "-o", "copy.hdr")
        rig.replay(cube, out="flown")
        assert gdal.Open("copy.img").GetGCPCount() == points
        assert gdal.Open("flown/classes.img").GetGCPCount() == points
        assert Path("flown/classes.tif").exists() == (points > 0)


def test_confidence_and_scores_are_exported_as_numbers_without_class_colours() -> None:
    from osgeo import gdal

    prepare()
    with_fields("cube", "map info = {UTM, 1, 1, 5000, 9000, 2, 2, 16, North, WGS-84}")
    rig.replay("a.hdr", *PRODUCTS, out="flown")
    rig.swathe("detect", "a.hdr", "-o", "scores.hdr")
    for name in ("flown/confidence.hdr", "scores.hdr"):
        rig.swathe("geotiff", name, "-o", "out.tif")
        picture = gdal.Open("out.tif")
        band = picture.GetRasterBand(1)
        assert band.GetColorTable() is None and not band.GetMetadata()
        values = np.frombuffer(picture.ReadRaster(), "f4")
        assert np.array_equal(np.nan_to_num(values), rig.read(name).ravel())


def test_alerts_on_a_placed_cube_have_coordinates() -> None:
    from osgeo import osr

    rig.need("swathe-gdal")
    cube = rig.prepare(70).copy()
    cube[50:52, 30:32, ::2] //= 3
    cube.transpose(0, 2, 1).tofile("cube.img")
    random = np.random.default_rng(4)
    for definition, *spot in SYSTEMS[:4]:
        grid, system = random_grid(random, "sheared", *spot), system_of(definition)
        save_tiff("cube.img", "cube.tif", grid, system)
        rig.swathe(
            *("sim", "cube.tif", "--crop", "3,4,64,32", "-c", "mission.yaml", "-o", "out"),
            *rig.sets("products.alerts=true"),
        )
        alerts = products_test.records("out/alerts.jsonl")
        features = json.loads(Path("out/alerts.geojson").read_text())["features"]
        assert alerts
        to_globe = osr.CoordinateTransformation(system, system_of("EPSG:4326"))
        for alert, feature in zip(alerts, features, strict=True):
            centre = moved(grid, 3, 4) @ [alert["sample"] + 0.5, alert["line"] + 0.5, 1]
            degrees = to_globe.TransformPoint(*centre)[:2]
            assert np.allclose(feature["geometry"]["coordinates"], degrees, rtol=0, atol=1e-8)
            if definition != "EPSG:2227":
                found = (alert["longitude_deg"], alert["latitude_deg"])
                assert np.allclose(found, degrees, rtol=0, atol=1e-8)


def test_a_crop_of_samples_keeps_its_part_of_the_field_of_view() -> None:
    from osgeo import gdal

    def edges(name: str) -> Array:
        """The map's west and east edges, in metres."""
        picture = gdal.Open(name)
        west, size = picture.GetGeoTransform()[:2]
        labels = np.frombuffer(picture.ReadRaster(), "u2").reshape(picture.RasterYSize, -1)
        columns = np.flatnonzero(labels.any(axis=0))
        return west + size * np.array([columns[0], columns[-1] + 1])

    prepare()
    rows = [f"{line},{47 + line * 1e-5},9,100,0,0,0" for line in range(LINES)]
    Path("poses.csv").write_text("\n".join(["line,lat,lon,alt,roll,pitch,yaw", *rows]))
    flight = ("pose.log=poses.csv", "camera.field_of_view_deg=20")
    rig.replay("cube.hdr", *flight, f"recording.dir={Path.cwd()}/raw", out="whole")
    crop = f"0,12,{LINES},6"
    rig.replay("cube.hdr", *flight, f"sensor.crop={crop}", out="part")
    rig.swathe("convert", "whole/classes.hdr", "--crop", f"0,10,{LINES},10", "-o", "half.hdr")
    rig.swathe("convert", "half.hdr", "--crop", f"0,2,{LINES},6", "-o", "cut.hdr")
    rig.swathe("geotiff", "cut.hdr", "--track", "whole/track.hdr", "-o", "cut.tif")
    rig.swathe("process", "raw", "-c", "mission.yaml", "-o", "maps", "--set", f"sensor.crop={crop}")
    (processed,) = Path("maps").rglob("classes.tif")

    # The flight runs north along the middle of its UTM zone.
    half_swath_m = 100 * math.tan(math.radians(10))
    expected = 500000 + half_swath_m * (2 * np.array([12, 18]) / SAMPLES - 1)
    for name in ("part/classes.tif", "cut.tif", str(processed)):
        assert np.allclose(edges(name), expected, rtol=0, atol=0.6), (name, edges(name), expected)
