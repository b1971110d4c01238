"""Labels are matched with a cube by place."""

import json
import os
import select
import socket
import sqlite3
from pathlib import Path

import numpy as np
import rig
from label_files import (
    ALBERS,
    LINES,
    SAMPLES,
    UTM,
    accuracy,
    blank_cube,
    box,
    laid,
    on_map,
    polygon,
    refused,
    system,
    translate,
    write_geojson,
    write_map,
    write_tiff,
)


def test_a_label_raster_on_another_grid_is_warped_as_gdal_warps_it() -> None:
    from osgeo import gdal

    blank_cube()
    values = np.random.default_rng(1).integers(1, 9, (70, 60))
    for code, pixel in ((UTM, 1.713), (ALBERS, 3.1), (4326, 1.3e-5)):
        ((x, y),) = on_map([(18, 12)], code)
        write_tiff(
            "labels.tif", values, (x - 30 * pixel, pixel, 0, y + 35 * pixel, 0, -pixel), code
        )
        write_tiff("expected.tif", np.zeros((LINES, SAMPLES)))
        expected = gdal.Open("expected.tif", gdal.GA_Update)
        gdal.Warp(expected, "labels.tif", errorThreshold=0)
        ours, log = laid("labels.tif")
        assert ours.tobytes() == expected.ReadRaster() and ours.any(), code
        assert "another grid" in log


def test_shifted_labels_score_by_place_under_any_crop_and_distant_ones_are_refused() -> None:
    field = np.random.default_rng(1).integers(1, 9, (50, 60))

    def write_window(
        name: str,
        line: int,
        sample: int,
        lines: int = LINES,
        samples: int = SAMPLES,
        code: int | None = UTM,
    ) -> None:
        grid = (500000 + 2 * sample, 2, 0, 4480000 - 2 * line, 0, -2)
        write_tiff(name, field[line : line + lines, sample : sample + samples], grid, code)

    write_window("map.tif", 0, 0)
    write_window("window.tif", 8, 9, 10, 12)
    write_window("same.tif", 0, 0)
    write_window("truth.tif", 4, 6)
    write_window("bare.tif", 4, 6, code=None)
    score = rig.swathe("score", "map.tif", "truth.tif")
    assert (score["overall_accuracy"], score["pixels"]) == (1, 26 * 34)
    assert accuracy("map.tif", "bare.tif") == 1
    for pair in (("map", "truth"), ("window", "truth"), ("window", "same"), ("map", "window")):
        score = rig.swathe("score", *(f"{name}.tif" for name in pair), "--crop", "8,9,10,12")
        assert (score["overall_accuracy"], score["pixels"]) == (1, 120), pair
    assert rig.log_of("swathe", "score", "map.tif", "same.tif") == ""

    write_tiff("far.tif", field[:LINES, :SAMPLES], (508000, 2, 0, 4480000, 0, -2))
    write_window("next_zone.tif", 0, 0, code=UTM + 1)
    for name in ("far.tif", "next_zone.tif"):
        message = rig.refusal("swathe", "train", "map.tif", "--labels", name, "-o", "model")
        assert name in message and "does not overlap" in message
        assert accuracy("map.tif", name, "--labels-crs", "pixels") == 1
    assert accuracy("map.tif", "next_zone.tif", "--labels-crs", f"EPSG:{UTM}") == 1


def test_polygons_with_holes_and_parts_and_points_label_their_pixels_in_each_format() -> None:
    expected = blank_cube()
    parts = [polygon(box(20, 2, 3, 3))["coordinates"], polygon(box(35, 25, 20, 20))["coordinates"]]
    write_geojson(
        "fields.geojson",
        [
            ("Maïs", polygon(box(2, 3, 12, 10), box(5, 5, 3, 2))),
            ("MAI\u0308S ", polygon(box(10, 10, 6, 6))),
            ("Oats", {"type": "MultiPolygon", "coordinates": parts}),
            (
                "Well",
                {"type": "MultiPoint", "coordinates": on_map([(0.1, 29.9), (7.9, 20.1)], 4326)},
            ),
        ],
    )
    expected[3:13, 2:14] = expected[10:16, 10:16] = "Maïs"
    expected[5:7, 5:8] = ""
    expected[2:5, 20:23] = expected[25:, 35:] = "Oats"
    translate(
        "fields.shp",
        "fields.geojson",
        ALBERS,
        where="class != 'Well'",
        layerCreationOptions=["ENCODING=UTF-8"],
    )
    assert np.array_equal(laid("fields.shp")[0], expected)
    expected[29, 0] = expected[20, 7] = "Well"
    # This system puts north before east.
    translate("fields.gpkg", "fields.geojson", 4269)
    for name in ("fields.geojson", "fields.gpkg"):
        assert np.array_equal(laid(name)[0], expected), name
    assert np.array_equal(laid("fields.gpkg", "--crop", "4,6,9,20")[0], expected[4:13, 6:26])

    split = ("split", "fields.gpkg", "--train", "a.hdr", "--test", "b.hdr")
    assert "--like" in rig.refusal("swathe", *split)
    parted = rig.swathe(*split, "--like", "cube.tif")
    assert parted["train_pixels"] + parted["test_pixels"] == (expected != "").sum()
    assert accuracy("a.hdr", "a.hdr") == 1 and accuracy("b.hdr", "fields.gpkg") > 0.85
    os.truncate("fields.shp", os.path.getsize("fields.shp") - 40)
    assert "damaged" in refused("fields.shp")


def test_a_shapefiles_names_are_read_though_it_claims_latin_1() -> None:
    blank_cube()
    write_geojson("plot.geojson", [("0123456789", polygon(box(0, 0, 1, 1)))])
    translate("plot.shp", "plot.geojson", UTM)
    table = Path("plot.dbf").read_bytes()
    name = "Ma\u00efs \u2013"
    for encoding in ("utf-8", "cp1252"):
        Path("plot.dbf").write_bytes(table.replace(b"0123456789", name.encode(encoding).ljust(10)))
        assert laid("plot.shp")[0][0, 0] == name, encoding


def test_overlaps_and_features_that_label_nothing_are_reported() -> None:
    expected = blank_cube()
    write_geojson(
        "fields.geojson",
        [
            ("Oats", polygon(box(0, 0, 6, 4))),
            ("Rye", polygon(box(4, 0, 6, 4))),
            (None, polygon(box(0, 0, 20, 20))),
            ("Rye", None),
            ("Road", {"type": "LineString", "coordinates": on_map([(0, 9), (30, 9)], 4326)}),
            ("Wheat", polygon(box(400, 0, 6, 4))),
        ],
    )
    expected[:4, :4], expected[:4, 6:10] = "Oats", "Rye"
    ours, log = laid("fields.geojson")
    assert np.array_equal(ours, expected)
    for phrase in ("8 pixels stay", "1 features that have no", "2 features that are", '"Wheat"'):
        assert phrase in log, log
    write_geojson("far.geojson", [("Oats", polygon(box(4000, 0, 6, 4)))])
    assert "does not overlap" in refused("far.geojson")
    write_map("unplaced", [[1, 2]])
    assert "has no place" in refused("fields.geojson", like="unplaced.hdr")


def test_the_class_field_and_the_layer_are_named_where_there_is_a_choice() -> None:
    blank_cube()
    plots = [({"name": "Plot 7", "Crop type": "Oats", "code": 12.0}, polygon(box(0, 0, 1, 1)))]
    write_geojson("plots.geojson", plots)
    assert '"Crop type"' in refused("plots.geojson")
    assert '"code"' in refused("plots.geojson", "--class-field", "kind")
    assert laid("plots.geojson", "--class-field", "crop_type")[0][0, 0] == "Oats"
    assert laid("plots.geojson", "--class-field", "code")[0][0, 0] == 12

    write_geojson("ponds.geojson", [({"id": 3, "cover": "Water"}, polygon(box(0, 0, 1, 1)))])
    translate("all.gpkg", "plots.geojson", UTM)
    translate("all.gpkg", "ponds.geojson", UTM, accessMode="update")
    assert "all.gpkg:plots" in refused("all.gpkg")
    assert '"ponds"' in refused("all.gpkg:lakes")
    assert laid("all.gpkg:ponds")[0][0, 0] == "Water"


def test_a_missing_system_or_swapped_axes_are_settled_by_the_cube_with_a_warning() -> None:
    expected = blank_cube()
    expected[3:8, 2:6] = "Oats"
    ring = box(2, 3, 4, 5)
    swapped = {"type": "Polygon", "coordinates": [[p[::-1] for p in on_map(ring, 4326)]]}
    write_geojson("swapped.geojson", [("Oats", swapped)])
    write_geojson("metres.geojson", [("Oats", polygon(ring, code=UTM))])
    write_geojson("pixels.geojson", [("Oats", {"type": "Polygon", "coordinates": [ring]})])
    write_geojson("right.geojson", [("Oats", polygon(ring))])
    for code in (4326, ALBERS):
        translate(f"{code}.shp", "right.geojson", code)
        os.rename(f"{code}.prj", f"apart_{code}.prj")
    for name, phrase in {
        "swapped.geojson": "north comes before east",
        "metres.geojson": "UTM zone 16N",
        "4326.shp": "WGS 84",
    }.items():
        ours, log = laid(name)
        assert np.array_equal(ours, expected) and phrase in log, name
    for name, given in ((f"{ALBERS}.shp", f"apart_{ALBERS}.prj"), ("pixels.geojson", "pixels")):
        assert "--labels-crs" in refused(name)
        assert np.array_equal(laid(name, "--labels-crs", given)[0], expected)
    assert "nowhere" in refused("right.geojson", "--labels-crs", "nowhere")


def test_a_polygon_across_the_date_line_labels_only_its_own_pixels() -> None:
    ring = [
        (179.9998, -16.0001),
        (-179.9997, -16.0001),
        (-179.9997, -16.0003),
        (179.9998, -16.0003),
    ]
    write_geojson("reef.geojson", [(1, {"type": "Polygon", "coordinates": [[*ring, ring[0]]]})])
    write_tiff("cube.tif", np.ones((4, 10)), (179.9995, 1e-4, 0, -16, 0, -1e-4), 4326)
    assert np.argwhere(laid("reef.geojson")[0]).tolist() == [
        [line, sample] for line in (1, 2) for sample in range(3, 8)
    ]
    ((x, y),) = on_map([(0, 0)], 32760, (180, 1, 0, -16.0002, 0, 1), 4326)
    write_tiff("cube.tif", np.ones((1, 3)), (x - 150, 100, 0, y + 50, 0, -100), 32760)
    assert laid("reef.geojson")[0].tolist() == [[0, 1, 0]]


def test_a_table_of_coordinates_labels_the_pixels_that_hold_its_points() -> None:
    expected = blank_cube()
    expected[4, 7], expected[20, 30] = "Oats", "Rye"
    spots = [(7.2, 4.8), (30.5, 20.5), (900, 0)]

    def table(heading: str, code: int, row: str) -> None:
        names = ("Oats", "Rye", "Rye")
        rows = [
            row.format(x=x, y=y, name=n)
            for (x, y), n in zip(on_map(spots, code), names, strict=True)
        ]
        Path("points.csv").write_text("\n".join([heading, *rows]))

    for heading, code, row, options in (
        ("Latitude,Longitude,Class", 4326, "{y},{x},{name}", ()),
        ("row,column,lon,lat,crop", 4326, "1,1,{x},{y},{name}", ("--class-field", "crop")),
        ("easting;northing;class", UTM, "{x};{y};{name}", ()),
        ("X,Y,class", 4326, "{x},{y},{name}", ()),
        ("X,Y,class", ALBERS, "{x},{y},{name}", ("--labels-crs", f"EPSG:{ALBERS}")),
    ):
        table(heading, code, row)
        ours, log = laid("points.csv", *options)
        assert np.array_equal(ours, expected) and "1 of its 3" in log, heading
    assert "--labels-crs" in refused("points.csv")
    table("name,lat,lon,crop", 4326, "P1,{y},{x},{name}")
    assert "--class-field" in laid("points.csv")[1]
    Path("points.csv").write_text("x,y,class\n7,4,Oats\n30,20,Rye\n")
    assert np.array_equal(laid("points.csv")[0], expected)


def test_the_track_of_a_recorded_flight_places_polygons_points_and_rasters() -> None:
    rig.need("swathe-gdal")
    rig.prepare(64)
    north_m, east_m = 111170.84, 76056.0  # In a degree, at 47 degrees north.
    yaw, roll = np.radians(30), np.radians(5)
    ahead = np.arange(64.0)[:, None]
    poses = [
        f"{n},{47 + n * np.cos(yaw) / north_m:.10f},{8 + n * np.sin(yaw) / east_m:.10f},100,5,0,30"
        for n in range(64)
    ]
    Path("poses.csv").write_text("\n".join(["line,lat,lon,alt,roll_deg,pitch_deg,yaw_deg", *poses]))
    flight = ("pose.log=poses.csv", "camera.field_of_view_deg=24", "recording.dir=raw")
    rig.replay("cube.hdr", *flight, out="flown")
    (recording,) = Path("raw").glob("*/raw.hdr")

    sight = np.arctan(((np.arange(40) + 0.5) / 20 - 1) * np.tan(np.radians(12)))
    right = 100 * np.tan(sight - roll)
    east, north = (
        ahead * np.sin(yaw) + right * np.cos(yaw),
        ahead * np.cos(yaw) - right * np.sin(yaw),
    )
    depth_m = np.minimum(10 - abs(east - 8), 12 - abs(north - 30))
    ring = [(8 + x / east_m, 47 + y / north_m) for x, y in box(-2, 18, 20, 24)]
    write_geojson("field.geojson", [(1, {"type": "Polygon", "coordinates": [ring]})])
    write_tiff(
        "field.tif",
        np.ones((24, 20)),
        (ring[3][0], 1 / east_m, 0, ring[3][1], 0, -1 / north_m),
        4326,
    )
    is_clear = abs(depth_m) > 0.02
    for name in ("field.geojson", "field.tif"):
        ours, _ = laid(name, like=recording)
        assert np.array_equal(ours[is_clear], depth_m[is_clear] > 0) and ours.sum() > 400, name

    truth = rig.read("truth.hdr")[:, :, 0]
    rows = [
        f"{47 + north[at] / north_m:.9f},{8 + east[at] / east_m:.9f},{truth[at]}"
        for at in np.ndindex(truth.shape)
    ]
    Path("points.csv").write_text("\n".join(["lat,lon,class", *rows]))
    assert np.array_equal(laid("points.csv", like=recording)[0], truth)
    assert accuracy("flown/classes.hdr", "points.csv") == accuracy("flown/classes.hdr", "truth.hdr")
    assert rig.train(recording, "points.csv")["labelled_pixels"] == (truth > 0).sum()

    # A mask that was drawn over the recording only counts its pixels.
    write_tiff("mask.tif", truth, (0, 1, 0, 0, 0, -1), code=None)
    assert np.array_equal(laid("mask.tif", like=recording)[0], truth)


def test_a_file_of_labels_leads_gdal_neither_to_the_network_nor_to_another_file() -> None:
    blank_cube()
    with socket.create_server(("127.0.0.1", 0)) as server:
        href = f"http://127.0.0.1:{server.getsockname()[1]}/system.wkt"
        link = {"type": "link", "properties": {"href": href, "type": "ogcwkt"}}
        write_geojson("linked.geojson", [("Oats", polygon(box(0, 0, 1, 1)))], crs=link)
        assert laid("linked.geojson")[0][0, 0] == "Oats"
        assert not select.select([server], [], [], 0)[0]

    write_geojson("other.geojson", [("Oats", polygon(box(0, 0, 1, 1)))])
    Path("virtual.geojson").write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="other"><SrcDataSource>other.geojson</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    assert "is not a whole GeoJSON" in refused("virtual.geojson")

    translate("view.gpkg", "other.geojson", UTM)
    Path("private.csv").write_text("word\nPrivate\n")
    with sqlite3.connect("view.gpkg") as database:
        database.executescript(
            f"""CREATE VIEW seen AS SELECT fid, geom, word AS class FROM other, outside;
            UPDATE gpkg_contents SET table_name = 'seen';
            UPDATE gpkg_geometry_columns SET table_name = 'seen';
            PRAGMA writable_schema = ON;
            INSERT INTO sqlite_master VALUES ('table', 'outside', 'outside', 0,
              'CREATE VIRTUAL TABLE outside USING VirtualText("{Path.cwd()}/private.csv",
               "UTF-8", 1, POINT, DOUBLEQUOTE, ",")');"""
        )
    assert "Private" not in refused("view.gpkg")


def test_indian_pines_trains_as_well_from_named_polygons_in_another_system() -> None:
    from osgeo import gdal, ogr

    rig.need("swathe-gdal")
    scene = rig.data("indian_pines")
    grid = (494000, 20, 0, 4482000, 0, -20)
    write_tiff("cube.tif", rig.read(scene / "cube.hdr"), grid)
    raster = scene / "train_disjoint.hdr"
    write_tiff("labels.tif", rig.read(raster), grid)
    names = {entry["label"]: entry["name"] for entry in rig.swathe("info", raster)["classes"]}

    labels = gdal.Open("labels.tif")
    traced = ogr.GetDriverByName("Memory").CreateDataSource("")
    layer = traced.CreateLayer("fields", system(UTM))
    layer.CreateField(ogr.FieldDefn("label", ogr.OFTInteger))
    gdal.Polygonize(labels.GetRasterBand(1), labels.GetRasterBand(1), layer, 0)
    features = []
    for feature in layer:
        feature.geometry().TransformTo(system(4326))
        outline = json.loads(feature.geometry().ExportToJson())
        features.append(({"crop": names[feature["label"]], "owner": "unknown"}, outline))
    write_geojson("fields.geojson", features)
    translate("fields.gpkg", "fields.geojson", ALBERS)

    scores = []
    for source in ((raster,), ("fields.gpkg", "--class-field", "crop")):
        settings = rig.sets("train.cheaper_tiers=false", "compute.backend=cpu")
        trained = rig.swathe("train", "cube.tif", "--labels", *source, "-o", "model", *settings)
        assert trained["labelled_pixels"] == (rig.read(raster) > 0).sum()
        rig.swathe("sim", "cube.tif", "--model", "model", "--backend", "cpu", "-o", "flown")
        scores.append(accuracy("flown/classes.hdr", scene / "test_disjoint.hdr"))
    print("overall accuracy from the raster, and from polygons:", scores)
    assert abs(scores[0] - scores[1]) < 0.01 and scores[0] > 0.8
