"""What the vehicle's package does for the service, in a folder that stands for the machine."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

FILES = Path(__file__).resolve().parents[2] / "toolchain/systemd"
USB_MEMORY = "sys/module/usbcore/parameters/usbfs_memory_mb"
SOCKET_MEMORY = "proc/sys/net/core/rmem_max"


class Service(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)

    def put(self, name: str, text: object, mode: int = 0o644) -> Path:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")
        file.chmod(mode)
        return file

    def prepare_devices(self) -> list[str]:
        """Gives the commands that it ran as root would. Each of them fails."""
        calls = self.put("calls", "")
        for tool in ("nvidia-modprobe", "modprobe"):
            self.put(f"bin/{tool}", f'#!/bin/sh\necho {tool} "$@" >>"{calls}"\nexit 1', 0o755)
        self.put("bin/chgrp", f'#!/bin/sh\necho chgrp "$1" >>"{calls}"', 0o755)
        environment = {**os.environ, "PATH": f"{self.root}/bin:{os.environ['PATH']}"}
        subprocess.run([FILES / "prepare-devices", self.root], env=environment, check=True)
        return calls.read_text().strip().splitlines()

    def test_the_unified_memory_module_is_loaded_on_thor_and_not_on_orin(self) -> None:
        names = "sys/firmware/devicetree/base/compatible"
        self.put(names, "nvidia,p3834-0008\0nvidia,tegra264")
        self.assertEqual(
            self.prepare_devices(), ["nvidia-modprobe -c 0", "nvidia-modprobe -u -c 0"]
        )
        self.put(names, "nvidia,p3767-0005\0nvidia,tegra234")
        self.assertEqual(self.prepare_devices(), [])

    def test_the_cameras_buffers_are_raised_and_never_lowered(self) -> None:
        for before, after in (((16, 212992), (256, 2**24)), ((0, 2**26), (0, 2**26))):
            files = [
                self.put(*pair) for pair in zip((USB_MEMORY, SOCKET_MEMORY), before, strict=True)
            ]
            self.prepare_devices()
            self.assertEqual(tuple(int(file.read_text()) for file in files), after)

    def test_rails_that_only_root_may_read_are_opened_to_the_service(self) -> None:
        self.put("sys/class/hwmon/hwmon0/name", "ina3221")
        self.put("sys/class/hwmon/hwmon1/name", "nvme")
        names = ("hwmon0/curr1_input", "hwmon0/curr1_crit", "hwmon1/temp1_input")
        files = [self.put(f"sys/class/hwmon/{name}", 1, 0o400) for name in names]
        self.assertIn("chgrp swathe", self.prepare_devices())
        self.assertEqual([file.stat().st_mode & 0o777 for file in files], [0o440, 0o400, 0o400])

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("systemd-tmpfiles"), "needs root")
    def test_the_user_gets_every_group_and_its_folder_on_a_machine_that_lacks_them(self) -> None:
        self.put("etc/group", "root:x:0:\nvideo:x:44:pilot")
        left_by_root = self.put("var/lib/swathe/storage/outbox.sqlite", "")
        for tool in ("sysusers", "tmpfiles"):
            self.put(f"usr/lib/{tool}.d/swathe.conf", (FILES / f"swathe.{tool}").read_text())
        subprocess.run(["systemd-sysusers", f"--root={self.root}"], check=True)
        subprocess.run(["systemd-tmpfiles", f"--root={self.root}", "--create"], check=True)

        groups = [line.split(":") for line in (self.root / "etc/group").read_text().splitlines()]
        joined = {name for name, _, _, members in groups if "swathe" in members.split(",")}
        self.assertEqual(joined, {"video", "render", "plugdev", "dialout"})
        user = int((self.root / "etc/passwd").read_text().split(":")[2])
        folder = (self.root / "var/lib/swathe").stat()
        self.assertEqual((folder.st_uid, folder.st_mode & 0o777), (user, 0o750))
        self.assertEqual(left_by_root.stat().st_uid, user)


if __name__ == "__main__":
    unittest.main()
