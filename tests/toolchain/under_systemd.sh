#!/usr/bin/env bash
# Run by boot_test.sh at each of two boots, beside the vehicle's package and flights.sh.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=toolchain/lib/flights.sh
source ./flights.sh
swathe=/usr/bin/swathe

fail() {
  journalctl --no-pager --lines=30 --unit=swathed
  echo "$1"
  exit 1
}

property() { systemctl show --property="$2" --value "$1"; }
wait_until() { until "$@"; do sleep 0.2; done; }

# edit_unit [SETTING...]
edit_unit() {
  mkdir -p /etc/systemd/system/swathed.service.d
  printf '%s\n' '[Service]' "$@" >/etc/systemd/system/swathed.service.d/override.conf
  systemctl daemon-reload
}

# camera_group INTERFACE_SUBCLASS
# The group that udev gives to a USB device with one interface, of class ef.
camera_group() {
  local device=12011003EF020109762602BA000100000001 configuration=090219000101008070
  local interface=0904000001EF${1}0000 endpoint=07058102000400
  printf '%s\n' 'P: /devices/usb2/2-1' 'N: bus/usb/002/002' 'E: SUBSYSTEM=usb' \
    'E: DEVTYPE=usb_device' 'E: DEVNAME=/dev/bus/usb/002/002' 'E: MAJOR=189' 'E: MINOR=129' \
    'A: dev=189:129' 'A: idVendor=2676' 'A: idProduct=ba02' \
    "H: descriptors=$device$configuration$interface$endpoint" >camera.umockdev
  umockdev-run --device camera.umockdev -- udevadm test /sys/devices/usb2/2-1 2>&1 |
    sed -n 's/.*swathe.rules.* GROUP //p'
}

install_and_check() {
  dpkg --install ./swathe-vehicle_*.deb >/dev/null
  [[ $(camera_group 05) == "$(getent group plugdev | cut -d: -f3)" && -z $(camera_group 04) ]] ||
    fail "udev does not give plugdev a USB3 Vision camera, and that alone"

  ! swathed-check 2>refusal || fail "a go without a mission"
  grep -q /etc/swathe/mission.yaml refusal || fail "the refusal is: $(cat refusal)"
  train_on_generated_scene 2>/dev/null
  cp scene.model scene/cube.* /etc/swathe
  printf '%s\n' 'model: scene.model' 'sensor: {replay: cube.hdr, line_rate_hz: 50}' \
    'link: {endpoint: "tcp://127.0.0.1:5555", drain_timeout_s: 600}' >/etc/swathe/mission.yaml
  swathed-check --json | grep -q '"backend"' || fail "no go for a good mission"
  runuser -u swathe -- swathed /etc/swathe/mission.yaml --set storage.dir=/var/lib/swathe/storage \
    --check >/dev/null || fail "the user cannot check the mission outside the unit"

  # Outside the sandbox this model could be read, and the shell's and systemd's signs are just text.
  # shellcheck disable=SC2016
  local hidden='/home/a "b" $c %d \e.model'
  cp scene.model "$hidden"
  ! swathed-check --set "model=$hidden" 2>refusal || fail "the check saw into /home"
  grep -qF "$hidden" refusal || fail "the refusal is: $(cat refusal)"

  mkdir /srv/raw
  chown swathe /srv/raw
  ! swathed-check --set recording.dir=/srv/raw &>/dev/null || fail "the check wrote outside"
  edit_unit ReadWritePaths=/srv/raw
  swathed-check --set recording.dir=/srv/raw >/dev/null || fail "the check ignores a drop-in"

  # A container may not be allowed to raise limits, so a capability stands in for them here.
  [[ $(property swathed LimitRTPRIO) == 10 && $(property swathed LimitNICE) == 30 ]] ||
    fail "the limits leave no room for the capture thread"
  edit_unit {CapabilityBoundingSet,AmbientCapabilities}=CAP_SYS_NICE \
    'ExecStartPre=chrt --fifo 10 true' 'ExecStartPre=renice -10 0'
  swathed-check >/dev/null || fail "the sandbox forbids a raised priority"
  edit_unit
  [[ -z $(systemctl list-units --all --quiet 'swathed-check*') ]] || fail "a check's unit is left"
  echo "The package installs, and its check runs as the unit does"

  # For the next boot: a slow power service, a lost group, and a store that root has made.
  printf '%s\n' '[Service]' Type=oneshot RemainAfterExit=yes 'ExecStart=sleep 2' \
    '[Install]' WantedBy=multi-user.target >/etc/systemd/system/nvpmodel.service
  systemctl --quiet enable nvpmodel swathed
  groupdel dialout
  install -d -m 700 /var/lib/swathe/storage
  chown -R root: /var/lib/swathe/storage
}

has_restarted() { [[ $(property swathed NRestarts) == 1 ]] && systemctl --quiet is-active swathed; }
has_ended() { [[ $(property swathed ActiveState) == inactive ]]; }

fly() {
  local pid groups station
  [[ $(property swathed ActiveState) == active && $(property swathed NRestarts) == 0 ]] ||
    fail "the unit did not start with the machine"
  (($(property swathed ExecMainStartTimestampMonotonic) >
    $(property nvpmodel ActiveEnterTimestampMonotonic))) || fail "it started before nvpmodel"
  pid=$(property swathed MainPID)
  groups=$(grep ^Groups: "/proc/$pid/status")
  for group in video render plugdev; do
    grep -qw "$(getent group "$group" | cut -d: -f3)" <<<"$groups" || fail "it lacks $group"
  done
  ! swathed-check 2>/dev/null || fail "a check ran beside the flight"

  kill -KILL "$pid"
  wait_until has_restarted
  "$swathe" ground --listen tcp://127.0.0.1:5555 -o maps >/dev/null 2>&1 &
  station=$!
  wait_until has_ended
  kill "$station"
  wait "$station"
  require_agreement "The map of a flight that systemd restarted" maps/classes.hdr test.hdr 80

  dpkg --purge swathe-vehicle &>/dev/null
  [[ -d /var/lib/swathe/storage ]] || fail "removing the package removed the outbox"
}

if [[ -x $swathe ]]; then fly; else install_and_check; fi
