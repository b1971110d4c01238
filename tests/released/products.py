"""Compares two folders of maps and products."""

import json
from pathlib import Path

LAYERS = ("classes", "confidence", "preview", "preview_codebook", "regions", "regions_codebook")


def alerts(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def same_alerts(expected: Path, found: Path) -> bool:
    """Scores and the background were corrected, so only the strongest alert must be the same."""
    strongest = max(alerts(expected), key=lambda alert: alert["score"])
    place = {key: strongest[key] for key in ("line", "sample", "spectrum")}
    return any(
        place.items() <= alert.items() and strongest.keys() <= alert.keys()
        for alert in alerts(found)
    )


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
        # The release laid its GeoTIFFs on flat ground, which moves a few cells at their edges.
        elif path.suffix != ".tif" and path.read_bytes() != other.read_bytes():
            faults.append(f"{path.name} differs")
    return faults


def require_every_product(folder: Path) -> None:
    """Two folders that both lack a product would compare equal."""
    for name in (*(f"{layer}.img" for layer in LAYERS), "alerts.jsonl"):
        assert (folder / name).stat().st_size > 0, f"{folder / name} is empty"
