"""Space Packets as a ground-station network delivers them, with ccsdspy as the peer."""

import io
import json
import socket
import struct
import subprocess
from pathlib import Path

import numpy as np
import rig
from ccsdspy import utils

APID, IDLE = 100, 2047


def record_a_pass() -> tuple[list[bytes], rig.Array]:
    """The packets of a whole flight, and its map."""
    rig.prepare(256)
    pinned = ("budget.tier=0", "sensor.replay=cube.hdr", "link.max_packet_bytes=300")
    with socket.socket(type=socket.SOCK_DGRAM) as radio:
        radio.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        radio.bind(("127.0.0.1", 0))
        endpoint = f"link.endpoint=udp://127.0.0.1:{radio.getsockname()[1]}"
        rig.log_of("swathed", "mission.yaml", *rig.sets(*pinned, endpoint))
        radio.setblocking(False)
        packets = []
        try:
            while True:
                packets.append(radio.recv(65536))
        except BlockingIOError:
            return packets, rig.replay("cube.hdr", "budget.tier=0")


def foreign(apid: int, data: bytes) -> bytes:
    return struct.pack(">HHH", apid, 0xC000, len(data) - 1) + data


def multiplexed(packets: list[bytes]) -> list[bytes]:
    """Each of them twice, among housekeeping and idle packets."""
    others = [foreign(7, bytes(range(200))), foreign(IDLE, b"\x55" * 31)]
    return [each for i, packet in enumerate(packets) for each in (packet, others[i % 2], packet)]


def read_file(contents: bytes, folder: str) -> tuple[rig.Json, str]:
    Path("pass.bin").write_bytes(contents)
    command = [rig.BUILD / "bin/swathe", "ground", "--listen", "file://pass.bin", "-o", folder]
    done = subprocess.run(
        [*command, "--json"], capture_output=True, text=True, timeout=rig.PATIENCE_S, check=True
    )
    return json.loads(done.stdout), done.stderr


def test_a_file_of_recorded_packets_gives_the_map() -> None:
    packets, expected = record_a_pass()
    delivered = b"".join(multiplexed(packets))
    by_apid = utils.split_by_apid(io.BytesIO(delivered))
    assert set(by_apid) == {7, APID, IDLE} and utils.count_packets(by_apid[APID]) == 2 * len(
        packets
    )

    report, log = read_file(delivered, "whole")
    assert np.array_equal(rig.map_in("whole"), expected) and "warning" not in log
    assert report["packets_repeated"] > 0 and report["packets_refused"] == 0 and not report["gaps"]
    assert read_file(delivered, "whole")[0]["packets_stored"] == 0

    by_apid[APID].seek(0)
    read_file(by_apid[APID].read(), "split")
    assert np.array_equal(rig.map_in("split"), expected)

    assert utils.count_packets(io.BytesIO(delivered[:-5]), return_missing_bytes=True)[1] == 5
    _, log = read_file(delivered[:-5], "cut")
    assert np.array_equal(rig.map_in("cut"), expected) and "cut off" in log

    # A first pass that ends inside a packet, and a second that sends it again.
    half = len(packets) // 2
    joined = b"".join([*packets[:half], packets[half][:9], *packets[half:]])
    _, log = read_file(joined, "joined")
    assert np.array_equal(rig.map_in("joined"), expected) and "9 bytes" in log

    report, _ = read_file(b"".join(packets[:half] + packets[half + 1 :]), "lossy")
    assert sum(gap["messages"] for gap in report["gaps"]) == 1

    Path("pass.bin").write_bytes(delivered)
    station = ("swathe", "ground", "-o", "none", "--listen")
    assert "APIDs 7, 100" in rig.refusal(*station, "file://pass.bin", "--apid", 5)
    assert "no packet" in rig.refusal(*station, "file://cube.img")
    assert "missing.bin" in rig.refusal(*station, "file://missing.bin")
    assert not Path("none").exists()


def test_a_datagram_may_hold_several_space_packets() -> None:
    packets, expected = record_a_pass()
    delivered, port = multiplexed(packets), rig.free_port(socket.SOCK_DGRAM)
    listen = ("--listen", f"udp://127.0.0.1:{port}")
    with (
        rig.started("swathe", "ground", *listen, "-o", "flown", "--json") as station,
        socket.socket(type=socket.SOCK_DGRAM) as radio,
    ):
        rig.wait_until(lambda: list(Path().glob("flown/*")))
        for first in range(0, len(delivered), 7):
            radio.sendto(b"".join(delivered[first : first + 7]), ("127.0.0.1", port))
        header = Path("flown/classes.hdr")
        rig.wait_until(lambda: header.exists() and "lines = 256" in header.read_text())
        station.terminate()
        assert rig.outcome(station)["packets_refused"] == 0
    assert np.array_equal(rig.map_in("flown"), expected)
