# Runs the tests under AddressSanitizer and UBSan, in a build without CUDA.

install_test_python
configure "$root/build/sanitize" -DSWATHE_SANITIZE=ON -DSWATHE_CUDA=OFF
compile "$root/build/sanitize"
# Training on real scenes, and the tutorials, would take minutes here. Smaller tests cover the same code.
UBSAN_OPTIONS=print_stacktrace=1 run_tests "$root/build/sanitize" \
  --exclude-regex '/cuda$|^(Training|Sim)Reference|^Interop.*(indian_pines|tutorial)'
