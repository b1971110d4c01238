"""CCSDS 123: swathe compress and decompress, and pixels sent down in it."""

import json
import os
from pathlib import Path
from unittest import SkipTest

import numpy as np
import rig
from products_test import fetch, waiting_after_a_recorded_flight


def write_cube(values: rig.Array, interleave: str = "bil", fields: str = "") -> None:
    """Writes lines by samples by bands as cube.hdr."""
    code = next(code for code, name in rig.ENVI_TYPES.items() if values.dtype == name)
    lines, samples, bands = values.shape
    values.transpose({"bil": (0, 2, 1), "bip": (0, 1, 2), "bsq": (2, 0, 1)}[interleave]).tofile(
        "cube.img"
    )
    Path("cube.hdr").write_text(
        f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = {bands}\ndata type = {code}\n"
        f"interleave = {interleave}\nbyte order = 0\n{fields}"
    )


def noise(dtype: str, shape: tuple[int, int, int] = (9, 7, 3)) -> rig.Array:
    limits = np.iinfo(dtype)
    return np.random.default_rng(1).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def round_trip(*options: object, cube: object = "cube.hdr") -> rig.Array:
    rig.swathe("compress", cube, "-o", "cube.ccsds", *options)
    rig.swathe("decompress", "cube.ccsds", "-o", "back.hdr")
    return rig.read("back.hdr")


def compress_refusal(*options: object) -> str:
    message = rig.refusal("swathe", "compress", "cube.hdr", "-o", "refused.ccsds", *options)
    assert not list(Path().glob("*refused*"))
    return message


def test_cubes_of_integers_come_back_exactly_or_within_their_bound() -> None:
    for dtype, interleave, shape in (
        ("u1", "bip", (9, 7, 3)),
        ("i2", "bsq", (9, 1, 3)),
        ("u2", "bil", (1, 7, 1)),
        ("i4", "bil", (9, 7, 3)),
        ("u4", "bip", (9, 7, 3)),
    ):
        values = noise(dtype, shape)
        write_cube(values, interleave)
        exact = round_trip()
        assert exact.dtype == values.dtype and np.array_equal(exact, values), dtype
        Path("cube.ccsds.meta").unlink()
        assert "no wavelengths" in rig.log_of("swathe", "decompress", "cube.ccsds", "-o", "bare")
        assert Path("bare.img").read_bytes() == Path("back.img").read_bytes()
        assert 0 < np.abs(round_trip("--max-error", 5).astype(int) - values).max() <= 5, dtype
        assert "swathe max error = 5" in Path("back.hdr").read_text()


def test_a_compressed_cube_keeps_its_header() -> None:
    write_cube(
        noise("i2"),
        fields="wavelength units = nm\nwavelength = {450, 550.5, 650}\nfwhm = {5, 6, 7}\n"
        "data ignore value = -9999\nbbl = {1, 0, 1}\nsensor type = Kite\n"
        "map info = {UTM, 1, 1, 500000, 4100000, 2, 2, 33, North, WGS-84}\n",
    )
    round_trip("--crop", "2,1,5,4")
    rig.swathe("convert", "cube.hdr", "-o", "copy.hdr", "--crop", "2,1,5,4")
    rig.swathe("compress", "cube.hdr", "-o", "cube.ccsds")
    rig.swathe("decompress", "cube.ccsds", "-o", "part.hdr", "--crop", "2,1,5,4")
    assert "550.5" in Path("back.hdr").read_text()
    for made in ("back.hdr", "back.img", "part.hdr", "part.img"):
        assert Path(made).read_bytes() == Path(made).with_stem("copy").read_bytes(), made


def test_compress_refuses_what_it_would_lose() -> None:
    write_cube(noise("u2").astype("f4"))
    assert "float32" in compress_refusal()
    write_cube(noise("u1", (65537, 2, 1)))
    assert "65536" in compress_refusal() and "127" in compress_refusal(
        "--crop", "0,0,9,2", "--max-error", 128
    )
    assert np.array_equal(round_trip("--crop", "1,0,65536,2"), rig.read("cube.hdr")[1:])

    values = noise("u1").astype("u2") + 100
    values[8, 6, 2] = 3
    write_cube(values, fields="data ignore value = 0\n")
    assert "no-data value" in compress_refusal("--max-error", 3)
    assert round_trip("--max-error", 2).min() > 0
    write_cube(noise("u1", (9, 7, 1)) % 2, fields="classes = 2\nclass names = {None, Oats}\n")
    assert "classes" in compress_refusal("--max-error", 1)
    assert "is an input" in rig.refusal("swathe", "compress", "cube.hdr", "-o", "cube.img")


def test_a_damaged_stream_is_refused_and_writes_nothing() -> None:
    write_cube(noise("u2"))
    rig.swathe("compress", "cube.hdr", "-o", "cube.ccsds")
    stream = Path("cube.ccsds").read_bytes()

    def refusal(name: str, contents: bytes) -> str:
        Path(name).write_bytes(contents)
        message = rig.refusal("swathe", "decompress", name, "-o", "back.hdr")
        assert name in message and not list(Path().glob("*back*"))
        return message

    for name in ("cube.ccsds", "bare.ccsds"):
        assert "cut short" in refusal(name, stream[:-9]) and "cut short" in refusal(name, b"")
    assert "checksum" in refusal("cube.ccsds", stream[:-2] + bytes([stream[-2] ^ 1, stream[-1]]))
    assert "cannot hold" in refusal("bare.ccsds", stream[:1] + bytes([15] * 6) + stream[7:])
    assert "hybrid" in refusal("bare.ccsds", stream[:10] + b"\x0a" + stream[11:])


def test_the_memory_of_compress_does_not_grow_with_the_cube() -> None:
    if rig.is_sanitized():
        raise SkipTest("AddressSanitizer keeps freed memory")

    def peak_mib(*arguments: object) -> float:
        with rig.started("swathe", *arguments) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss / 1024

    def peaks(lines: int) -> rig.Array:
        write_cube(noise("u2", (1, 256, 32)))
        line = Path("cube.img").read_bytes()
        with Path("cube.img").open("ab") as file:
            file.writelines(line for _ in range(lines - 1))
        header = Path("cube.hdr")
        header.write_text(header.read_text().replace("lines = 1", f"lines = {lines}"))
        cpu = ("--backend", "cpu", "--threads", 2)
        written = peak_mib("compress", "cube.hdr", "-o", "cube.ccsds", *cpu)
        return np.array([written, peak_mib("decompress", "cube.ccsds", "-o", "back.hdr")])

    short = peaks(128)
    assert (peaks(4096) < short + 8).all()


def test_compress_writes_other_encoders_streams_when_given_their_parameters() -> None:
    folder = rig.data("ccsds123")
    for name, vector in json.loads((folder / "vectors.json").read_text()).items():
        shape = [int(size) for size in Path(vector["input"]).stem.split("-")[-1].split("x")]
        dtype = "i2" if vector["signed"] else "u2"
        values = np.fromfile(folder / vector["input"], ">" + dtype).astype(dtype)
        write_cube(values.reshape(shape).transpose(1, 2, 0))
        stream, decoded = (folder / (name + suffix) for suffix in (".ccsds", ".decoded"))
        rig.swathe("compress", "cube.hdr", "-o", "cube.ccsds", "--like", stream)
        assert Path("cube.ccsds").read_bytes() == stream.read_bytes(), name
        rig.log_of("swathe", "decompress", stream, "-o", "back.hdr")
        expected = np.fromfile(decoded, ">" + dtype) if decoded.exists() else values
        assert np.array_equal(rig.read("back.hdr").transpose(2, 0, 1).ravel(), expected), name


def test_indian_pines_shrinks_2_42_times_without_loss() -> None:
    cube = rig.data("indian_pines/cube.hdr")
    rig.swathe("convert", cube, "-o", "plain.hdr")
    values = round_trip(cube=cube)
    assert np.array_equal(values, rig.read("plain.hdr"))
    assert values.nbytes / Path("cube.ccsds").stat().st_size >= 2.42


def test_pixels_come_down_as_standard_streams_that_decode_alone() -> None:
    cube = rig.prepare(600, 64, 32)
    with waiting_after_a_recorded_flight("cube.hdr") as flight:
        options = ("--flight", flight, "--coding", "ccsds123")
        exact, exact_bytes = fetch("10,3,580,60", *options)
        streams = sorted(Path("flown/flights").glob("*/pixels/*/*.ccsds"))
        near, near_bytes = fetch("10,3,580,60", *options, "--max-error", 7.5)
        column, _ = fetch("0,63,600,1", *options)
        kept = len(list(Path("flown").rglob("*.ccsds")))
        fetch("0,0,4,4", "--flight", flight)
        assert len(list(Path("flown").rglob("*.ccsds"))) == kept
        command = ("swathe", "command", "flown", "vehicle", "pixels", "0,0,1,1")
        assert "swathe or ccsds123" in rig.refusal(*command, "--coding", "jpeg")

    assert exact.dtype == cube.dtype and np.array_equal(exact, cube[10:590, 3:63])
    assert np.array_equal(column, cube[:, 63:])
    assert np.abs(near.astype(int) - exact).max() == 7 and near_bytes < 0.7 * exact_bytes
    assert len(streams) == 2 and sum(stream.stat().st_size for stream in streams) == exact_bytes
    for stream in streams:
        rig.log_of("swathe", "decompress", stream, "-o", "piece.hdr")
        piece = rig.read("piece.hdr")
        assert np.array_equal(piece, exact[int(stream.stem) :][: len(piece)])


def test_a_vehicle_refuses_ccsds123_for_a_recording_of_floats() -> None:
    write_cube(rig.prepare(64).astype("f4"))
    rig.train("cube.hdr", "truth.hdr")
    with waiting_after_a_recorded_flight("cube.hdr") as flight:
        command = ("command", "flown", "vehicle", "pixels", "0,0,4,4", "--flight", flight)
        assert "float32" in rig.log_of("swathe", *command, "--coding", "ccsds123", status=1)
