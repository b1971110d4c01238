# Runs the tests of the threaded parts under ThreadSanitizer.

folder=$root/build/threads
configure "$folder" -DSWATHE_CUDA=OFF -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS="-fsanitize=thread -O1 -g1"
suites=(hal_tests firmware_tests ground_tests programs_tests)
compile "$folder" "${suites[@]}"

# Neither libgomp nor ZeroMQ is instrumented. The kernels' loops therefore run on one thread, and
# what ZeroMQ does among its own threads is not judged.
export OMP_THREAD_LIMIT=1
export TSAN_OPTIONS="halt_on_error=1 suppressions=$root/toolchain/threads-suppressions.txt"
threaded='*Link*:*Poller*:*Stream*:Capture*:Flight*:Supervisor*:Sender*:Station*:Commands*'
threaded+=':Budget*:LiveOutputs*:SimSignal*:Sim.*'
for suite in "${suites[@]}"; do
  # GCC 12's runtime cannot cope with the address randomisation of newer kernels.
  setarch -R "$folder/bin/$suite" --gtest_brief=1 --gtest_filter="$threaded-*/cuda:*peak*"
done
