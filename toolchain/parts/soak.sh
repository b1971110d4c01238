# Flies a million lines with faults, and checks the account, the memory and the open files.

install_test_python
configure "$root/build" -DSWATHE_TESTS=ON -DSWATHE_WERROR=ON
compile "$root/build" swathe
OMP_WAIT_POLICY=passive "$root/tests/interop/run" "$root/build" soak soak
