"""The vehicle's disk: what a tile costs it, and flights during which it fails."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import SkipTest, mock

import numpy as np
import power_cut
import rig

STORAGE = Path("swathe-storage")
CAMERA = ("sensor.stream=-", "camera.header=cube.hdr", "tile.lines=8")


def logged(product: str) -> list[rig.Json]:
    lines = [
        line
        for log in Path("flown/flights").glob("*/log.jsonl")
        for line in log.read_text().splitlines(keepends=True)
    ]
    records = [json.loads(line) for line in lines if line.endswith("\n")]
    return [record for record in records if record["product"] == product]


def disk_events() -> list[tuple[str, str]]:
    return [(e["kind"], e["reason"]) for e in logged("event") if e["kind"].startswith("disk_")]


def feed(vehicle: rig.Process, first_tile: int, tiles: int) -> None:
    """Gives the vehicle some of the cube's 12 tiles, and waits until the ground has them."""
    cube = Path("cube.img").read_bytes()
    size = len(cube) // 12
    os.write(vehicle.stdin.fileno(), cube[first_tile * size : (first_tile + tiles) * size])
    rig.wait_until(lambda: len(logged("classes")) >= first_tile + tiles - 1)


def test_a_flight_goes_on_in_memory_while_its_disk_fails_and_tells_the_ground() -> None:
    rig.prepare(96)
    expected = rig.replay("cube.hdr", "tile.lines=8")
    switch = Path("switch").resolve()
    failing = {"LD_PRELOAD": power_cut.preload("failing_disk"), "FAILING_DISK_SWITCH": str(switch)}
    ground = ("ground", "--listen", f"ipc://{Path.cwd()}/radio", "-o", "flown", "--json")
    flight = ("mission.yaml", "--json", *rig.sets(*CAMERA))
    for fault, heals in ((f"write {errno.EROFS}", False), (f"sync {errno.EIO}", True)):
        with (
            rig.started("swathe", *ground) as station,
            mock.patch.dict(os.environ, failing),
            rig.started("swathed", *flight, stdin=subprocess.PIPE) as vehicle,
        ):
            feed(vehicle, 0, 4)
            switch.write_text(fault)
            feed(vehicle, 4, 4)
            rig.wait_until(lambda: ("disk_failed", "unwritable") in disk_events())
            if heals:
                switch.unlink()
                rig.wait_until(lambda: ("disk_degraded", "unwritable") in disk_events())
            feed(vehicle, 8, 4)
            assert rig.outcome(vehicle)["packets_waiting"] == 0
            station.terminate()
            assert rig.outcome(station)["gaps"] == []
        assert np.array_equal(rig.map_in("flown"), expected)
        switch.unlink(missing_ok=True)
        shutil.rmtree("flown")
        shutil.rmtree(STORAGE)


def test_a_storage_folder_removed_out_of_contact_is_put_back_and_reported() -> None:
    rig.prepare(96)
    unheard = ("mission.yaml", "--json", *rig.sets(*CAMERA, "link.drain_timeout_s=0"))
    with rig.started("swathed", *unheard, stdin=subprocess.PIPE) as vehicle:
        os.write(vehicle.stdin.fileno(), Path("cube.img").read_bytes())
        rig.wait_until((STORAGE / "deferred").exists)
        STORAGE.rename("elsewhere")
        rig.wait_until((STORAGE / "outbox.sqlite").exists)
        flight = rig.outcome(vehicle)["flight"]
    with rig.flight(*CAMERA, stdin=subprocess.DEVNULL) as vehicle:
        rig.outcome(vehicle)
    assert np.array_equal(
        rig.map_in(f"flown/flights/{flight}"), rig.replay("cube.hdr", "tile.lines=8")
    )
    assert ("disk_degraded", "removed") in disk_events()


def test_an_outbox_emptied_between_starts_is_set_aside_and_reported() -> None:
    rig.prepare(96)
    unheard = rig.sets("sensor.replay=cube.hdr", "link.drain_timeout_s=0")
    rig.log_of("swathed", "mission.yaml", *unheard)
    (STORAGE / "outbox.sqlite").write_bytes(b"")
    with rig.flight("sensor.replay=cube.hdr") as vehicle:
        rig.outcome(vehicle)
    assert "set_aside" in [event["kind"] for event in logged("event")]


def test_a_tile_costs_about_one_sync_and_a_few_blocks() -> None:
    if not shutil.which("strace") or subprocess.run(["strace", "-o/dev/null", "true"]).returncode:
        raise SkipTest("this needs strace, and leave to trace")
    power_cut.preload("power_cut")  # Sanitizers cannot be traced either.
    sys.path.append(str(rig.SOURCE / "tests/bench"))
    import storage

    programs = rig.BUILD / "bin"
    storage.prepare(programs, Path.cwd(), tiles=60, samples=32, bands=8)
    for in_contact in (True, False):
        cost = storage.measure(programs, Path.cwd(), 0.03, in_contact, every=False)
        # The first release took 4 syncs and 57 KB with the link down, and more with it up.
        assert 0 < cost.syncs < 2 and 0 < cost.block_bytes < 28_000, cost
