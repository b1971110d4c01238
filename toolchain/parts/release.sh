# Builds everything with warnings as errors, and runs the tests.

install_test_python
configure "$root/build" -DSWATHE_TESTS=ON -DSWATHE_WERROR=ON
compile "$root/build"
run_tests "$root/build"
