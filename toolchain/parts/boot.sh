# Boots Debian in a container, installs the vehicle's package there, and flies it under systemd.

require_packages mmdebstrap systemd-container
"$root/toolchain/package" >/dev/null
as_root "$root/tests/toolchain/boot_test.sh" "$(debian_release)" \
  "$root"/build/packages/swathe-vehicle_*.deb
