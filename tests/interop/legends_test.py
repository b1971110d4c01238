"""Classes are read from tables, and matched with each other by name."""

from pathlib import Path

import numpy as np
import rig
from label_files import accuracy, laid, refused, write_map


def test_score_classify_and_train_match_legends_by_name() -> None:
    rig.swathe("scene", "-o", ".", "--lines", 32, "--samples", 32, "--bands", 8, "--classes", 3)
    truth = rig.read("truth.hdr")[:, :, 0]
    write_map("first", truth, ["Maïs", "Winter oats", "Rye"])
    write_map(
        "second", np.array([0, 3, 1, 4])[truth], ["winter  OATS.", "Flax", "Mai\u0308s", "Rye"]
    )
    assert accuracy("first.hdr", "second.hdr") == accuracy("second.hdr", "first.hdr") == 1
    classify = ("classify", "cube.hdr", "-o", "out.hdr", "--labels", "first.hdr", "--truth")
    assert rig.swathe(*classify, "second.hdr")["overall_accuracy"] == 1

    train = ("train", "cube.hdr", "cube.hdr", "-o", "model", *rig.sets(*rig.QUICK))
    rig.swathe(*train, "--labels", "first.hdr", "--labels", "second.hdr")
    names = [entry["name"] for entry in rig.swathe("info", "model")["classes"]]
    assert names == ["Maïs", "Winter oats", "Rye", "Flax"]
    rig.swathe("sim", "cube.hdr", "--model", "model", "--backend", "cpu", "-o", "flown")
    assert accuracy("flown/classes.hdr", "second.hdr") > 0.9


def test_unnamed_classes_go_by_number_unless_the_numbers_cannot_be_compared() -> None:
    write_map("named", [1, 2, 3], ["Rye", "Oats", "Flax"])
    write_map("bare", [1, 2, 3])
    write_map("numbered", [1, 2, 3], ["Class 1", "Class 2", "Class 3"])
    for other in ("bare.hdr", "numbered.hdr"):
        assert accuracy("named.hdr", other) == accuracy(other, "named.hdr") == 1
        assert "by number" in rig.log_of("swathe", "score", other, "named.hdr")

    write_map("renamed", [1, 2, 3], ["Rye", "Oats", "Linseed"])
    assert accuracy("named.hdr", "renamed.hdr") == 2 / 3
    assert '"Linseed"' in rig.log_of("swathe", "score", "named.hdr", "renamed.hdr")

    write_map("twice", [1, 2, 3], ["Rye", "Oats", "rye"])
    assert "several classes" in rig.log_of("swathe", "score", "twice.hdr", "named.hdr")
    assert rig.log_of("swathe", "score", "twice.hdr", "twice.hdr") == ""

    write_map("partly", [2, 1, 3], ["Oats", "Rye"])
    Path("names.csv").write_text("0,0,Rye\n0,1,Oats\n0,2,Flax\n")
    assert accuracy("named.hdr", "names.csv") == 1
    for pair in (("named.hdr", "partly.hdr"), ("bare.hdr", "names.csv"), ("names.csv", "bare.hdr")):
        assert "--class-names" in rig.refusal("swathe", "score", *pair), pair


def test_a_tables_numbers_keep_their_labels_and_what_is_dropped_is_reported() -> None:
    def labels_of(*classes: str) -> tuple[list[int], str]:
        rows = [f'0;{sample};"{name}"' for sample, name in enumerate(classes)]
        Path("a.csv").write_text("\n".join(["line;sample;class", *rows]))
        log = rig.log_of("swathe", "convert", "a.csv", "-o", "a.hdr")
        return rig.read("a.hdr").ravel().tolist(), log

    for none in ("-1", "-9999", "NA", "0"):
        labels, log = labels_of("10", none, "2.0", "3,0")
        assert labels == [10, 0, 2, 3] and f'"{none}" is left unlabelled' in log
    assert "mix numbers with names" in labels_of("1", "2", "3?")[1]
    assert "are one class" in labels_of("Ah", "AH")[1]
    assert labels_of("a,b", "a;b", "{c}", "(c)")[0] == [2, 3, 4, 1]
    assert accuracy("a.hdr", "a.csv") == 1
    Path("a.csv").write_text("0,0,-1\n0,1,1\n")
    assert "negative" in rig.refusal("swathe", "convert", "a.csv", "-o", "a.hdr")


def test_a_tables_names_and_headings_are_read_in_windows_1252_and_in_any_script() -> None:
    write_map("cube", [[1]])
    name = "Farmer\u2019s oats \u2013 late"
    Path("a.csv").write_text(f"line,sample,class\n0,0,{name}\n", "cp1252")
    assert laid("a.csv", like="cube.hdr")[0][0, 0] == name
    Path("a.csv").write_text(",line,sample,作物,備考\n7,0,0,Oats,late\n", "utf-8")
    assert laid("a.csv", "--class-field", "作物", like="cube.hdr")[0][0, 0] == "Oats"
    assert "樹種" in refused("a.csv", "--class-field", "樹種", like="cube.hdr")


def test_envis_text_of_regions_of_interest_counts_from_one() -> None:
    write_map("cube", np.ones((2, 3)))
    regions = [("sand", 2), ("unused", 0), ("open water", 1)]
    text = "; ENVI Output of ROIs (4.8)\n; Number of ROIs: 3\n; File Dimension: 3 x 2\n"
    text += "".join(f";\n; ROI name: {name}\n; ROI npts: {count}\n" for name, count in regions)
    text += ";  ID  X  Y  B1\n   1  1  1  7\n   2  3  1  7\n\n   1  2  2  7\n"
    Path("rois.txt").write_text(text)
    ours, _ = laid("rois.txt", like="cube.hdr")
    assert ours.tolist() == [["sand", "", "sand"], ["", "open water", ""]]
    for old, new in (("3 x 2", "3 x 4"), ("npts: 1", "npts: 2"), (" ID  X  Y", " File X, File Y")):
        Path("rois.txt").write_text(text.replace(old, new))
        assert "regions of interest" in refused("rois.txt", like="cube.hdr")
