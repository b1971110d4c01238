"""What holds for files of every format: empty bands, refusals, and no way out of the file."""

import os
import re
import select
import socket
from pathlib import Path

import numpy as np
import rig
from reading import NANOMETRES, assert_reads, image, numbers, refusal, spectra, warnings


def test_no_file_leads_to_another_file_or_to_the_network() -> None:
    import h5py

    cube = spectra()
    # To open a pipe that has no writer is to wait for ever.
    os.mkfifo("pipe")
    pipe = str(Path("pipe").resolve())
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"/vsicurl/http://127.0.0.1:{server.getsockname()[1]}/a.tif"
        image("a.tif", cube)
        for target in (pipe, address):
            # Written by hand, since this process's GDAL would follow it.
            Path("a.tif.aux.xml").write_text(
                '<PAMDataset><Metadata domain="OVERVIEWS">'
                f'<MDI key="OVERVIEW_FILE">{target}</MDI></Metadata></PAMDataset>'
            )
            files = {path: path.read_bytes() for path in Path().glob("a.tif*")}
            assert_reads("a.tif", cube)
            assert files == {path: path.read_bytes() for path in Path().glob("a.tif*")}
        Path("virtual.tif").write_text(
            '<VRTDataset rasterXSize="7" rasterYSize="9"><VRTRasterBand band="1"><SimpleSource>'
            f"<SourceFilename>{address}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
        )
        assert "not a whole TIFF" in refusal("virtual.tif")
        assert not select.select([server], [], [], 0)[0]

    layout = h5py.VirtualLayout(cube.shape, cube.dtype)
    layout[:] = h5py.VirtualSource("other.h5", "cube", cube.shape)
    with h5py.File("link.h5", "w") as file:
        file["cube"] = h5py.ExternalLink(pipe, "cube")
    with h5py.File("raw.nc", "w") as file:
        file.create_dataset("cube", cube.shape, cube.dtype, external=[(pipe, 0, cube.nbytes)])
    with h5py.File("virtual.h5", "w") as file:
        file.create_virtual_dataset("cube", layout)
    for name in ("link.h5", "raw.nc", "virtual.h5"):
        assert "is not followed" in refusal(name)


def test_bands_with_no_data_at_all_are_left_out() -> None:
    cube = rig.prepare(70).astype("f4")
    np.save("without.npy", np.delete(cube, [4, 5, 9], axis=2))
    cube[:, :, [4, 5, 9]] = np.nan
    np.save("with.npy", cube)
    assert "bands 5-6, 10 have no data" in rig.log_of("swathe", "detect", "with.npy", "-o", "a.hdr")
    rig.swathe("detect", "without.npy", "-o", "b.hdr")
    assert np.allclose(rig.read("a.hdr"), rig.read("b.hdr"), rtol=0.01)
    rig.train("with.npy", "truth.hdr")
    truth = rig.read("truth.hdr")[:, :, 0]
    assert (rig.replay("with.npy") == truth)[truth > 0].mean() > 0.9


def test_a_spectral_library_has_a_spectrum_on_each_line() -> None:
    library = spectra(3, 1, 5, "f4")
    library.tofile("minerals.sli")
    Path("minerals.hdr").write_text(
        "ENVI\nsamples = 5\nlines = 3\nbands = 1\nfile type = ENVI Spectral Library\n"
        "data type = 4\ninterleave = bsq\nwavelength = {450.5, 540, 630, 720, 810}\n"
    )
    assert numbers(assert_reads("minerals.sli", library)["wavelength"]) == NANOMETRES
    assert "spectral library" in warnings("minerals.hdr")


def test_a_format_that_is_not_read_is_named_with_what_to_do() -> None:
    # The header would have each of them read as raw values.
    Path("a.hdr").write_text("ENVI\nsamples = 2\nlines = 2\nbands = 1\ndata type = 1\n")
    for name, start, phrase in (
        ("a.jpg", b"\xff\xd8\xff\xe0", "JPEG picture.*PNG or TIFF"),
        ("a.jp2", b"\0\0\0\x0cjP  ", "JPEG 2000.*gdal_translate"),
        ("a.img", b"EHFA_HEADER_TAG", "ERDAS.*gdal_translate"),
        ("a.hdf", b"\x0e\x03\x13\x01", "HDF4"),
        ("a.geojson", b"{}", "GeoJSON.*labels"),
        ("a.kmz", b"PK\3\4", "KML.*ogr2ogr"),
        ("download", b"PK\3\4", "zip archive.*unpack"),
        ("b.nc", b"<!DOCTYPE html>", "web page.*download"),
        ("b.raw", b"1234", "no ENVI header"),
    ):
        Path(name).write_bytes(start + bytes(60))
        assert re.search(phrase, refusal(name)), name
    Path("a.raw").write_bytes(b"\xff\xd8\xff\xe0")
    assert_reads("a.raw", np.array([[255, 216], [255, 224]]))
    Path("a.lan").write_bytes(b"HEAD74".ljust(128) + b"\1\2\3\4")
    Path("a.hdr").write_text(Path("a.hdr").read_text() + "header offset = 128\n")
    assert_reads("a.lan", np.array([[1, 2], [3, 4]]))


def test_windows_quotes_and_dashes_survive_in_class_names() -> None:
    name = "Miller\u2019s field \u2013 north"
    Path("a.img").write_bytes(b"\0\1")
    Path("a.hdr").write_text(
        f"ENVI\nsamples = 2\nlines = 1\nbands = 1\ndata type = 1\nclass names = {{None, {name}}}\n",
        "cp1252",
    )
    Path("a.csv").write_text(f"line,sample,class\n0,1,{name}\n", "cp1252")
    for file in ("a.hdr", "a.csv"):
        assert rig.swathe("info", file)["classes"][0]["name"] == name
