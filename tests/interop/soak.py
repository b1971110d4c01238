"""A million lines through a faulty camera and a faulty radio. Run it with toolchain/test --soak."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rig

LINES = 1_000_000
SCENARIO = """\
camera: {drop_share: 0.001, repeat_share: 0.001, damage_share: 0.001, burst_share: 0.001}
radio:
  delay_ms: 5
  loss_share: 0.02
  repeat_share: 0.02
  damage_share: 0.02
  outages: [5/6]
  outage_period_s: 7
expect:
  messages_missing: {at_most: 0}
  messages_dropped: {at_most: 0}
"""


@dataclass
class Use:
    resident_kib: int
    descriptors: int


def use_of(pid: int) -> Use:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return Use(4 * pages, len(list(Path(f"/proc/{pid}/fd").iterdir())))


def children_of(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def assert_flat(name: str, uses: list[Use]) -> None:
    """Compares the second fifth of the flight, when the caches are full, with the fourth."""
    fifth = len(uses) // 5
    early, late = uses[fifth : 2 * fifth], uses[3 * fifth : 4 * fifth]
    kib = [max(use.resident_kib for use in part) for part in (early, late)]
    descriptors = [int(np.median([use.descriptors for use in part])) for part in (early, late)]
    print(
        f"{name}: {kib[0]} and then {kib[1]} KiB, {descriptors[0]} and then {descriptors[1]} files"
    )
    assert kib[1] <= kib[0] + 1024 and descriptors[1] <= descriptors[0]


def test_soak() -> None:
    rig.prepare(1000, 16, 8)
    Path("long.img").write_bytes(Path("cube.img").read_bytes() * (LINES // 1000))
    header = Path("cube.hdr").read_text()
    Path("long.hdr").write_text(header.replace("lines = 1000", f"lines = {LINES}"))
    Path("soak.yaml").write_text(SCENARIO)
    settings = rig.sets(
        "sensor.line_rate_hz=12000",
        "link.resend_after_s=1",
        "tile.lines=256",
        "products.alerts=true",
    )
    uses: dict[str, list[Use]] = {"swathe": [], "swathed": []}
    command = ("sim", "long.hdr", "-c", "mission.yaml", "-o", "out", "--scenario", "soak.yaml")
    with rig.started("swathe", *command, *settings) as sim:
        while sim.poll() is None:
            time.sleep(0.2)
            with suppress(OSError):
                for pid in (sim.pid, *children_of(sim.pid)):
                    name = Path(f"/proc/{pid}/comm").read_text().strip()
                    uses.get(name, []).append(use_of(pid))
        assert sim.returncode == 0

    report = json.loads(Path("out/report.json").read_text())
    lost = len(rig.lost_lines(rig.map_in("out")))
    print(f"{report['lines_processed']} lines mapped and {lost} lost;", report["scenario"])
    assert (report["lines_in"], report["lines_lost"]) == (LINES, lost)
    assert report["lines_processed"] + lost == LINES == len(rig.map_in("out")) and lost > 0
    for name, samples in uses.items():
        assert_flat(name, samples)
