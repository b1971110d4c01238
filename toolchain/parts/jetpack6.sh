# Compiles with JetPack 6's tools: nvcc 12.6 for sm_87, GCC 11 and CMake 3.22.

require_packages g++-11 g++-11-aarch64-linux-gnu

tools=$cache/cuda-12.6
if [[ ! -f $tools/complete ]]; then
  command -v micromamba >/dev/null || fail 1 "this part needs micromamba, to install nvcc 12.6"
  say "Installing from conda-forge, into $tools: nvcc 12.6 and CMake 3.22"
  rm -rf "$tools"
  create=(micromamba create --yes --quiet --override-channels --channel conda-forge --prefix)
  "${create[@]}" "$tools/compiler" cuda-version=12.6 cuda-nvcc-impl libcublas-dev cmake=3.22
  # Only a header is used, so any version 12 will do.
  "${create[@]}" "$tools/nvtx" cuda-nvtx-dev=12
  touch "$tools/complete"
fi

folder=$root/build/jetpack6-tools
cmake() { "$tools/compiler/bin/cmake" "$@"; }
configure "$folder" --preset jetpack6 -DSWATHE_WERROR=ON -DCMAKE_CXX_COMPILER=g++-11 \
  -DCMAKE_CUDA_COMPILER="$tools/compiler/bin/nvcc"
compile "$folder" generated_sources

# Arm's compiler takes the host's half of each CUDA file, as it would on the board.
python3 "$root/toolchain/checks/compiles.py" --jobs "$jobs" -- "$folder" \
  -ccbin aarch64-linux-gnu-g++-11 --target-directory x86_64-linux -Xcompiler=-Wno-psabi \
  -isystem "$tools/nvtx/targets/x86_64-linux/include"
