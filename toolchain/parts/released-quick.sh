# Checks the released headers, examples, formats, commands and keys.

install_test_python
configure "$root/build" -DSWATHE_TESTS=ON -DSWATHE_WERROR=ON
compile "$root/build"
"$root/tests/released/run" "$root/build" quick
