#include "firmware/swathed/process_memory.hpp"

#include <malloc.h>

#include "tests/support/backends.hpp"

namespace swathe::firmware {
namespace {

SWATHE_BACKEND_SUITE(PeakMemory);

// The CPU stands in for a Jetson whose device memory is resident, and that NVML cannot measure.
TEST_P(PeakMemory, counts_device_memory_once) {
  constexpr std::size_t kBytes = 64 * kMebibyte;
  const ProcessMemory memory(kernels::Backend::cpu);
  const auto buffer = exec().allocate<std::byte>(kBytes);
  exec().zero(buffer.flat());
  exec().wait();
  // Or the trial allocation might get pages that earlier tests left resident.
  malloc_trim(0);

  const std::size_t resident_bytes = hal::peak_resident_bytes();
  const std::size_t peak_bytes = memory.peak_bytes(exec(), {{{"buffer", 0, kBytes}}});
  const std::size_t before = hal::resident_bytes();
  const auto second = exec().allocate<std::byte>(kBytes);
  exec().zero(second.flat());
  exec().wait();
  const bool is_resident = hal::resident_bytes() > before + kBytes / 2;
  EXPECT_TRUE(is_resident || exec().on_gpu());
  EXPECT_NEAR(static_cast<double>(peak_bytes),
              static_cast<double>(resident_bytes + (is_resident ? 0 : kBytes)), kMebibyte);
}

}  // namespace
}  // namespace swathe::firmware
