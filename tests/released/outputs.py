"""Runs every command, and gives each JSON object that it printed or stored, with its origin."""

import json
import re
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from programs import Programs, sets, wait_until

Outputs = Iterator[tuple[str, object]]

# Without a proxy, whatever the environment says.
BROWSER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
LAYERS = ("classes", "confidence", "preview", "regions")
ON_A_CUBE = (
    "convert",
    "knn",
    "embed --method pca",
    "segment --hierarchy 8 --truth truth.hdr",
    "classify --labels train.hdr --truth test.hdr",
    "quantize --codes 8",
    "detect",
    "calibrate --model model",
)
IN_TURN = (
    "scene -o . --lines 64 --samples 48 --bands 16 --classes 3",
    "split truth.hdr --train train.hdr --test test.hdr",
    "train cube.hdr --labels truth.hdr -c mission.yaml -o model",
    "train cube.hdr --labels truth.hdr -c mission.yaml -o tuned --tune",
    "sim cube.hdr -c mission.yaml -o flown",
    "sim cube.hdr -c mission.yaml -o tried --scenario scenario.yaml",
    "score flown/classes.hdr test.hdr",
    "rebuild flown/preview.hdr -o rebuilt.hdr",
    "geotiff flown/classes.hdr -o placed.tif",
    "profile cube.hdr --model model -c mission.yaml -o profile --seconds 0.05",
    "keygen -o kite",
    "calibrate --dark dark/cube.hdr --white white/cube.hdr -o frames",
    "process white --model model -c mission.yaml -o processed",
    *("info " + name for name in ("cube.hdr", "truth.hdr", "model")),
    *(f"{command} cube.hdr -o made.hdr" for command in ON_A_CUBE),
)
STORED = ("flown/report.json", "tried/report.json", "profile/profile.json", "profile/trace.json")
SCENARIO = "camera: {drop_share: 0.05}\nexpect: {agreement: {at_least: 0}}\n"


def write_capture(folder: str, level: int) -> None:
    Path(folder).mkdir()
    shape = "samples = 48\nlines = 32\nbands = 16\n"
    Path(folder, "cube.hdr").write_text(f"ENVI\n{shape}data type = 1\ninterleave = bil\n")
    Path(folder, "cube.img").write_bytes(bytes(level + i % 7 for i in range(48 * 32 * 16)))


def records(name: str, folder: str) -> Outputs:
    for path in Path(folder).glob(f"flights/*/{name}"):
        for record in map(json.loads, path.read_text().splitlines()):
            yield f"{name} {record.get('product', '')}".strip(), record


def of_commands(programs: Programs) -> Outputs:
    Path("scenario.yaml").write_text(SCENARIO)
    write_capture("dark", 10)
    write_capture("white", 200)
    for command in IN_TURN:
        yield f"swathe {command}", programs.swathe(*command.split())
    for name in STORED:
        yield name, json.loads(Path(name).read_text())
    yield "swathed --check", programs.swathed("mission.yaml", "--check")


def of_live_page(address: str, flight: str) -> Outputs:
    window = "?line=0&rows=2&step=1"
    layers = (f"flights/ID/{name}{window}" for name in LAYERS)
    # The page's scripts are its own affair.
    for route in ("", "flights", "flights/ID/log?from=0", *layers):
        try:
            with BROWSER.open(address + route.replace("ID", flight), timeout=60) as reply:
                kind, body = reply.headers.get_content_type(), reply.read()
        except urllib.error.HTTPError:
            continue
        size = f" of {len(body)} bytes" if route.endswith(window) else ""
        yield f"GET /{route} gives {kind}{size}", json.loads(body) if "json" in kind else None


def of_commanded_flight(programs: Programs) -> Outputs:
    """A live flight, which lasts until it is stopped, so that no command can come too late."""
    stream = f"ipc://{Path.cwd()}/camera"
    live = (
        "sensor.replay=",
        f"sensor.stream={stream}",
        "camera.header=cube.hdr",
        "recording.dir=raw",
    )
    settings = sets(*live, "camera.line_rate_hz=200", "link.health_every_s=0.2")
    with programs.station("station", "--http", "127.0.0.1:*") as station:
        with programs.started("swathed", "mission.yaml", "--json", *settings) as vehicle:
            for command in ("status", "tier binned"):
                yield f"swathe command {command}", command_vehicle(programs, command)
            yield "swathe feed", programs.swathe("feed", "cube.hdr", "--to", stream)
            outcome = vehicle.outcome()
        yield "swathed", outcome
        (flight,) = Path("station/flights").iterdir()
        address = re.findall(r"live page at (\S+)", station.log())[0]
        yield from of_live_page(address, flight.name)

        idle = sets(*live, "pose.log=")
        with programs.started("swathed", "mission.yaml", "--json", *idle) as vehicle:
            command = f"pixels 0,0,8,8 --flight {flight.name}"
            yield "swathe command pixels", command_vehicle(programs, command)
            wait_until(lambda: any(Path("station").glob("flights/*/pixels/*.hdr")))
            vehicle.stop()
        yield "swathe ground", station.stop()
    yield from records("log.jsonl", "station")
    yield from records("alerts.jsonl", "station")


def command_vehicle(programs: Programs, command: str) -> object:
    return programs.swathe("command", "station", "vehicle", *command.split(), "--wait-s", 120)


def of_overflowing_flight(programs: Programs) -> Outputs:
    """The outbox fills while no station listens, and drops messages."""
    settings = sets("storage.dir=full", "storage.outbox_mib=0.01", "products.region_pixels=16")
    programs.swathed("mission.yaml", *settings, *sets("link.drain_timeout_s=0"))
    with programs.station("late") as station:
        programs.swathed("mission.yaml", *settings)
        station.stop()
    yield from records("log.jsonl", "late")


def of_everything(programs: Programs) -> Outputs:
    yield from of_commands(programs)
    yield from of_commanded_flight(programs)
    yield from of_overflowing_flight(programs)
