#!/usr/bin/env bash
# Usage: bundle_test.sh CMAKE BUILD_FOLDER
#
# A bundle that has been moved finds every library inside itself, and trains and flies.
set -euo pipefail

fail() {
  echo "$1" >&2
  exit 1
}

folder=$(realpath "$(mktemp -d)")
trap 'rm -rf "$folder"' EXIT
"$1" --install "$2" --prefix "$folder/installed" >/dev/null
programs=$(cd "$folder/installed/bin" && echo *)
[[ $programs == "swathe swathed" ]] || fail "the bundle's programs are: $programs"
"$1" --install "$2" --prefix "$folder/installed" --component tests >/dev/null
bundle="$folder/moved elsewhere"
mv "$folder/installed" "$bundle"
cd "$folder"

c_library='^\s*(linux-vdso|\S*ld-linux\S*|lib(c|m|mvec|dl|rt|pthread|resolv))\.so'
for program in "$bundle"/bin/*; do
  libraries=$(env -i "$(command -v ldd)" "$program")
  [[ $libraries == *"=> $bundle/"* ]] || fail "$program uses no bundled library: $libraries"
  outside=$(grep -vF "=> $bundle/" <<<"$libraries" | grep -vE "$c_library" || true)
  [[ -z $outside ]] || fail "$program looks outside the bundle for: $outside"
  [[ $(readelf --sections "$program") != *.symtab* ]] || fail "$program is not stripped"
done

swathe() { env -i "$bundle/bin/swathe" "$@"; }
mission=$bundle/share/swathe/missions/default.yaml
swathe scene -o scene --lines 100 --samples 80 --bands 30
swathe split scene/truth.hdr --train train.hdr --test test.hdr
swathe train scene/cube.hdr --labels train.hdr -c "$mission" -o scene.model
swathe sim scene/cube.hdr --model scene.model -c "$mission" -o flight
swathe score flight/classes.hdr test.hdr --json >score.json
grep -E '"overall_accuracy": ?(0\.[89]|1)' score.json || fail "a poor map: $(cat score.json)"
