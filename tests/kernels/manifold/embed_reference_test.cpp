#include <cstdlib>

#include "kernels/core/require.hpp"
#include "kernels/manifold/embed.hpp"
#include "tests/kernels/manifold/surfaces.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/data.hpp"

namespace swathe::kernels {
namespace {

/// From scikit-learn's embedding of a square corner of Indian Pines.
double disparity(Executor& exec, std::string_view name, std::size_t side,
                 const EmbedOptions& options) {
  const test::Cube cube = test::load_cube("indian_pines/cube.hdr", side, side);
  const test::Cube expected =
      test::load_cube(join_text("indian_pines/expected/", name, "_", side, ".hdr"));
  return test::procrustes_disparity(embed(exec, cube.pixels, options), expected.pixels);
}

SWATHE_BACKEND_SUITE(EmbedReference);

TEST_P(EmbedReference, isomap_matches_at_48) {
  SWATHE_NEED_DATA();
  EXPECT_LE(disparity(exec(), "isomap", 48, {GraphMethod::isomap}), 1e-3);
}

TEST_P(EmbedReference, isomap_matches_at_128) {
  SWATHE_NEED_DATA();
  if (!exec().on_gpu() && std::getenv("SWATHE_SLOW_TESTS") == nullptr) {
    GTEST_SKIP() << "takes a gigabyte and several seconds; set SWATHE_SLOW_TESTS";
  }
  EXPECT_LE(disparity(exec(), "isomap", 128, {GraphMethod::isomap}), 1e-3);
}

TEST_P(EmbedReference, landmark_isomap_is_close_to_exact_isomap_with_any_seed) {
  SWATHE_NEED_DATA();
  for (const std::uint64_t seed : {1, 2, 3}) {
    EXPECT_LE(disparity(exec(), "isomap", 128, {.landmarks = 256, .seed = seed}), 0.005);
  }
}

TEST_P(EmbedReference, lle_matches_at_48_and_128) {
  SWATHE_NEED_DATA();
  EXPECT_LE(disparity(exec(), "lle", 48, {GraphMethod::lle}), 1e-3);
  EXPECT_LE(disparity(exec(), "lle", 128, {GraphMethod::lle}), 1e-3);
}

TEST_P(EmbedReference, laplacian_matches_at_48_and_128) {
  SWATHE_NEED_DATA();
  EXPECT_LE(disparity(exec(), "laplacian", 48, {GraphMethod::laplacian}), 1e-3);
  EXPECT_LE(disparity(exec(), "laplacian", 128, {GraphMethod::laplacian}), 1e-3);
}

}  // namespace
}  // namespace swathe::kernels
