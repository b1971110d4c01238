#!/usr/bin/env python3
"""Prints Markdown tables of accuracy on Indian Pines. Usage: accuracy.py [labels] [stages]

`labels` compares the default chain, --tune and an RBF SVM with many labels and with few. `stages`
shows what each stage adds and costs, as means of three seeds, with the fastest flight's time on one
thread. Swathe is scored on the map that the ground received. It needs the scene and its splits in
SWATHE_DATA, and scikit-learn for the SVM.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import workload
from machine import PROGRAMS, data_folder

SCENE = data_folder() / "indian_pines"
CUBE = SCENE / "cube.hdr"
DRAWS = 10
PLAIN = ["embedding=none", "region_pixels=0"]
MEANS = [*PLAIN, "components=16", "reaches=[2, 8]"]
RIDGE = [*MEANS, "discriminants=40", "classifier=kernel-ridge"]
CHAINS = {
    "PCA, OPF": [*PLAIN, "whitening=pca"],
    "MNF, OPF": PLAIN,
    "MNF, landmark Isomap, OPF": ["region_pixels=0"],
    "MNF, landmark Isomap, OPF, vote (the default)": [],
    "MNF, OPF, vote": ["embedding=none"],
    "MNF, 3 × 3 mean, OPF, vote": ["embedding=none", "smoothing=1"],
    "MNF, edge-aware means, OPF": MEANS,
    "MNF, edge-aware means, discriminants, kernel ridge": RIDGE,
    "The same, with smoothed scores (the context chain)": [*RIDGE, "score_reach=2"],
    "The same, with landmark Isomap after the means": [
        *RIDGE,
        "score_reach=2",
        "embedding=landmark-isomap",
    ],
}

Split = tuple[Path, Path]


def swathe(*words: object) -> dict[str, Any]:
    command = [str(PROGRAMS / "swathe"), *map(str, words), "--json"]
    return dict(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))


def fly(out: Path, split: Split, settings: list[str], *flags: str) -> tuple[float, float]:
    """The accuracy in percent, and the microseconds for a pixel."""
    model = out / "model"
    keys = [f"train.{key}" for key in (*settings, "cheaper_tiers=false")]
    options = [word for key in keys for word in ("--set", key)]
    swathe("train", CUBE, "--labels", split[0], "-o", model, *options, *flags)
    flown = swathe("sim", CUBE, "--model", model, "-o", out, "--backend", "cpu", "--threads", 1)
    score = swathe("score", out / "classes.hdr", split[1])
    return 100 * score["overall_accuracy"], 1e6 * flown["compute_seconds"] / 145**2


def svm(split: Split) -> float:
    """On standardised bands, with C and gamma chosen by three-fold cross-validation."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    pixels = workload.read_envi(CUBE)
    train, test = (workload.read_envi(labels)[..., 0] for labels in split)
    grid = {"svc__C": [1, 10, 100, 1000], "svc__gamma": [0.0002, 0.001, 0.005, 0.02]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=3)
    search.fit(pixels[train > 0], train[train > 0])
    return 100 * float(search.score(pixels[test > 0], test[test > 0]))


def given(name: str) -> Split:
    return SCENE / f"train_{name}.hdr", SCENE / f"test_{name}.hdr"


def drawn(out: Path, count: int) -> Iterator[Split]:
    train, test = out / "train.hdr", out / "test.hdr"
    for seed in range(1, DRAWS + 1):
        sides = ("--train", train, "--test", test)
        swathe("split", SCENE / "truth.hdr", *sides, "--count", count, "--seed", seed)
        yield train, test


def print_labels(out: Path) -> None:
    methods: dict[str, Callable[[Split], float]] = {
        "`--tune`": lambda split: fly(out, split, [], "--tune")[0],
        "The default chain": lambda split: fly(out, split, [])[0],
        "An RBF SVM on single pixels": svm,
    }
    print("| | Random | Disjoint | 10 labels a class | 5 labels |\n|---|--:|--:|--:|--:|")
    for name, score in methods.items():
        cells = [score(given("random")), score(given("disjoint"))]
        cells += [statistics.mean(map(score, drawn(out, count))) for count in (10, 5)]
        print(f"| {name} | {' | '.join(f'{cell:.1f}' for cell in cells)} |", flush=True)


def print_stages(out: Path) -> None:
    print("| Chain | Random, % | Disjoint, % | µs a pixel |\n|---|--:|--:|--:|")
    for name, settings in CHAINS.items():
        random, disjoint = (
            [fly(out, given(split), [*settings, f"seed={seed}"]) for seed in (1, 2, 3)]
            for split in ("random", "disjoint")
        )
        means = [statistics.mean(run[0] for run in runs) for runs in (random, disjoint)]
        cost_us = min(run[1] for run in random)
        print(f"| {name} | {means[0]:.1f} | {means[1]:.1f} | {cost_us:.1f} |", flush=True)


def main() -> None:
    tables = {"labels": print_labels, "stages": print_stages}
    if not set(sys.argv[1:]) <= set(tables):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or tables:
            tables[name](Path(folder))


if __name__ == "__main__":
    main()
