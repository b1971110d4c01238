"""swathe sim passes or fails a scenario."""

import json
from pathlib import Path

import rig

SIM = ("sim", "cube.hdr", "--model", "model", "-o", "out", "--backend", "cpu", "--scenario")


def measures_of(scenario: object, *more: str) -> rig.Json:
    measures: rig.Json = rig.swathe(*SIM, scenario, *more)["scenario"]
    print(measures)
    assert measures["passed"]
    return measures


def test_the_drone_survey_passes_its_scenario() -> None:
    rig.prepare(400)
    measures = measures_of(rig.SOURCE / "config/scenarios/drone-survey.yaml")
    assert measures["power_cuts"] == 1 and measures["mapped_share"] < 1


def test_the_satellite_pass_passes_its_scenario() -> None:
    rig.prepare(200)
    assert measures_of(rig.SOURCE / "config/scenarios/satellite-pass.yaml")["agreement"] == 1


def test_a_scenarios_camera_loses_the_lines_that_it_drops_and_may_be_cropped() -> None:
    rig.prepare(300)
    Path("loose.yaml").write_text("camera.drop_share: 0.2")
    measures = measures_of("loose.yaml", "--crop", "50,5,200,30")
    lost = rig.lost_lines(rig.map_in("out"))
    assert rig.map_in("out").shape == (200, 30) and 20 < len(lost) < 60
    assert measures["mapped_share"] == (200 - len(lost)) / 200


def test_a_missed_expectation_fails_and_a_mistyped_one_is_refused() -> None:
    rig.prepare(100)
    Path("strict.yaml").write_text("camera.damage_share: 0.5\nexpect.mapped_share.at_least: 0.9")
    assert "mapped_share is 0." in rig.log_of("swathe", *SIM, "strict.yaml", status=1)
    assert not json.loads(Path("out/report.json").read_text())["scenario"]["passed"]
    Path("typo.yaml").write_text("camera.drop_shar: 0.5")
    assert "did you mean camera.drop_share" in rig.refusal("swathe", *SIM, "typo.yaml")
