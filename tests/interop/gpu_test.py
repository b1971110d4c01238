"""A GPU that should be there and does not work, and one that is made to behave as a Jetson's."""

import json
import os
import subprocess
from pathlib import Path
from unittest import SkipTest, mock

import numpy as np
import rig

AUTO = ("sensor.replay=cube.hdr", "compute.backend=auto", "power.root=board")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def put(name: str, text: str) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def be_a_jetson() -> None:
    put("board/sys/firmware/devicetree/base/compatible", "nvidia,p3767-0005\0nvidia,tegra234\0")


def stand_in_driver(source: str = "") -> dict[str, str]:
    """The environment in which a libcuda that cannot start is found."""
    if b"no CUDA code" in (rig.BUILD / "bin/swathed").read_bytes():
        raise SkipTest("this build has no CUDA code")
    compiler = ["c++", "-shared", "-fPIC", "-o", "libcuda.so.1", "-x", "c++", "-"]
    subprocess.run(compiler, input=source, text=True, check=True)
    return {"LD_LIBRARY_PATH": str(Path.cwd())}


def fly(*settings: str) -> tuple[rig.Json, list[rig.Json]]:
    """The vehicle's report, and the events of the part `gpu` that reached the ground."""
    with rig.flight(*AUTO, *settings) as vehicle:
        flown = rig.outcome(vehicle)
    log = Path("flown/flights", flown["flight"], "log.jsonl").read_text()
    entries = map(json.loads, log.splitlines())
    return flown, [entry for entry in entries if entry.get("kind", "").startswith("gpu_")]


def test_a_jetson_without_cuda_flies_on_the_cpu_and_tells_the_ground_why() -> None:
    rig.prepare(64)
    be_a_jetson()
    put("board/dev/nvidiactl", "")
    with mock.patch.dict(os.environ, NO_GPU):
        flown, (event,) = fly()
        check = rig.log_of("swathed", "mission.yaml", "--check", *rig.sets(*AUTO), status=2)
    assert (flown["backend"], flown["lines_lost"]) == ("cpu", 0)
    assert (event["kind"], event["reason"]) == ("gpu_failed", "unavailable")
    assert "nvidia-modprobe" in event["text"] and "CUDA cannot be used" in check
    assert fly("compute.backend=cpu")[1] == []


def test_a_machine_without_a_gpu_does_not_miss_one() -> None:
    if b"libcuda.so.1" in Path("/etc/ld.so.cache").read_bytes():
        raise SkipTest("this machine has NVIDIA's driver")
    rig.prepare(64)
    put("board/proc/uptime", "5.0 9.0")
    assert fly()[1] == []
    log = rig.log_of("swathed", "mission.yaml", *rig.sets(*AUTO, "link.drain_timeout_s=0"))
    assert "CUDA" not in log and "GPU" not in log, log


def test_safe_mode_is_a_failed_gpu() -> None:
    rig.prepare(64)
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    put("swathe-storage/gpu-faults", f"{boot} 2 CUDA failed to copy")
    _, (event,) = fly()
    assert (event["kind"], event["reason"]) == ("gpu_failed", "safe_mode")
    assert "CUDA failed to copy" in event["text"]


def test_a_driver_that_does_not_start_is_a_warning_on_the_ground_too() -> None:
    rig.prepare(64)
    train = ("train", "cube.hdr", "--labels", "truth.hdr", "-o", "other", *rig.sets(*rig.QUICK))
    with mock.patch.dict(os.environ, stand_in_driver()):
        assert "CUDA cannot be used" in rig.log_of("swathe", *train, "--backend", "auto")
        assert "CUDA" not in rig.log_of("swathe", *train, "--backend", "cpu")


def test_just_after_the_boot_the_gpu_is_tried_again_by_fresh_processes() -> None:
    rig.prepare(64)
    be_a_jetson()
    environment = stand_in_driver("""
        #include <stdio.h>
        #include <unistd.h>
        __attribute__((constructor)) static void note_the_try() {
          FILE* tries = fopen("tries", "a");
          fprintf(tries, "%d\\n", getpid());
          fclose(tries);
        }""")

    def tries() -> int:
        return len(set(Path("tries").read_text().split()))

    unheard = rig.sets(*AUTO, "link.drain_timeout_s=0")
    with mock.patch.dict(os.environ, environment):
        put("board/proc/uptime", "3600.0 9.0")
        assert "not ready" not in rig.log_of("swathed", "mission.yaml", *unheard)
        assert tries() == 1

        put("board/proc/uptime", "89.5 9.0")
        assert "the GPU is not ready" in rig.log_of("swathed", "mission.yaml", *unheard)

        put("tries", "")
        put("board/proc/uptime", "5.0 9.0")
        with rig.started("swathed", "mission.yaml", "--json", *unheard) as vehicle:
            rig.wait_until(lambda: tries() >= 3)
            vehicle.terminate()
            assert rig.outcome(vehicle)["backend"] == "cpu"


def test_a_gpu_made_to_act_as_a_jetsons_flies_the_same_map_within_its_plan() -> None:
    rig.prepare(200)
    put("board/proc/uptime", "89.0 9.0")
    with mock.patch.dict(os.environ, {"SWATHE_INTEGRATED_GPU": "1"}):
        flown, events = fly()
    if flown["backend"] != "cuda":
        assert "SWATHE_REQUIRE_GPU" not in os.environ, events
        raise SkipTest("this needs a GPU")
    assert events == []
    assert np.array_equal(rig.map_in("flown"), rig.replay("cube.hdr"))
    assert flown["memory"]["peak_bytes"] <= flown["memory"]["planned_bytes"]
