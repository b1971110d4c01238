#pragma once

#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "kernels/core/executor.hpp"

namespace swathe::test {

/// A fixture whose tests run once on each back end. Without a GPU the CUDA run skips, unless
/// SWATHE_REQUIRE_GPU is set, which makes it fail.
class BackendTest : public testing::TestWithParam<kernels::Backend> {
 protected:
  void SetUp() override;

  kernels::Executor& exec() { return *exec_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::unique_ptr<kernels::Executor> exec_;
  std::vector<std::string> warnings_;
};

std::string backend_name(const testing::TestParamInfo<kernels::Backend>& info);

}  // namespace swathe::test

/// Declares a suite for TEST_P whose tests are named Suite.test/cpu and Suite.test/cuda.
#define SWATHE_BACKEND_SUITE(Suite)                                                                \
  using Suite = ::swathe::test::BackendTest;                                                       \
  INSTANTIATE_TEST_SUITE_P(                                                                        \
      , Suite, testing::Values(::swathe::kernels::Backend::cpu, ::swathe::kernels::Backend::cuda), \
      ::swathe::test::backend_name)
