# Runs the released commit's tests and programs against today's installation.

install_test_python
configure "$root/build" -DSWATHE_TESTS=ON -DSWATHE_WERROR=ON
compile "$root/build"
"$root/tests/released/run" "$root/build" all
