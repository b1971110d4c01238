"""Runs a program on a disk that forgets what was not synced. See tests/faults/power_cut.cpp."""

import os
import random
import shutil
import subprocess
from pathlib import Path
from typing import BinaryIO
from unittest import SkipTest

import rig

BLOCK_BYTES = 4096
Names = dict[str, tuple[bool, int]]  # Whether each is a folder, and its inode.


def preload(fault: str) -> str:
    library = rig.BUILD / f"lib/faults/lib{fault}.so"
    if not library.exists() or b"san.so" in (rig.BUILD / "bin/swathed").read_bytes():
        raise SkipTest(f"this needs {library.name}, and a build without sanitizers")
    return str(library)


class Computer:
    """Its disk is the folder `name`, and its programs' log is `name`.log."""

    def __init__(self, name: str, chance: random.Random, ignores_syncs: bool = False) -> None:
        self.disk = Path(name).resolve()
        self.log = Path(f"{name}.log")
        self.record = Path(f"{name}.synced").resolve()
        self.chance, self.ignores_syncs = chance, ignores_syncs
        self.process: subprocess.Popen[bytes] | None = None
        self.disk.mkdir()

    def boot(self, command: list[str], cut_at_sync: int = 0, stdin: BinaryIO | None = None) -> None:
        shutil.rmtree(self.record, ignore_errors=True)
        self.record.mkdir()
        environment = os.environ | {
            "LD_PRELOAD": preload("power_cut"),
            "POWER_CUT_DISK": str(self.disk),
            "POWER_CUT_RECORD": str(self.record),
            "POWER_CUT_AT_SYNC": str(cut_at_sync),
            "POWER_CUT_NO_SYNCS": "1" if self.ignores_syncs else "",
        }
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, env=environment, stdin=stdin, stdout=log, stderr=log
            )

    def status(self) -> int | None:
        assert self.process
        return self.process.poll()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def cut_power(self, kept_share: float = 0) -> None:
        """Each unsynced block, file length and folder's list of names is kept by this chance."""
        assert self.process
        rig.wait_until((self.record / str(self.disk.stat().st_ino)).exists)
        self.kill()
        latest = {path.stat().st_ino: path for path in (self.disk, *self.disk.rglob("*"))}
        after = self.disk.with_suffix(".after")
        self._rebuild_folder(self.disk.stat().st_ino, after, latest, kept_share)
        shutil.rmtree(self.disk)
        after.rename(self.disk)

    def _synced(self, inode: int) -> bytes:
        path = self.record / str(inode)
        return path.read_bytes() if path.exists() else b""

    def _rebuild_folder(self, inode: int, to: Path, latest: dict[int, Path], kept: float) -> None:
        names: Names = {}
        if inode in latest and self.chance.random() < kept:
            for path in sorted(latest[inode].iterdir()):
                if path.is_dir() or path.is_file():
                    names[path.name] = (path.is_dir(), path.stat().st_ino)
        else:
            for line in self._synced(inode).decode().splitlines():
                kind, number, name = line.split(" ", 2)
                names[name] = (kind == "folder", int(number))
        to.mkdir()
        for name, (is_folder, child) in sorted(names.items()):
            if is_folder:
                self._rebuild_folder(child, to / name, latest, kept)
            elif child in latest and kept:
                (to / name).write_bytes(self._mix(self._synced(child), latest[child], kept))
            else:
                (to / name).write_bytes(self._synced(child))

    def _mix(self, synced: bytes, latest: Path, kept: float) -> bytes:
        """As on ext4 and XFS, a file grows on the disk only once its new end is there."""
        written = latest.read_bytes()
        common = min(len(synced), len(written))
        mixed = bytearray(written if self.chance.random() < kept else synced)
        for start in range(0, common, BLOCK_BYTES):
            block = slice(start, min(start + BLOCK_BYTES, common))
            if synced[block] != written[block]:
                mixed[block] = (written if self.chance.random() < kept else synced)[block]
        return bytes(mixed)
