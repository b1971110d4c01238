"""Files that other programs wrote, and other programs reading ours."""

import json
import os
import time
from pathlib import Path

import numpy as np
import rig

MAP_INFO = "map info = {UTM, 1, 1, 500000, 4100000, 2.5, 2.5, 11, North, WGS-84, rotation=30}\n"


def converted(name: object, *options: object) -> rig.Array:
    rig.swathe("convert", name, "-o", "copy.hdr", *options)
    return rig.read("copy.hdr")


def test_salinas_as_distributed_trains_flies_and_scores() -> None:
    rig.need("swathe-mat")
    cube, truth = rig.data("mat/SalinasA_corrected.mat"), rig.data("mat/SalinasA_gt.mat")
    rig.swathe("train", cube, "--labels", truth, "-o", "model")
    rig.swathe("sim", cube, "--model", "model", "-o", "flown")
    accuracy = rig.swathe("score", "flown/classes.hdr", truth)["overall_accuracy"]
    print("overall accuracy:", accuracy)
    assert accuracy > 0.98


def test_real_envi_files_convert_to_what_gdal_and_spectral_python_read_alike() -> None:
    from osgeo import gdal
    from spectral.io import envi

    real = rig.data("envi/real")
    for name, expected in json.loads((real / "expected.json").read_text()).items():
        ours = converted(real / name)
        assert list(ours.shape) == expected["shape"], name
        assert np.isclose(ours.sum(dtype=float), expected["sum"], rtol=1e-6), name
        assert np.isclose(ours[tuple(expected["at"])], expected["value"]), name
        assert np.array_equal(envi.open("copy.hdr").open_memmap(interleave="bip"), ours), name
        by_gdal = gdal.Open("copy.img").ReadRaster()
        assert by_gdal == ours.transpose(2, 0, 1).tobytes(), name


def test_matlab_arrays_of_every_type_and_version_keep_their_values() -> None:
    import h5py
    from scipy.io import savemat

    rig.need("swathe-mat")
    values = np.random.default_rng(1).integers(-100, 100, (5, 4, 3))
    for kind in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "f4", "f8"):
        savemat("a.mat", {"cube": values.astype(kind)}, do_compression=kind[0] == "i")
        assert np.array_equal(converted("a.mat"), values.astype(kind)), kind
    savemat("old.mat", {"labels": values[:, :, 0].astype(float)}, format="4")
    assert np.array_equal(converted("old.mat"), values[:, :, :1])
    with h5py.File("new.mat", "w", userblock_size=512) as file:
        file["cube"] = values.T.astype("f4")
        file["cube"].attrs["MATLAB_class"] = np.array(b"single", "S7")
    with open("new.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert np.array_equal(converted("new.mat"), values)


def test_a_matlab_file_with_a_cube_its_labels_and_wavelengths_trains_and_flies() -> None:
    from scipy.io import savemat

    rig.need("swathe-mat")
    cube = rig.prepare(70)
    expected = rig.replay("cube.hdr")
    micrometres = np.linspace(0.4, 1.15, 16)
    savemat(
        "all.mat", {"data": cube, "map": rig.read("truth.hdr")[:, :, 0], "wavelength": micrometres}
    )
    assert rig.swathe("info", "all.mat")["wavelengths_nm"][:2] == [400, 450]
    rig.train("all.mat", "all.mat")
    assert np.array_equal(rig.replay("all.mat"), expected)


def test_ambiguous_and_damaged_matlab_files_are_refused() -> None:
    from scipy.io import savemat

    rig.need("swathe-mat")
    cube = np.random.default_rng(1).random((30, 20, 10))
    savemat("two.mat", {"before": cube, "after": cube + 1})
    assert "two.mat:before" in rig.refusal("swathe", "info", "two.mat")
    assert "absent" in rig.refusal("swathe", "info", "two.mat:absent")
    assert np.array_equal(converted("two.mat:after"), cube + 1)
    savemat("complex.mat", {"cube": cube * 1j})
    assert "no real array" in rig.refusal("swathe", "info", "complex.mat")
    Path("text.mat").write_text("not one")
    assert "text.mat" in rig.refusal("swathe", "info", "text.mat")
    for compressed in (False, True):
        savemat("cut.mat", {"cube": cube}, do_compression=compressed)
        os.truncate("cut.mat", os.path.getsize("cut.mat") - 100)
        assert "truncated" in rig.refusal("swathe", "info", "cut.mat")
    savemat("flipped.mat", {"cube": cube}, do_compression=True)
    with open("flipped.mat", "r+b") as file:
        file.seek(20000)
        file.write(b"damage")
    assert "damaged" in rig.refusal("swathe", "info", "flipped.mat")


def test_a_geotiff_cube_and_labels_train_and_fly_and_every_output_keeps_its_place() -> None:
    from osgeo import gdal
    from spectral.io import envi

    rig.need("swathe-gdal")
    cube = rig.prepare(70)
    expected = rig.replay("cube.hdr")
    with open("cube.hdr", "a") as header:
        header.write(MAP_INFO)
    place = gdal.Open("cube.img").GetGeoTransform()
    gdal.Translate("cube.tif", "cube.img", creationOptions=["TILED=YES", "COMPRESS=LZW"])
    gdal.Translate("truth.tif", "truth.img")
    assert np.array_equal(converted("cube.tif"), cube)
    wavelengths = [rig.swathe("info", name)["wavelengths_nm"] for name in ("cube.tif", "cube.hdr")]
    assert wavelengths[0] == wavelengths[1]

    rig.train("cube.tif", "truth.tif")
    assert np.array_equal(rig.replay("cube.tif", "recording.dir=raw", out="flown"), expected)
    rig.swathe("geotiff", "flown/classes.hdr", "-o", "classes.tif")
    outputs = ["copy.img", "flown/classes.img", *map(str, Path("raw").glob("*/raw.img"))]
    for command in ("knn", "embed", "segment", "classify", "quantize", "detect"):
        options = {"classify": ["--labels", "truth.tif"], "embed": ["--method", "pca"]}
        rig.swathe(command, "cube.tif", "-o", f"{command}.hdr", *options.get(command, []))
        outputs.append(f"{command}.img")
    for name in [*outputs, "classes.tif"]:
        picture = gdal.Open(name)
        assert np.allclose(picture.GetGeoTransform(), place), name
        assert picture.GetSpatialRef().GetUTMZone() == 11, name
    for name in outputs:
        header_name = name.replace(".img", ".hdr")
        assert np.array_equal(
            envi.open(header_name).open_memmap(interleave="bip"), rig.read(header_name)
        )
    assert np.array_equal(converted("classes.tif")[:, :, 0], expected)
    legends = [rig.swathe("info", name)["classes"] for name in ("classes.tif", "flown/classes.hdr")]
    assert legends[0] == legends[1]


def test_a_geotiffs_no_data_and_scale_are_kept_and_a_damaged_one_is_refused() -> None:
    from osgeo import gdal

    rig.need("swathe-gdal")
    picture = gdal.GetDriverByName("GTiff").Create("a.tif", 300, 200, 2, gdal.GDT_Int16)
    picture.GetRasterBand(1).SetNoDataValue(-9999)
    picture.GetRasterBand(2).SetScale(0.5)
    picture.GetRasterBand(2).Fill(7)
    del picture
    converted("a.tif")
    assert "data ignore value = -9999" in Path("copy.hdr").read_text()
    assert "data gain values = {1, 0.5}" in Path("copy.hdr").read_text()
    os.truncate("a.tif", 100000)
    assert "a.tif" in rig.refusal("swathe", "info", "a.tif")
    gdal.GetDriverByName("GTiff").Create("complex.tif", 3, 2, 1, gdal.GDT_CFloat32)
    assert "complex values" in rig.refusal("swathe", "info", "complex.tif")


def test_a_table_of_labels_trains_and_scores_by_class_name() -> None:
    rig.prepare(70)
    truth = rig.read("truth.hdr")[:, :, 0]
    names = ["", "Wheat; winter", "Rye", "Gerste, früh", *(f"Plot {n}" for n in range(20))]
    marks = [(line, sample, names[truth[line, sample]]) for line, sample in np.argwhere(truth)[::3]]
    rows = [f'{line};{sample};"{name}"' for line, sample, name in marks]
    Path("all.csv").write_text("\r\n".join(["Line;Sample;Class name", *rows, ";;"]), "cp1252")
    assert rig.train("cube.hdr", "all.csv")["labelled_pixels"] == len(marks)
    rig.replay("cube.hdr", out="flown")

    last = max(name for _, _, name in marks)
    some = [f"{line}\t{sample}\t{name.upper()} " for line, sample, name in marks if name == last]
    Path("some.txt").write_text("\n".join(some), "utf-16")
    assert rig.swathe("score", "flown/classes.hdr", "some.txt")["overall_accuracy"] > 0.9
    assert converted("some.txt", "--like", "cube.hdr").shape == (70, 40, 1)

    for text, phrase in {
        "line,sample,class\n70,0,a": 'bad.csv:2: line is "70"',
        "line,sample,class\n1,2,a\n1,2,b": "is both",
        "line,sample,class\n1,2,a, b": "needs quotes",
        "line,sample,class\n": "no labelled pixel",
    }.items():
        Path("bad.csv").write_text(text)
        assert phrase in rig.refusal("swathe", "score", "flown/classes.hdr", "bad.csv")


def test_spellings_of_one_name_are_one_class() -> None:
    names = ["Ma\u00efs", "Mai\u0308s", "MA\u00cfS", "Ma\u00efs.", "\uff2da\u00efs", "Mais"]
    rows = [f"0,{sample},{name}" for sample, name in enumerate(names)]
    Path("names.csv").write_text("\n".join(rows), "utf-8")
    assert converted("names.csv").ravel().tolist() == [2, 2, 2, 2, 2, 1]


def test_a_sparse_cube_over_four_gibibytes_replays() -> None:
    lines, samples, bands = 1050, 1024, 512
    end = np.random.default_rng(1).normal(100, 1, (26, bands, samples))
    end[:, : bands // 2, samples // 2 :] += 50
    truth = np.tile(np.arange(samples) // (samples // 2) + 1, (26, 1)).astype("u1")
    with open("large.img", "wb") as file:
        file.seek((lines - 26) * end[0].nbytes)
        end.tofile(file)
    Path("large.hdr").write_text(
        f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = {bands}\ndata type = 5\n"
        "interleave = bil\ndata ignore value = 0\n"
    )
    assert os.path.getsize("large.img") - end.nbytes >= 4 << 30
    np.save("end.npy", end[:2].transpose(0, 2, 1))
    np.save("truth.npy", truth[:2])
    rig.train("end.npy", "truth.npy", "train.embedding=pca", "train.dimensions=2")
    start = time.monotonic()
    labels = rig.replay("large.hdr", "tile.lines=8")
    print(f"replayed in {time.monotonic() - start:.0f} s")
    assert not labels[:-26].any() and np.array_equal(labels[-26:], truth)
