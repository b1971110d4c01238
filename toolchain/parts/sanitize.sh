# Runs the tests under AddressSanitizer and UBSan, in a build without CUDA.

install_test_python
configure "$root/build/sanitize" -DSWATHE_SANITIZE=ON -DSWATHE_CUDA=OFF
compile "$root/build/sanitize"
# Tuning on a real scene would take minutes here. A smaller test covers the same code.
UBSAN_OPTIONS=print_stacktrace=1 run_tests "$root/build/sanitize" \
  --exclude-regex '/cuda$|tuned_indian_pines'
