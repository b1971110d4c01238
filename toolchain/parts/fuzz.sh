# Runs each libFuzzer target for SWATHE_FUZZ_SECONDS (20), under AddressSanitizer and UBSan.

require_packages clang-19 libclang-rt-19-dev libomp-19-dev
folder=$root/build/fuzz
configure "$folder" -DSWATHE_SANITIZE=ON -DSWATHE_CUDA=OFF -DCMAKE_CXX_COMPILER=clang++-19 \
  -DCMAKE_CXX_FLAGS="-fsanitize=fuzzer-no-link -w"
compile "$folder" fuzzers

for fuzzer in "$folder"/bin/*_fuzz; do
  corpus=$cache/fuzz/${fuzzer##*/}
  mkdir -p "$corpus"
  SWATHE_FUZZ_SEEDS=$corpus "$fuzzer" "$corpus" -max_total_time="${SWATHE_FUZZ_SECONDS:-20}" \
    -timeout=60 -artifact_prefix="$fuzzer-" >"$fuzzer.log" 2>&1 ||
    fail 1 "${fuzzer##*/} has a finding:"$'\n'"$(tail -n 60 "$fuzzer.log")"
  say "${fuzzer##*/}: $(tail -n 1 "$fuzzer.log")"
done
