# Cross-builds the CPU path for 64-bit Arm, and runs tests and a flight under QEMU.

source "$root/toolchain/lib/flights.sh"

folder=$root/build/aarch64
require_packages qemu-user
sysroot=$("$root/toolchain/sysroot")
configure "$folder" --preset aarch64 -DSWATHE_SYSROOT="$sysroot" -DSWATHE_WERROR=ON
compile "$folder" swathe swathed kernels_tests pipeline_tests

# As in toolchain/cmake/aarch64.cmake.
emulator=(qemu-aarch64 -cpu cortex-a76 -L "$sysroot")
export OMP_WAIT_POLICY=passive
# The real scenes would take hours.
for program in kernels_tests pipeline_tests; do
  env -u SWATHE_DATA -u SWATHE_SLOW_TESTS \
    "${emulator[@]}" "$folder/bin/$program" --gtest_filter='-*/cuda' --gtest_brief=1
done

say "Flying one model on this machine's processor and on Arm"
configure "$root/build"
compile "$root/build" swathe swathed
swathe=$root/build/bin/swathe
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
train_on_generated_scene
keys=$'model: scene.model\nsensor: {replay: scene/cube.hdr}\ncompute: {backend: cpu}'
fly_to_station native "$keys" "$root/build/bin/swathed" --quiet
fly_to_station arm "$keys" "${emulator[@]}" "$folder/bin/swathed" --quiet
require_agreement "Arm's map against the truth" arm/classes.hdr test.hdr 80
require_agreement "Arm's map against this machine's" arm/classes.hdr native/classes.hdr 99.9
