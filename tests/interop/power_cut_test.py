"""Power cuts at both ends. SWATHE_POWER_CUTS asks for more, and SWATHE_SEED for others."""

import json
import os
import random
import shutil
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from unittest import TestCase

import numpy as np
import rig
from power_cut import Computer

LINES = 192
MOST_CUTS = 5  # Of each computer in one mission.
PRODUCTS = [f"products.{name}=true" for name in ("confidence", "alerts", "preview", "regions")]
PRODUCTS += ["products.alert_threshold=1.2", "products.alerts_per_minute=10000"]
SETTINGS = [*PRODUCTS, "products.region_pixels=32", "tile.lines=8", "compute.threads=1"]
REPLAY = ["sensor.replay=cube.hdr", "sensor.line_rate_hz=300"]
WHEN_HOT = ["budget.temperature_c=80", "power.root=."]
MISSIONS = {
    "replay": [*REPLAY, "tile.slots=32"],
    "deferring": [*REPLAY, *WHEN_HOT, "tile.slots=32"],
    "live": ["sensor.stream=-", "camera.header=cube.hdr", *WHEN_HOT, "tile.slots=32"],
}
THERMOMETER = Path("sys/class/thermal/thermal_zone0")
LAYERS = ("classes", "confidence", "preview", "regions")


def prepare() -> None:
    rig.swathe("scene", "-o", ".", "--lines", LINES, "--samples", 16, "--bands", 8, "--classes", 3)
    small = ("train.embedding=none", "train.cheaper_tiers=false", "train.samples=64")
    rig.train("cube.hdr", "truth.hdr", *small, *SETTINGS)
    rig.replay("cube.hdr", *SETTINGS)
    THERMOMETER.mkdir(parents=True)
    (THERMOMETER / "type").write_text("cpu-thermal\n")
    set_temperature(40)


def set_temperature(celsius: int) -> None:
    (THERMOMETER / "next").write_text(f"{celsius}000\n")
    (THERMOMETER / "next").replace(THERMOMETER / "temp")


def has_delivered_all(storage: Path) -> bool:
    """Then another start would begin a new flight."""
    if not (storage / "outbox.sqlite").exists():
        return False
    shutil.rmtree("copy", ignore_errors=True)
    shutil.copytree(storage, "copy")
    with closing(sqlite3.connect("copy/outbox.sqlite")) as outbox:
        if not outbox.execute("SELECT 1 FROM sqlite_master").fetchall():
            return False
        query = "SELECT 1 FROM flight WHERE ended AND NOT EXISTS (SELECT 1 FROM packets)"
        return bool(outbox.execute(query).fetchall())


def fly_through_cuts(
    name: str, chance: random.Random, mission: str, station_ignores_syncs: bool = False
) -> tuple[Computer, Computer, tuple[int, int]]:
    """Flies until the cube's end. Gives the two computers, and how often each lost power."""
    vehicle = Computer(f"{name}-vehicle", chance)
    station = Computer(f"{name}-station", chance, station_ignores_syncs)
    places = (f"storage.dir={vehicle.disk}/a/storage", f"recording.dir={vehicle.disk}/b/raw")
    settings = [*places, *SETTINGS, *MISSIONS[mission]]
    ground = ["ground", "--listen", f"ipc://{Path.cwd()}/radio", "-o", f"{station.disk}/maps"]
    commands = {
        vehicle: [str(rig.BUILD / "bin/swathed"), "mission.yaml", *rig.sets(*settings)],
        station: [str(rig.BUILD / "bin/swathe"), *ground],
    }
    cuts = Counter()

    def boot(computer: Computer) -> None:
        at_sync = chance.randint(1, 70) if cuts[computer] < MOST_CUTS else 0
        with open("cube.img", "rb") as camera:
            computer.boot(commands[computer], at_sync, stdin=camera)

    def cut(computer: Computer) -> None:
        computer.cut_power(kept_share=0 if computer.ignores_syncs else chance.choice([0, 0, 0.5]))
        cuts[computer] += 1

    try:
        boot(station)
        boot(vehicle)
        start = time.monotonic()
        while vehicle.status() != 0:
            seconds = time.monotonic() - start
            assert seconds < rig.PATIENCE_S, "the flight never ended"
            set_temperature(95 if seconds % 4 < 1.5 else 40)
            for computer in commands:
                assert computer.status() in (None, 0, -signal.SIGKILL), computer.log.read_text()
            if station.status() is not None:
                cut(station)
                boot(station)
            if vehicle.status() == -signal.SIGKILL:
                cut(vehicle)
                if mission != "live" and has_delivered_all(vehicle.disk / "a/storage"):
                    break
                boot(vehicle)
            time.sleep(0.02)
        # All is acknowledged now, so the station alone must have it.
        cut(station)
        starts = station.log.read_text().count("listening on")
        station.boot(commands[station])
        rig.wait_until(lambda: station.log.read_text().count("listening on") > starts)
        station.process.terminate()
        assert station.process.wait(rig.PATIENCE_S) == 0, station.log.read_text()
    finally:
        vehicle.kill()
        station.kill()
    return vehicle, station, (cuts[vehicle], cuts[station])


def records(path: Path) -> list[rig.Json]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def check_flight(flight: Path, messages: int) -> tuple[int, int]:
    """Every message came once, and the maps are right. Gives the lines, and how many were lost."""
    log = records(flight / "log.jsonl")
    assert sorted(record["sequence"] for record in log) == list(range(messages))
    products = Counter(record["product"] for record in log)
    assert products["end"] == 1 and products["dropped"] == 0
    (end,) = [record for record in log if record["product"] == "end"]
    if products["classes"] == 0:
        assert end["lines_lost"] == end["lines"]
        return end["lines"], end["lines_lost"]
    tiles = {(r["product"], r["first_line"]) for r in log if r["product"] in LAYERS}
    assert {products[layer] for layer in LAYERS} == {len(tiles) // len(LAYERS)}
    alerts = [(alert["line"], alert["sample"]) for alert in records(flight / "alerts.jsonl")]
    assert len(set(alerts)) == len(alerts) == products["alert"]

    lost = rig.lost_lines(rig.map_in(str(flight)))
    assert end["lines_lost"] == len(lost)
    for layer in ("classes", "confidence", "preview"):
        got, right = (rig.read(folder / f"{layer}.hdr") for folder in (flight, Path("replayed")))
        assert np.array_equal(np.delete(got, lost, 0), np.delete(right[: end["lines"]], lost, 0))
    return end["lines"], len(lost)


def check_mission(mission: str, vehicle: Computer, station: Computer) -> None:
    assert not [*station.disk.rglob("*.damaged"), *vehicle.disk.rglob("*.damaged")]
    with closing(sqlite3.connect(station.disk / "maps/station.sqlite")) as archive:
        query = "SELECT printf('%016x', flight), max(sequence) + 1 FROM packets GROUP BY flight"
        flights = archive.execute(query).fetchall()
    assert flights, "the station has no flight"
    ends = [check_flight(station.disk / "maps/flights" / name, count) for name, count in flights]
    if mission == "live":
        # Each start is a flight, and what was only in memory at a cut is rightly reported lost.
        assert (LINES, 0) in ends
        return
    assert ends == [(LINES, 0)]
    recorded = rig.read(vehicle.disk / "b/raw" / flights[0][0] / "raw.hdr")
    assert np.array_equal(recorded, rig.read("cube.hdr"))


def test_power_cuts_lose_nothing_acknowledged_and_repeat_nothing() -> None:
    prepare()
    chance = random.Random(int(os.environ.get("SWATHE_SEED", "1")))
    cuts, rounds = np.zeros(2, int), 0
    while rounds == 0 or cuts.sum() < int(os.environ.get("SWATHE_POWER_CUTS", "0")):
        for mission in MISSIONS:
            vehicle, station, more = fly_through_cuts(f"{mission}{rounds}", chance, mission)
            check_mission(mission, vehicle, station)
            cuts += more
        rounds += 1
    print(f"{cuts[0]} cuts of the vehicle and {cuts[1]} of the station, in {rounds} rounds")


def test_power_cuts_catch_a_station_whose_syncs_are_ignored() -> None:
    prepare()
    vehicle, station, _ = fly_through_cuts("careless", random.Random(2), "replay", True)
    with TestCase().assertRaisesRegex(AssertionError, "the station has no flight"):
        check_mission("replay", vehicle, station)


def test_power_cuts_catch_a_vehicle_whose_syncs_are_ignored() -> None:
    prepare()
    for ignores_syncs in (False, True):
        vehicle = Computer(f"vehicle-{ignores_syncs}", random.Random(1), ignores_syncs)
        settings = ("sensor.replay=cube.hdr", f"storage.dir={vehicle.disk}/storage")
        flight = ["mission.yaml", *rig.sets(*settings, "link.drain_timeout_s=0")]
        vehicle.boot([str(rig.BUILD / "bin/swathed"), *flight])
        assert vehicle.process.wait(rig.PATIENCE_S) == 0
        vehicle.cut_power()
        assert (f"resumes at line {LINES}" in rig.log_of("swathed", *flight)) != ignores_syncs


CARELESS_PROGRAM = """
import os
def write(name, text, sync):
    with open(name, "a") as file:
        file.write(text)
        file.flush()
        if sync:
            os.fsync(file.fileno())
os.chdir("disk")
write("old", " synced", True)
write("old", " unsynced", False)
write("named", "unsynced", False)
os.fsync(os.open(".", os.O_RDONLY))
write("nameless", "synced", True)
os.mkdir("folder")
os.rename("renamed", "new name")
os.remove("deleted")
"""


def test_a_power_cut_undoes_writes_creations_renames_and_deletions_that_were_not_synced() -> None:
    computer = Computer("disk", random.Random(1))
    for name in ("old", "renamed", "deleted"):
        (computer.disk / name).write_text(name)
    computer.boot([sys.executable, "-c", CARELESS_PROGRAM])
    assert computer.process.wait() == 0, computer.log.read_text()
    computer.cut_power()
    left = {path.name: path.read_text() for path in computer.disk.iterdir()}
    assert left == {"old": "old synced", "named": "", "renamed": "renamed", "deleted": "deleted"}
