#include "kernels/core/executor.hpp"

#include <stdexcept>

#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

struct TwoArrays {
  MatrixView<float> first;
  MatrixView<double> second;
  TwoArrays(BumpAllocator& allocator, std::size_t count)
      : first(allocator.take<float>(count)), second(allocator.take<double>(count)) {}
};

SWATHE_BACKEND_SUITE(ExecutorTest);

TEST_P(ExecutorTest, values_survive_the_round_trip) {
  const Matrix<float> values = test::random_samples(7, 3, 1);
  const auto shared = exec().share(values.view());
  EXPECT_EQ(exec().download(shared.view()), values);
}

TEST_P(ExecutorTest, nested_loans_do_not_overlap) {
  const Matrix<float> values = test::random_samples(100, 1, 2);
  const Borrowed<TwoArrays> outer(exec().scratch(), 100U);
  exec().copy(values.flat(), outer->first.data);
  const Borrowed<TwoArrays> inner(exec().scratch(), 1000U);
  exec().zero(inner->first.flat());
  EXPECT_EQ(exec().download(outer->first), values);
}

TEST_P(ExecutorTest, a_sealed_arena_never_grows) {
  exec().scratch().seal(workspace_bytes<TwoArrays>(100U));
  EXPECT_NO_THROW(Borrowed<TwoArrays>(exec().scratch(), 100U));
  EXPECT_THROW(Borrowed<TwoArrays>(exec().scratch(), 1000U), std::logic_error);
}

TEST_P(ExecutorTest, a_job_beyond_memory_is_refused_with_its_size) {
  EXPECT_TRUE(test::refuses([&] { exec().require_memory(0x1p50, "the job", "use less"); },
                            {"the job", "1125899906842624 bytes", "use less"}));
}

TEST(Executor, cuda_without_a_gpu_is_an_error_and_auto_is_the_cpu) {
  if (why_no_cuda().empty()) GTEST_SKIP() << "this machine has a GPU";
  EXPECT_TRUE(test::refuses([] { const Executor exec({.backend = Backend::cuda}); }, {"cuda"}));
  EXPECT_EQ(Executor().backend(), Backend::cpu);
}

}  // namespace
}  // namespace swathe::kernels
