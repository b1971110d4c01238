"""Flies the released swathed to today's station, and today's to the released station.

Usage: crossed.py RELEASED_BIN TODAY_BIN
"""

import sys
from array import array
from pathlib import Path

import products
from programs import Programs, empty_folder, sets, write_mission

LINES, SAMPLES = 150, 64
# Small packets make the larger messages travel in fragments.
LINK = ("link.max_packet_bytes=1000", "link.drain_timeout_s=60")


def fly(vehicle: Programs, ground: Programs, name: str) -> Path:
    with ground.station(name) as station:
        outcome = vehicle.swathed("mission.yaml", *sets(f"storage.dir={name}-storage"))
        counts = station.stop()
    assert outcome["packets_waiting"] == 0, f"{name}: {outcome}"
    assert counts["packets_refused"] == 0 and not counts["gaps"], f"{name}: {counts}"
    (flight,) = Path(name, "flights").iterdir()
    labels = array("H", (flight / "classes.img").read_bytes())
    assert len(labels) == LINES * SAMPLES and 0 not in labels, f"{name}: the map is not whole"
    return flight


def main(released: Programs, today: Programs) -> int:
    with empty_folder():
        write_mission(*LINK)
        released.swathe("scene", "-o", ".", "--lines", LINES, "--samples", SAMPLES, "--bands", 24)
        training = ("--labels", "truth.hdr", "-c", "mission.yaml", "-o", "model")
        released.swathe("train", "cube.hdr", *training)
        expected = fly(released, released, "released")
        products.require_every_product(expected)

        faults = []
        pairs = {"released-to-today": (released, today), "today-to-released": (today, released)}
        for name, pair in pairs.items():
            found = products.differences(expected, fly(*pair, name))
            print(f"{name}:", "; ".join(found) or "the whole map and every product, as released")
            faults += found
    return 1 if faults else 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(*map(Programs, sys.argv[1:])))
