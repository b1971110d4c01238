#!/usr/bin/env python3
"""Checks, on this machine and with the drone camera, that a flight holds its budget.

It profiles the tiers, and then flies at twice the rate that the full tier sustains (CPU), or on a
power budget midway between idle and full load and at the camera's own rate (CUDA). Every flight's
memory is held against its plan. The status is 1 if anything is missed. Lines take 448 KiB each in
the folder for temporary files.
"""

import argparse
import ctypes
import os
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import workload
from drone_camera import Drone
from machine import MIB, PROGRAMS, data_folder, describe_cpu, positive

Json = dict[str, Any]
WINDOW_S = 5


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, scene = parser.add_argument, data_folder() / "indian_pines"
    add("--programs", type=Path, default=PROGRAMS, help="the folder that holds swathe")
    add("--cube", type=Path, default=scene / "cube.hdr", help="the scene, as ENVI")
    add("--labels", type=Path, default=scene / "train_random.hdr", help="to train on")
    add("--backend", choices=["cpu", "cuda"], default="cpu")
    add("--multiprocessors", type=int, default=8, help="0 for the whole GPU")
    add("--lines", type=positive, help="of the longest flight (default: 4096, on CUDA 65536)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="changes the mission")
    add("--keep", type=Path, metavar="DIR", help="copy the profile's files here")
    options = parser.parse_args()
    options.lines = options.lines or (65536 if options.backend == "cuda" else 4096)
    options.set += [f"compute.backend={options.backend}", f"budget.power_window_s={WINDOW_S}"]
    options.set += [f"compute.multiprocessors={options.multiprocessors}"]
    return options


def record(drone: Drone, lines: int) -> Path:
    """Repeats the scene, there and back, as making noise for every line would take minutes."""
    period = 2 * drone.scene.shape[0]
    header = drone.record(period)
    data = header.with_suffix(".img").read_bytes()
    with header.with_suffix(".img").open("ab") as file:
        for _ in range(lines // period):
            file.write(data)
        file.truncate(lines * len(data) // period)
    header.write_text(header.read_text().replace(f"lines = {period}", f"lines = {lines}"))
    os.sync()  # Or the outbox's commits would wait behind these gigabytes.
    return header


class Witness(threading.Thread):
    """Reads the first GPU's energy counter, so that the firmware is not its own judge."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.samples: list[tuple[float, float]] = []
        self.done = threading.Event()
        self.start()

    def run(self) -> None:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
        device, millijoules = ctypes.c_void_p(), ctypes.c_ulonglong()
        nvml.nvmlInit_v2()
        nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device))
        while not self.done.wait(0.01):
            nvml.nvmlDeviceGetTotalEnergyConsumption(device, ctypes.byref(millijoules))
            # The counter moves in steps, and only the moment of a step is exact.
            if not self.samples or millijoules.value / 1000 != self.samples[-1][1]:
                self.samples.append((time.monotonic(), millijoules.value / 1000))

    def highest_window_w(self) -> float:
        self.done.set()
        self.join()
        means = []
        for start_s, start_j in self.samples[1:]:
            later = [sample for sample in self.samples if sample[0] >= start_s + WINDOW_S]
            means += [(end_j - start_j) / (end_s - start_s) for end_s, end_j in later[:1]]
        return max(means)


class Checks:
    def __init__(self, drone: Drone, cube: Path, lines: int) -> None:
        self.drone = drone
        self.cube = cube
        self.lines = lines
        self.missed = 0

    def expect(self, held: bool, text: str) -> None:
        self.missed += not held
        print(f"  {'ok    ' if held else 'MISSED'} {text}", flush=True)

    def run(self, command: str, *more: str) -> Json:
        out = self.drone.folder / command
        return self.drone.swathe(command, self.cube, "--model", self.drone.model, "-o", out, *more)

    def fly(self, title: str, *settings: str, lines: int | None = None) -> Json:
        crop = [f"sensor.crop=0,0,{lines},{workload.SAMPLES}"] if lines else []
        report = self.run("sim", *(word for key in (*settings, *crop) for word in ("--set", key)))
        tiers = ", ".join(f"{tier['name']} {tier['tiles']}" for tier in report["tiers"])
        print(f"{title}: {report['lines_per_second']:.0f} lines/s; tiles on {tiers}; ", end="")
        print(f"{report['deferred']['tiles']} deferred; {report['energy']['mean_watts']:.1f} W")
        for event in report["events"]:
            print(f"         at {event['seconds']:.1f} s: {event['text']}")
        self.expect(
            report["lines_lost"] == 0, f"{report['lines_lost']} of {report['lines_in']} lines lost"
        )
        peak, plan = (report["memory"][key] / MIB for key in ("peak_bytes", "planned_bytes"))
        self.expect(peak <= plan <= 1.25 * peak, f"peak {peak:.0f} MiB, plan {plan:.0f} MiB")
        return report

    def profile(self) -> Json:
        backend: Json = self.run("profile")["backends"][0]
        power = backend["power"]
        print(f"{backend['device']}: idle {power['idle_watts']:.1f} W, {power['source']}")
        for tier in backend["tiers"]:
            energy = tier["energy"]
            print(
                f"  {tier['name']:10} {tier['lines_per_second']:7.0f} lines/s"
                f" {energy['watts']:6.1f} W"
                f" {energy['joules_per_megapixel']:7.2f} J/megapixel, {energy['source']}"
            )
        return backend

    def overload(self) -> None:
        full = self.fly("Unpaced", lines=min(1024, self.lines))
        rate = round(2 * full["lines_per_second"])
        self.fly(f"Fed {rate} lines/s", f"sensor.line_rate_hz={rate}")

    def power(self, idle_w: float) -> None:
        full_w = self.fly("Unpaced")["energy"]["mean_watts"]
        budget_w = round((idle_w + full_w) / 2, 1)
        witness = Witness()
        energy = self.fly(f"Unpaced on {budget_w} W", f"budget.power_w={budget_w}")["energy"]
        mean, highest = energy["mean_watts"] / budget_w, witness.highest_window_w() / budget_w
        self.expect(
            energy["source"] == "measured", f"{energy['seconds']:.1f} s, {energy['source']}"
        )
        self.expect(0.8 <= mean <= 1.05, f"mean power {mean:.3f} of the budget")
        self.expect(highest <= 1.05, f"highest {WINDOW_S} s {highest:.3f} of the budget")

    def latency(self) -> None:
        rate, lines = workload.LINES_PER_SECOND, min(6400, self.lines)
        report = self.fly(f"Fed {rate} lines/s", f"sensor.line_rate_hz={rate}", lines=lines)
        p50, p99 = report["latency_ms"]["p50"], report["latency_ms"]["p99"]
        self.expect(p99 < 100, f"latency p50 {p50:.1f} ms, p99 {p99:.1f} ms")


def main() -> int:
    options = parse_options()
    print(describe_cpu())
    with tempfile.TemporaryDirectory(prefix="swathe-bench-") as folder:
        drone = Drone(options.programs, options.cube, options.labels, Path(folder), options.set)
        checks = Checks(drone, record(drone, options.lines), options.lines)
        idle_w = checks.profile()["power"]["idle_watts"]
        if options.keep:
            shutil.copytree(drone.folder / "profile", options.keep, dirs_exist_ok=True)
        if options.backend == "cuda":
            checks.power(idle_w)
            checks.latency()
        else:
            checks.overload()
    return 1 if checks.missed else 0


if __name__ == "__main__":
    sys.exit(main())
