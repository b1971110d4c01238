#!/usr/bin/env python3
"""Prints what each stage adds on Indian Pines, and what it costs, as a Markdown table.

Each figure is the mean of three seeds, scored on the map that the ground received. The time is the
fastest flight's, on one thread. It needs the scene's random and disjoint splits in SWATHE_DATA.
"""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from machine import PROGRAMS, data_folder

PLAIN = ["embedding=none", "region_pixels=0"]
CHAINS = {
    "PCA, OPF": [*PLAIN, "whitening=pca"],
    "MNF, OPF": PLAIN,
    "MNF, landmark Isomap, OPF": ["region_pixels=0"],
    "MNF, landmark Isomap, OPF, vote (the default)": [],
    "MNF, OPF, vote": ["embedding=none"],
    "MNF, 3 × 3 mean, OPF, vote": ["embedding=none", "smoothing=1"],
    "MNF, 3 × 3 mean, landmark Isomap, OPF, vote": ["smoothing=1"],
    "MNF, region means, OPF": ["embedding=none", "pooling=regions"],
    "MNF, 4 × 4 bins, OPF": [*PLAIN, "pooling=bins"],
}


def swathe(*words: object) -> dict[str, Any]:
    command = [str(PROGRAMS / "swathe"), *map(str, words), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def fly(out: Path, split: str, seed: int, settings: list[str]) -> tuple[float, float]:
    """The accuracy in percent, and the microseconds for a pixel."""
    cube, model = data_folder() / "indian_pines/cube.hdr", out / "model"
    keys = [f"train.{key}" for key in (*settings, f"seed={seed}", "cheaper_tiers=false")]
    options = [word for key in keys for word in ("--set", key)]
    swathe("train", cube, "--labels", cube.with_name(f"train_{split}.hdr"), "-o", model, *options)
    flown = swathe("sim", cube, "--model", model, "-o", out, "--backend", "cpu", "--threads", 1)
    score = swathe("score", out / "classes.hdr", cube.with_name(f"test_{split}.hdr"))
    return 100 * score["overall_accuracy"], 1e6 * flown["compute_seconds"] / 145**2


def main() -> None:
    print("| Chain | Random, % | Disjoint, % | µs a pixel |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, settings in CHAINS.items():
            random, disjoint = (
                [fly(Path(folder), split, seed, settings) for seed in (1, 2, 3)]
                for split in ("random", "disjoint")
            )
            means = [statistics.mean(run[0] for run in runs) for runs in (random, disjoint)]
            cost_us = min(run[1] for run in random)
            print(f"| {name} | {means[0]:.1f} | {means[1]:.1f} | {cost_us:.1f} |", flush=True)


if __name__ == "__main__":
    main()
