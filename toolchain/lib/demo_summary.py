"""Prints what the demo's flight achieved.

Usage: demo_summary.py TITLE CUBE_DATA OUTPUT_FOLDER
"""

import json
import sys
from pathlib import Path


def main(title: str, cube: Path, folder: Path) -> None:
    report = json.loads((folder / "report.json").read_text())
    score = json.loads((folder / "score.json").read_text())
    latency, sent = report["latency_ms"], report["downlink_bytes"]
    rows = {
        "accuracy": f"{score['overall_accuracy']:.1%} of {score['pixels']:,} held-out pixels",
        "speed": f"{report['lines_per_second']:,.0f} lines/s on the {report['backend']} back end",
        "latency": f"{latency['p50']:.1f} ms a tile, {latency['max']:.1f} ms at most",
        "sent": f"{sent:,} bytes, {cube.stat().st_size / sent:,.0f} times less than the cube",
        "picture": folder / "classes.png",
    }
    print(f"\n{title}")
    for name, value in rows.items():
        print(f"  {name:<10}{value}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
