"""A mosaic's time and memory. Usage: tests/interop/run BUILD mosaic_scaling lines"""

import numpy as np
import surveys
from surveys import Flight, lawn_mower, strip

SITE = surveys.site(11.8, 47.3)
SAMPLES, FIELD_DEG = 640, 38
LINES = (14000, 140000)


def report(name: str, flights: list[Flight], *options: object) -> None:
    figures = []
    for flight in flights:
        patches = np.add.outer(np.arange(len(flight.states)) // 97, np.arange(SAMPLES) // 53)
        flight.write("flight", 1 + patches % 5, "A, B, C, D, E")
        figures.append(surveys.measure("flight", *options))
        print(
            f"{name}, {len(flight.states)} lines: {figures[-1][0]:.1f} s, {figures[-1][1]:.0f} MiB"
        )
    print(f"{name}: {figures[1][0] / figures[0][0]:.1f} times the time", flush=True)


def test_lines() -> None:
    field = lawn_mower(30, 400, 45, 28, step_m=0.1)[0]
    flights = [Flight(SITE, field[:lines], SAMPLES, FIELD_DEG) for lines in LINES]
    report("Strips", flights)

    along = np.linspace(0, 60, 1000)
    hills = 10 * np.sin(along) * np.cos(along[:, None])
    surveys.write_raster("hills.tif", hills, SITE, np.array([-300, 1000]), 2)
    report("Strips over terrain", flights, "--dem", "hills.tif")

    corridors = [strip(lines, step_m=0.1, yaw=45) for lines in LINES]
    report("One slanting strip", [Flight(SITE, states, SAMPLES, FIELD_DEG) for states in corridors])
