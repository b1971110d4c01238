"""Cubes and spectra for the tests of targets and indices."""

import json
from pathlib import Path

import numpy as np
import rig

WAVELENGTHS_NM = np.arange(400, 1000, 10.0)


def listed(values):
    return "{" + ", ".join(map(str, values)) + "}"


def write_cube(name, cube, wavelengths_nm=WAVELENGTHS_NM, more=""):
    lines, samples, bands = cube.shape
    cube = cube if cube.dtype == np.uint16 else cube.astype("f4")
    cube.tofile(f"{name}.img")
    header = f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = {bands}\ninterleave = bip\n"
    header += f"data type = {12 if cube.dtype == np.uint16 else 4}\n{more}"
    if wavelengths_nm is not None:
        header += f"wavelength = {listed(wavelengths_nm)}\n"
    Path(f"{name}.hdr").write_text(header)


def write_table(name, wavelengths_nm, **spectra):
    columns = np.c_[(wavelengths_nm, *spectra.values())]
    np.savetxt(name, columns, delimiter=",", header=",".join(["wavelength", *spectra]), comments="")


def tarp(wavelengths_nm, peak_nm=470):
    return 0.05 + 0.5 * np.exp(-(((wavelengths_nm - peak_nm) / 25) ** 2))


def meadow(lines, samples=48, seed=1):
    """Reflectance: patches of grass and soil in uneven light, with noise."""
    random = np.random.default_rng(seed)
    grass = 0.04 + 0.45 / (1 + np.exp((715 - WAVELENGTHS_NM) / 12))
    soil = 0.08 + (WAVELENGTHS_NM - 400) / 3000
    cover = np.kron(random.random((lines // 8, samples // 8, 1)), np.ones((8, 8, 1)))
    light = random.uniform(0.8, 1.1, (lines, samples, 1))
    noise = random.normal(0, 0.004, (lines, samples, len(grass)))
    return (light * (cover * grass + (1 - cover) * soil) + noise).astype("f4")


def train(cube, *settings):
    Path("mission.yaml").write_text(f"model: model\nlink.endpoint: ipc://{Path.cwd()}/radio\n")
    quick = (*rig.QUICK, "train.embedding=none", "train.clusters=4")
    rig.swathe("train", cube, "-o", "model", *rig.sets(*quick, *settings))


def records(folder, product):
    logs = Path(folder).glob("flights/*/log.jsonl")
    lines = [line for log in logs for line in log.read_text().split("\n")[:-1]]
    return [record for record in map(json.loads, lines) if record["product"] == product]


def fly(cube, *settings, out="out"):
    return rig.swathe("sim", cube, "-c", "mission.yaml", "-o", out, *rig.sets(*settings))
