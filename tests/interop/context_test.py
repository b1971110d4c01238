"""The chain with edge-aware means: tiles leave no trace in its map, and it needs few labels."""

from pathlib import Path

import numpy as np
import rig

CONTEXT = (
    "train.components=16",
    "train.reaches=[2, 8]",
    "train.embedding=none",
    "train.discriminants=40",
    "train.classifier=kernel-ridge",
    "train.score_reach=2",
    "train.region_pixels=0",
)


def changes_after_each_line(labels: rig.Array) -> rig.Array:
    return (labels[1:] != labels[:-1]).mean(axis=1)


def test_split_draws_a_count_of_each_class_and_at_most_half() -> None:
    rows = [f"0,{sample},{'corn' if sample < 30 else 'soy'}" for sample in range(37)]
    Path("labels.csv").write_text("\n".join(["line,sample,class", *rows]))
    split = ("split", "labels.csv", "--train", "a.hdr", "--test", "b.hdr", "--count", 10)
    rig.swathe(*split)
    assert np.bincount(rig.read("a.hdr").ravel()).tolist() == [24, 10, 3]
    assert np.bincount(rig.read("b.hdr").ravel()).tolist() == [13, 20, 4]
    assert "either" in rig.refusal("swathe", *split, "--share", 0.5)


def test_tiles_leave_no_seams_on_indian_pines() -> None:
    cube = rig.data("indian_pines/cube.hdr")
    labels = cube.with_name("train_random.hdr")
    rig.train(cube, labels, *CONTEXT, "train.samples=4096", "train.cheaper_tiers=false")
    scores = []
    for lines in (64, 8):
        changes = changes_after_each_line(rig.replay(cube, f"tile.lines={lines}"))
        at_border = np.arange(1, 145) % lines == 0
        assert changes[at_border].mean() <= 1.3 * changes[~at_border].mean()
        score = rig.swathe("score", "replayed/classes.hdr", cube.with_name("test_random.hdr"))
        scores.append(score["overall_accuracy"])
    assert scores[0] >= 0.985 and scores[1] > scores[0] - 0.01


def test_tuning_keeps_only_tiers_that_trade_time_for_accuracy() -> None:
    rig.swathe("scene", "-o", ".", "--lines", 64, "--samples", 48, "--bands", 12)
    rig.swathe("split", "truth.hdr", "--train", "few.hdr", "--test", "rest.hdr", "--count", 5)
    tuned = rig.swathe(
        "train", "cube.hdr", "--labels", "few.hdr", "-o", "model", "--tune", *rig.sets(*rig.QUICK)
    )
    assert "kernel-ridge" in tuned["stages"] and len(tuned["tiers"]) >= 2
    accuracies = [tier["held_out_accuracy"] for tier in tuned["tiers"]]
    assert len(accuracies) == 2 or accuracies == sorted(set(accuracies), reverse=True)


def test_an_uploaded_model_that_wants_a_halo_flies_with_a_warning() -> None:
    rig.prepare(64)
    rig.swathe(
        "train", "cube.hdr", "--labels", "truth.hdr", "-o", "wide", *rig.sets(*CONTEXT, *rig.QUICK)
    )
    for halo, warns in ((0, True), (16, False)):
        settings = ("sensor.replay=cube.hdr", "sensor.line_rate_hz=2", f"tile.halo_lines={halo}")
        with rig.flight(*settings, f"storage.dir=storage{halo}") as vehicle:
            rig.wait_until(Path("flown").exists)
            result = rig.swathe("command", "flown", "vehicle", "model", "wide", "--wait-s", 100)
            assert ("tile.halo_lines" in result["text"]) == warns, result
            vehicle.terminate()
            rig.outcome(vehicle)
