# shellcheck shell=bash
# Small flights, for checking a build. They work in the current folder, with the program in $swathe.
# shellcheck disable=SC2154

# Leaves scene/cube.hdr, scene.model, and the labels that it was not trained on in test.hdr.
train_on_generated_scene() {
  "$swathe" scene -o scene --lines 192 --samples 128 --bands 48
  "$swathe" split scene/truth.hdr --train train.hdr --test test.hdr
  "$swathe" train scene/cube.hdr --labels train.hdr -o scene.model
} >/dev/null

# fly_to_station FOLDER KEYS COMMAND...
# Runs COMMAND on a mission with these keys, while a station receives its map into FOLDER.
fly_to_station() {
  local folder=$1 keys=$2 station status=0
  printf '%s\n' "$keys" "link: {endpoint: 'ipc://$PWD/link', drain_timeout_s: 60}" \
    "storage: {dir: $folder-storage}" >"$folder.yaml"
  "$swathe" ground --listen "ipc://$PWD/link" -o "$folder" >/dev/null &
  station=$!
  "${@:3}" "$folder.yaml" || status=$?
  kill "$station"
  wait "$station"
  return "$status"
}

# require_agreement WHAT MAP TRUTH LEAST_PERCENT
require_agreement() {
  local share
  share=$("$swathe" score "$2" "$3" --json | grep -oP '"overall_accuracy": ?\K[0-9.e-]+')
  awk -v what="$1" -v share="$share" -v least="$4" 'BEGIN {
    printf "%s: %.3f%% of the pixels, where %s%% are needed\n", what, 100 * share, least
    exit 100 * share < least
  }'
}

# fly_extension PREFIX [SOURCE [KEY=VALUE]]
# Builds the manual's outside project against an installation, and flies its camera and stage.
fly_extension() (
  swathe=$1/bin/swathe
  cd "$(mktemp -d -p "$PWD")" || exit
  cp -r "${2:-$1/share/doc/swathe/extension}" source
  cmake -S source -B build -G Ninja -DCMAKE_PREFIX_PATH="$1" >/dev/null
  cmake --build build
  build/survey train survey.model
  fly_to_station maps "model: survey.model"$'\n'"${3:+${3/=/: }}" build/survey fly
  # Only the project's own program knows its stages. The released project has only the second.
  [[ $("$swathe" info survey.model 2>&1) =~ no\ stage\ \'(edges|nearest-mean)\' ]] ||
    fail 1 "the model does not use the project's stage"
  od -An -v -tu2 -w2 maps/classes.img | awk '
    { right += $1 == 1 + int((int((NR - 1) / 96) + (NR - 1) % 96) / 32) % 3 }
    END {
      printf "The outside project maps %d of %d pixels as its camera drew them\n", right, NR
      exit NR != 192 * 96 || right < 0.95 * NR
    }'
)
