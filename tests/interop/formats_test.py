"""What each released format version stored must go on opening. See tests/fixtures/README.md."""

import shutil
from pathlib import Path

import numpy as np
import rig


def versions() -> list[Path]:
    """A copy of each version's fixtures, since opening may change them."""
    found = sorted((rig.SOURCE / "tests/fixtures").glob("v*"))
    assert found
    return [shutil.copytree(version, Path.cwd() / version.name) for version in found]


def stored_map(version: Path, model: str = "landmark-isomap") -> rig.Array:
    return rig.read(version / f"maps/{model}.hdr")[:, :, 0]


def assert_whole_flight(station: Path, version: Path) -> None:
    (flight,) = [path.parent for path in station.glob("flights/*/preview.hdr")]
    assert np.array_equal(rig.map_in(str(flight)), stored_map(version))
    for name in ("confidence", "preview", "preview_codebook", "regions", "regions_codebook"):
        assert (flight / f"{name}.img").read_bytes() == (version / f"maps/{name}.img").read_bytes()
    assert (flight / "alerts.jsonl").read_text().count("\n") > 0
    assert np.allclose(rig.read(flight / "track.hdr")[:, 0, 4], 8)
    (window,) = station.glob("flights/*/pixels/*.hdr")
    assert np.array_equal(rig.read(window), rig.read(version / "cube.hdr")[2:10, 4:12])


def test_stored_models_give_their_maps() -> None:
    for version in versions():
        for model in sorted(version.glob("models/*.model")):
            mission = version / "mission.yaml"
            rig.swathe("sim", version / "cube.hdr", "-c", mission, "--model", model, "-o", "out")
            assert (rig.map_in("out") == stored_map(version, model.stem)).mean() >= 0.99, model


def test_a_stored_recording_replays_to_its_flights_map() -> None:
    for version in versions():
        (recording,) = version.glob("recordings/*/raw.hdr")
        rig.swathe("sim", recording, "-c", version / "mission.yaml", "-o", "out")
        assert (rig.map_in("out") == stored_map(version)).mean() >= 0.99


def test_stored_packets_are_understood() -> None:
    import zmq

    for version in versions():
        place, station = f"ipc://{version}/radio", version / "heard"
        with rig.started("swathe", "ground", "--listen", place, "-o", station, "--json") as ground:
            link = zmq.Context().socket(zmq.DEALER)
            link.setsockopt(zmq.RCVTIMEO, 1000 * rig.PATIENCE_S)
            link.connect(place)
            for packet in (version / "packets.hex").read_text().split():
                link.send(bytes.fromhex(packet))
                link.recv()
            ground.terminate()
            assert rig.outcome(ground)["packets_refused"] == 0
        assert_whole_flight(station, version)


def test_a_stored_outbox_is_delivered_and_stored_commands_still_stand() -> None:
    for version in versions():
        place, station = f"ipc://{version}/radio", version / "heard"
        settings = rig.sets(f"link.endpoint={place}", "recording.dir=", "products.preview=false")
        with rig.started("swathe", "ground", "--listen", place, "-o", station, "--json") as ground:
            log = rig.log_of("swathed", version / "mission.yaml", *settings)
            ground.terminate()
            rig.outcome(ground)
        assert "by an earlier command, the tier is pinned to full" in log
        assert_whole_flight(station, version)


def test_a_stored_ground_archive_is_drawn_whole() -> None:
    for version in versions():
        place, station = f"ipc://{version}/radio", version / "station"
        with rig.started("swathe", "ground", "--listen", place, "-o", station, "--json") as ground:
            rig.wait_until((station / "classes.hdr").exists)
            ground.terminate()
            rig.outcome(ground)
        assert_whole_flight(station, version)


def test_stored_deferred_tiles_are_mapped_with_their_halos() -> None:
    missions = [path for version in versions() for path in version.glob("deferred/mission.yaml")]
    assert missions
    for mission in missions:
        place = f"ipc://{mission.parent}/radio"
        caught_up = []
        for name in ("storage", "fresh"):
            folder = mission.parent / name
            settings = rig.sets(f"link.endpoint={place}", f"storage.dir={folder}")
            with rig.started(
                "swathe", "ground", "--listen", place, "-o", folder, "--json"
            ) as ground:
                with rig.started("extended_swathed", mission, "--json", *settings) as vehicle:
                    caught_up.append(rig.outcome(vehicle)["deferred"]["caught_up"])
                ground.terminate()
                rig.outcome(ground)
        assert caught_up[0] >= 2 and caught_up[1] == 0
        resumed, fresh = (
            rig.read(mission.parent / name / "edges.hdr") for name in ("storage", "fresh")
        )
        assert np.array_equal(resumed, fresh)
