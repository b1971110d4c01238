"""The GenICam driver against Aravis's fake GigE camera, given the features of real cameras."""

import json
import signal
import time
from pathlib import Path

import numpy as np
import rig
from genicam_test import GIGE, LINES, camera, leave_the_network, scene_of

# The fake's own registers, and spare ones.
GAIN, GAIN_AUTO, OFFSET_X, OFFSET_Y, PERIOD, TRIGGER_MODE = 0x110, 0x114, 0x130, 0x134, 0x138, 0x300
FIRST, SECOND, THIRD = 0x180, 0x184, 0x188
OFF, CONTINUOUS = 1, 2


def feature(kind: str, name: str, address: int, more: str = "") -> str:
    return (
        f'<{kind} Name="{name}"><pValue>{name}Register</pValue>{more}</{kind}>'
        f'<IntReg Name="{name}Register"><Address>{address}</Address><Length>4</Length>'
        "<AccessMode>RW</AccessMode><pPort>Device</pPort><Endianess>BigEndian</Endianess></IntReg>"
    )


def switch(name: str, address: int) -> str:
    return feature("Boolean", name, address, "<OnValue>1</OnValue><OffValue>0</OffValue>")


def prepare(*features: str) -> rig.Array:
    leave_the_network()
    Path("features.xml").write_text("".join(features))
    return rig.prepare(LINES).transpose(0, 2, 1)


def registers(process: rig.Process, *addresses: int) -> list[int]:
    process.send_signal(signal.SIGUSR1)
    assert process.stdout is not None and process.stdout.readline() == "written\n"
    values = np.fromfile("registers", ">u4")
    return [int(values[address // 4]) for address in addresses]


def fly(*settings: str) -> rig.Json:
    with rig.flight(*GIGE, "sensor.lines=10", "recording.dir=raw", *settings) as vehicle:
        return rig.outcome(vehicle)


def wait_for_event(kind: str, phrase: str) -> None:
    """Until the station has logged it."""

    def has_come() -> bool:
        logs = Path("flown/flights").glob("*/log.jsonl")
        rows = [row for log in logs for row in log.read_text().split("\n")[:-1]]
        return any(json.loads(row).get("kind") == kind and phrase in row for row in rows)

    rig.wait_until(has_come)


def test_an_fx10_keeps_its_factory_window_and_gets_its_shutter_and_rate_switched_on() -> None:
    frames = prepare(
        feature("Integer", "MotorShutter_PulseRev", FIRST), switch("EnAcquisitionFrameRate", SECOND)
    )
    with camera(frames, f"{OFFSET_X}=112", f"{OFFSET_Y}=285") as fx10:
        fly()
        assert registers(fx10, OFFSET_X, OFFSET_Y, FIRST, SECOND) == [112, 285, 200, 1]
        with rig.flight(*GIGE, "camera.first_band=0"):
            wait_for_event("camera_degraded", "factory window")
            assert registers(fx10, OFFSET_X, OFFSET_Y) == [112, 0]


def test_a_line_rate_leaves_the_trigger_of_the_mission_on() -> None:
    features = "camera.features=TriggerMode=On,GainRaw=4294967297"
    with camera(prepare()) as device, rig.flight(*GIGE, features):
        wait_for_event("camera_degraded", "GainRaw=4294967297, but the camera holds 1")
        assert registers(device, TRIGGER_MODE, PERIOD) == [1, 40000]
    with camera(rig.read("cube.hdr"), f"{TRIGGER_MODE}=1") as device:
        fly()
        assert registers(device, TRIGGER_MODE, PERIOD) == [0, 10000]


def test_commands_are_run_and_automatic_gain_and_exposure_are_turned_off() -> None:
    modes = "".join(
        f'<EnumEntry Name="{name}"><Value>{value}</Value></EnumEntry>'
        for name, value in (("Off", OFF), ("Continuous", CONTINUOUS))
    )
    frames = prepare(
        feature("Command", "UserSetLoad", FIRST, "<CommandValue>7</CommandValue>"),
        feature("Enumeration", "ExposureAuto", SECOND, modes),
        switch("ReverseX", THIRD),
    )
    with camera(frames, f"{GAIN_AUTO}={CONTINUOUS}", f"{SECOND}={CONTINUOUS}") as device:
        fly("camera.features=UserSetLoad,GainRaw=3,ReverseX=True")
        assert registers(device, FIRST, GAIN, THIRD, GAIN_AUTO, SECOND) == [7, 3, 1, OFF, OFF]
        no_value = rig.sets(*GIGE, "camera.features=GainRaw")
        assert "needs =VALUE" in rig.refusal("swathed", "mission.yaml", *no_value)
        with rig.flight(*GIGE, "camera.features=GainAuto=Continuous"):
            wait_for_event("camera_degraded", "GainAuto is on")


def test_a_resulting_rate_below_the_one_that_was_set_reaches_the_ground() -> None:
    frames = prepare('<Float Name="ResultingFrameRate"><Value>61.5</Value></Float>')
    with camera(frames), rig.flight(*GIGE):
        wait_for_event("camera_degraded", "will make 61.5 lines a second")


def test_big_endian_values_are_reported_until_the_mission_says_so() -> None:
    leave_the_network()
    cube = scene_of(12)
    frames = np.ascontiguousarray(cube.transpose(0, 2, 1), ">u2")
    with camera(frames), rig.flight(*GIGE):
        wait_for_event("camera_failed", "set camera.byte_order to big")
    with camera(frames):
        flown = fly("camera.byte_order=big")
    assert np.array_equal(rig.read(flown["recording"]["header"]), cube[:10])


def test_a_camera_that_says_that_it_is_big_endian_is_switched_or_swapped() -> None:
    frames = prepare(switch("pgrPixelBigEndian", FIRST))
    with camera(frames, f"{FIRST}=1") as device:
        switched = fly()
        assert registers(device, FIRST) == [0]
    with camera(frames.byteswap()):
        swapped = fly("camera.features=pgrPixelBigEndian=true")
    for flown in (switched, swapped):
        assert np.array_equal(rig.read(flown["recording"]["header"]), rig.read("cube.hdr")[:10])


def test_frames_that_lose_packets_are_reported_and_move_no_other_line() -> None:
    frames = prepare()
    with camera(frames, "loss=0.05"), rig.flight(*GIGE, "recording.dir=raw") as vehicle:
        wait_for_event("camera_degraded", "part of it did not arrive")
        rig.wait_until(lambda: Path("stamps").read_text().count("\n") > 100)
        vehicle.terminate()
        recorded = rig.read(rig.outcome(vehicle)["recording"]["header"])[:100]
    cube = rig.read("cube.hdr")
    good = np.flatnonzero(recorded.any(axis=(1, 2)))
    assert 0 < len(good) < len(recorded)
    # The flight's first line is the first frame whose first packet came.
    assert any(np.array_equal(recorded[good], cube[good + first]) for first in range(10))


def test_lines_that_came_during_a_stall_have_the_times_of_the_camera() -> None:
    frames = prepare()
    settings = (*GIGE, f"sensor.lines={LINES}", "recording.dir=raw")
    with camera(frames), rig.flight(*settings) as vehicle:
        rig.wait_until(lambda: Path("stamps").read_text().count("\n") > 60)
        vehicle.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        vehicle.send_signal(signal.SIGCONT)
        header = Path(rig.outcome(vehicle)["recording"]["header"])
    times = rig.read(header.with_name("track.hdr"))[:, 0, 1]
    offsets = (times - np.loadtxt("stamps")[: len(times)] / 1e9)[40:][times[40:] > 0]
    print("lines were misdated by up to", np.ptp(offsets), "s")
    assert np.ptp(offsets) < 0.05
