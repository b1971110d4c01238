# Installs the last commit from a clone and from its packages, and trains and flies with each.

source "$root/toolchain/lib/flights.sh"

release=$(debian_release)
require_packages git mmdebstrap
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod a+rx "$scratch"
cd "$scratch" || exit

say "Building a clone"
git clone --quiet "file://$root" clone
git -C clone checkout --quiet "$(git -C "$root" rev-parse HEAD)"
# With the release part's flags, so that ccache has every object already.
clone/toolchain/package -DSWATHE_WERROR=ON >/dev/null
cmake --install clone/build --prefix "$scratch/installed" >/dev/null
mkdir check
cp clone/build/packages/*.deb clone/toolchain/lib/flights.sh clone/tests/toolchain/packages_test.sh \
  check
rm -rf clone

say "Flying what the clone installed"
swathe=$scratch/installed/bin/swathe
train_on_generated_scene
"$swathe" sim scene/cube.hdr --model scene.model -o flight >/dev/null
require_agreement "The map against the truth" flight/classes.hdr test.hdr 80
[[ -s $(find installed/share/doc/swathe/licenses -path '*/libzmq5/copyright') ]] ||
  fail 1 "ZeroMQ is bundled without its notice"
fly_extension "$scratch/installed" "" products.edges=true
compgen -G "*/maps/edges.tif" >/dev/null || fail 1 "the outside project's product has no GeoTIFF"

say "Building against the packages' files"
for package in check/*.deb; do dpkg-deb --extract "$package" unpacked; done
fly_extension "$scratch/unpacked/usr"

say "Installing the packages in a clean Debian root"
# shellcheck disable=SC2016  # mmdebstrap gives the root as $1.
mmdebstrap --variant=apt --format=null --dpkgopt=force-unsafe-io \
  --customize-hook='copy-in check /tmp' \
  --customize-hook='chroot "$1" /tmp/check/packages_test.sh' "$release" </dev/null >root.log 2>&1 ||
  fail 1 "the packages failed their test:"$'\n'"$(tail -n 40 root.log)"
grep 'of the pixels' root.log
