"""Compares two folders of maps and products."""

import json
from pathlib import Path

LAYERS = ("classes", "confidence", "preview", "preview_codebook", "regions", "regions_codebook")


def alerts(path: Path) -> list[dict]:
    timeless = {"unix_s": None, "sequence": None}
    return [json.loads(line) | timeless for line in path.read_text().splitlines()]


def same_alerts(expected: Path, found: Path) -> bool:
    """A record may have gained keys."""
    old, new = alerts(expected), alerts(found)
    pairs = zip(old, new, strict=False)
    return len(old) == len(new) and all(a.items() <= b.items() for a, b in pairs)


def differences(expected: Path, found: Path) -> list[str]:
    """What `found` lacks of `expected`, or has otherwise. It may have more."""
    files = [path for layer in LAYERS for path in sorted(expected.glob(f"{layer}.*"))]
    assert expected / "classes.img" in files, f"{expected} has no map"
    faults = []
    for path in [*files, *expected.glob("alerts.jsonl")]:
        other = found / path.name
        if not other.exists():
            faults.append(f"{path.name} is missing")
        elif path.suffix == ".jsonl":
            faults += [] if same_alerts(path, other) else ["the alerts differ"]
        elif path.read_bytes() != other.read_bytes():
            faults.append(f"{path.name} differs")
    return faults


def require_every_product(folder: Path) -> None:
    """Two folders that both lack a product would compare equal."""
    for name in (*(f"{layer}.img" for layer in LAYERS), "alerts.jsonl"):
        assert (folder / name).stat().st_size > 0, f"{folder / name} is empty"
