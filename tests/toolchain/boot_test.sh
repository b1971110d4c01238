#!/usr/bin/env bash
# Usage: boot_test.sh DEBIAN_RELEASE PACKAGE
#
# Boots a fresh Debian twice, in a container with no network. Each boot runs under_systemd.sh.
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
system=$scratch/system

# The package's libraries are installed now, and the package itself once systemd runs.
needs="$(dpkg-deb --field "$2" Depends | sed 's/ ([^)]*)//g; s/[^ ,]* | //g; s/ //g')"
mmdebstrap --quiet --variant=apt --dpkgopt=force-unsafe-io \
  --include="systemd-sysv,dbus,udev,umockdev,$needs" "$1" "$system" </dev/null
mkdir "$system/check"
cp "$2" "$here"/{under_systemd.sh,../../toolchain/lib/flights.sh} "$system/check"

cat >"$system/etc/systemd/system/check.service" <<'UNIT'
[Unit]
After=multi-user.target
SuccessAction=exit
FailureAction=exit

[Service]
Type=oneshot
ExecStart=/check/under_systemd.sh
TimeoutStartSec=600
StandardOutput=append:/check/log
UNIT

for boot in first second; do
  status=0
  systemd-nspawn --quiet --boot --directory="$system" --private-network --register=no --keep-unit \
    --console=passive -- systemd.wants=check.service &>"$scratch/console" || status=$?
  if ((status != 0)); then
    cat "$system/check/log" >&2 || cat "$scratch/console" >&2
    echo "The $boot boot failed" >&2
    exit 1
  fi
done
cat "$system/check/log"
