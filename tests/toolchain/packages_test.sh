#!/usr/bin/env bash
# Run by `toolchain/test --install` in a clean root, beside the .deb files and flights.sh.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=toolchain/lib/flights.sh
source ./flights.sh
swathe=/usr/bin/swathe

fail() {
  echo "$1" >&2
  exit 1
}

apt_get() { DEBIAN_FRONTEND=noninteractive apt-get -y -qq --no-install-recommends "$@" >/dev/null; }

apt_get install ./swathe-vehicle_*.deb
! dpkg-query --show | grep -E '^lib(gdal|matio|openmpi)' || fail "the vehicle has the ground's libraries"
version=$(dpkg-query --show --showformat='${Version}' swathe-vehicle)
for program in swathe swathed; do
  [[ $($program --version) == "$program $version" ]] || fail "$program is not version $version"
done
for page in swathed swathe-train; do
  grep -qF '\-\-set' "/usr/share/man/man1/$page.1" || fail "the page $page lacks its options"
done
for file in doc/swathe/{LICENSE,NOTICE} doc/swathe-vehicle/copyright swathe/missions/default.yaml; do
  [[ -s /usr/share/$file ]] || fail "there is no $file"
done
[[ -s /usr/lib/systemd/system/swathed.service && -d /etc/swathe ]] || fail "there is no service"
[[ -z $(find /etc -name swathed.service) ]] || fail "the service is enabled"

train_on_generated_scene
for group in video render plugdev dialout; do
  [[ " $(id -nG swathe) " == *" $group "* ]] || fail "the user is not in the group $group"
done
cp scene.model scene/cube.* /etc/swathe
echo '{model: scene.model, sensor: {replay: cube.hdr}, link: {endpoint: "ipc:///tmp/link"}}' \
  >/etc/swathe/mission.yaml
read -ra unit_command < <(sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/swathed.service)
setpriv --reuid=swathe --regid=swathe --init-groups "${unit_command[@]}" --check >/dev/null
rm /etc/swathe/*

install -d -o swathe flight
setpriv --reuid=swathe --regid=swathe --init-groups \
  "$swathe" sim scene/cube.hdr --model scene.model -o flight
require_agreement "The vehicle package's map against the truth" flight/classes.hdr test.hdr 80

echo 'map info = {UTM, 1, 1, 500000, 4500000, 1, 1, 16, North, WGS-84}' >>flight/classes.hdr
! "$swathe" geotiff flight/classes.hdr -o map.tif || fail "the vehicle wrote a GeoTIFF"
apt_get install ./swathe-ground_*.deb
"$swathe" geotiff flight/classes.hdr -o map.tif
"$swathe" convert map.tif -o back.hdr
require_agreement "That map, back from the ground package's GeoTIFF" back.hdr flight/classes.hdr 100
for part in /usr/lib/swathe/swathe-*; do
  ! ldd "$part" | grep 'not found' || fail "$part lacks a library"
done

apt_get purge swathe-vehicle swathe-ground
left=$(find /etc /usr -name '*swathe*')
[[ -z $left ]] || fail "purging leaves $left"
