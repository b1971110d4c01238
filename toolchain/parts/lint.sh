# Runs toolchain/lint.

"$root/toolchain/lint"
