"""The tutorials' commands, as they are written."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import rig


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", (rig.SOURCE / "docs" / page).read_text(), re.DOTALL)
    return [shlex.split(line) for line in "".join(blocks).replace("\\\n", "").splitlines()]


def test_the_survey_tutorial_ends_with_the_fields_hectares():
    rig.need("swathe-gdal")
    Path("config").symlink_to(rig.SOURCE / "config")
    port = rig.free_port()

    def run(words):
        with rig.started(
            *(port if word == "8080" else word for word in words), "--json"
        ) as process:
            output, _ = process.communicate(timeout=rig.PATIENCE_S)
        assert process.returncode == 0, words
        return json.loads(output)

    scene, train, west, east, classes, ndvi = commands_in("survey-day.md")
    run(scene)
    run(train)
    with ThreadPoolExecutor() as pool:
        assert all(flown["scenario"]["passed"] for flown in pool.map(run, (west, east)))
    hectares = [each["hectares"] for each in run(classes)["classes"]]
    truth = np.bincount(rig.read("field/truth.hdr").ravel())[1:] / 1e4
    print(sum(hectares), hectares / truth)
    assert abs(sum(hectares) / truth.sum() - 1) < 0.02 and np.allclose(hectares, truth, rtol=0.05)
    assert abs(run(ndvi)["hectares"] / truth.sum() - 1) < 0.02 and Path("farm.html").exists()
