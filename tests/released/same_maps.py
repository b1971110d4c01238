"""Released models must give the same maps and products, byte for byte, under today's programs."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import products
from programs import Programs, empty_folder, sets, write_mission

MODELS = {
    # With enough anchors for the tier fewer-anchors.
    "usual": ("train.anchors=256",),
    "smoothed": ("train.smoothing=2", "train.classifier=knn", "train.normalisation=brightness"),
    "region-means": ("train.pooling=regions", "train.embedding=pca", "train.spectral_weight=0.2"),
    "binned": ("train.pooling=bins", "train.bin_side=3", "train.smoothing=1"),
    "unknown": ("train.unknown=true", "train.classifier=dann", "train.region_pixels=0"),
    "repairing": ("train.repair_bands=true", "train.normalisation=slope", "calibration.binning=2"),
    "clustered": ("train.clusters=5", "train.embedding=laplacian"),
}
# The last tile is short, and neither side is a multiple of a bin's.
LINES, SAMPLES, BANDS = 83, 50, 24


def train_models(released: Programs) -> Iterator[Path]:
    released.swathe("scene", "-o", ".", "--lines", LINES, "--samples", SAMPLES, "--bands", BANDS)
    for name, settings in MODELS.items():
        labels = () if name == "clustered" else ("--labels", "truth.hdr")
        options = ("-c", "mission.yaml", "-o", f"{name}.model", *sets(*settings))
        released.swathe("train", "cube.hdr", *labels, *options)
        yield Path(f"{name}.model")


def damage(cube: Path) -> None:
    """Kills two bands in the later lines, to have something to repair and to call unknown."""
    assert "interleave = bil" in cube.read_text()
    values = bytearray(cube.with_suffix(".img").read_bytes())
    row = len(values) // (LINES * BANDS)
    for line in range(LINES // 2, LINES):
        start = (line * BANDS + 6) * row
        values[start : start + 2 * row] = bytes(2 * row)
    cube.with_suffix(".img").write_bytes(values)


def outputs(programs: Programs, cube: Path, model: Path, tier: str, out: Path) -> list[Path]:
    """The folders from a flight, and from `swathe process`."""
    options = ("--model", model, "-c", "mission.yaml", *sets(f"budget.tier={tier}"))
    programs.swathe("sim", cube, *options, "-o", out / "sim")
    programs.swathe("process", cube.parent, *options, "-o", out / "process")
    (processed,) = out.glob("process/**/classes.img")
    return [out / "sim", processed.parent]


def compare(released: Programs, today: Programs, cube: Path, model: Path) -> int:
    faults = 0
    for tier in [tier["name"] for tier in released.swathe("info", model)["tiers"]]:
        old = outputs(released, cube, model, tier, Path("released"))
        new = outputs(today, cube, model, tier, Path("today"))
        products.require_every_product(old[0])
        found = [
            f"{command}: {fault}"
            for command, expected, made in zip(("sim", "process"), old, new, strict=True)
            for fault in products.differences(expected, made)
        ]
        print(f"{model}, {tier}:", "; ".join(found) or "the same", flush=True)
        faults += len(found)
        shutil.rmtree("released")
        shutil.rmtree("today")
    return faults


def alone(cube: Path, folder: str) -> Path:
    """A copy in a folder of its own, since `swathe process` takes every cube that it finds."""
    Path(folder).mkdir()
    shutil.copy(cube.with_suffix(".img"), folder)
    return Path(shutil.copy(cube, folder))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=Programs, help="the released programs' bin folder")
    parser.add_argument("today", type=Programs, help="today's bin folder")
    parser.add_argument("backend", choices=("cpu", "cuda"))
    parser.add_argument("--fixtures", type=Path, default=Path(__file__).parent / "../fixtures/v1")
    arguments = parser.parse_args()
    fixtures = arguments.fixtures.resolve()
    pair = (arguments.released, arguments.today)

    with empty_folder():
        write_mission(f"compute.backend={arguments.backend}", "tile.lines=16")
        stored = sorted(shutil.copytree(fixtures / "models", Path("stored")).glob("*.model"))
        assert stored, f"{fixtures} has no models"
        small = alone(fixtures / "cube.hdr", "small")
        faults = sum(compare(*pair, small, model) for model in stored)

        trained = list(train_models(arguments.released))
        damaged = alone(Path("cube.hdr"), "damaged")
        damage(damaged)
        faults += sum(compare(*pair, damaged, model) for model in trained)
    print(f"{faults} differences on {arguments.backend}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
