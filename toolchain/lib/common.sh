# shellcheck shell=bash
# Sourced by every command of the toolchain: where things are, messages, and building.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
# shellcheck disable=SC2034  # Read by the commands.
cache=${SWATHE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/swathe}
jobs=$("$root/toolchain/lib/count-jobs")

say() { printf '==> %s\n' "$*" >&2; }

# fail STATUS MESSAGE
fail() {
  printf '%s: %s\n' "${0##*/}" "$2" >&2
  exit "$1"
}

# Prints the comment at the top of the running command.
usage() { sed -n '2,/^$/s/^# \{0,1\}//p' "$0"; }

# configure FOLDER [CMAKE_OPTION...]
# Quiet unless it fails. A folder that exists keeps its generator.
configure() {
  local folder=$1 generator=(-G Ninja) output
  shift
  if [[ -f $folder/CMakeCache.txt ]]; then generator=(); fi
  output=$(cmake -S "$root" -B "$folder" "${generator[@]}" "$@" 2>&1) ||
    fail 1 "CMake could not configure $folder:"$'\n'"$output"
}

# compile FOLDER [TARGET...]
compile() {
  cmake --build "$1" --parallel "$jobs" --target "${2:-all}" "${@:3}"
}
