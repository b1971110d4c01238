#include "tests/support/backends.hpp"

#include <cstdlib>

namespace swathe::test {

void BackendTest::SetUp() {
  if (GetParam() == kernels::Backend::cuda) {
    const std::string obstacle = kernels::why_no_cuda();
    if (!obstacle.empty()) {
      ASSERT_EQ(std::getenv("SWATHE_REQUIRE_GPU"), nullptr) << obstacle;
      GTEST_SKIP() << "needs a GPU: " << obstacle;
    }
  }
  exec_ = std::make_unique<kernels::Executor>(kernels::ExecutorOptions{
      .backend = GetParam(),
      .on_warning = [this](std::string_view message) { warnings_.emplace_back(message); }});
}

std::string backend_name(const testing::TestParamInfo<kernels::Backend>& info) {
  return std::string(kernels::to_string(info.param));
}

}  // namespace swathe::test
