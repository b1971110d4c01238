#include "kernels/spectral/prepare.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "tests/support/backends.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

struct Prepared {
  Matrix<float> components;
  std::vector<std::uint8_t> mask;
};

Projection random_projection(std::size_t bands, std::size_t components) {
  const auto mean = test::random_samples(1, bands, 1, 100);
  return {{mean.flat().begin(), mean.flat().end()}, test::random_samples(bands, components, 2)};
}

/// The pixels as a sensor of the given layout would store them.
template <class Stored>
std::vector<Stored> stored_as(const Matrix<float>& pixels, const RawLines& layout) {
  std::vector<Stored> values(pixels.flat().size());
  for (std::size_t p = 0; p < pixels.rows(); ++p) {
    for (std::size_t b = 0; b < layout.bands; ++b) {
      const std::size_t in_band_rows =
          (p / layout.samples * layout.bands + b) * layout.samples + p % layout.samples;
      values[layout.band_rows ? in_band_rows : p * layout.bands + b] =
          static_cast<Stored>(pixels(p, b));
    }
  }
  return values;
}

template <class Stored>
Prepared prepared(Executor& exec, const Matrix<float>& pixels, RawLines raw,
                  const Projection& projection) {
  const std::vector<Stored> values = stored_as<Stored>(pixels, raw);
  raw.bytes = reinterpret_cast<const std::byte*>(values.data());
  Matrix<float> spectra(pixels.rows(), raw.bands);
  std::vector<std::uint8_t> unpacked_mask(pixels.rows());
  Executor host({.backend = Backend::cpu});
  prepare_spectra(host, raw, {}, spectra.view(), unpacked_mask);

  const auto bytes = exec.share(std::as_bytes(std::span(values)));
  const auto valid =
      exec.share(std::span(raw.valid_lines, raw.valid_lines == nullptr ? 0 : raw.lines));
  raw.bytes = bytes.data();
  if (raw.valid_lines != nullptr) raw.valid_lines = valid.data();
  const auto mean = exec.share(std::span(projection.mean));
  const auto weights = exec.share(projection.weights.view());
  const auto components = exec.allocate<float>(pixels.rows(), projection.weights.cols());
  const auto mask = exec.allocate<std::uint8_t>(pixels.rows());
  exec.scratch().seal(prepare_scratch_bytes(exec, {}, raw.bands));
  prepare(exec, raw, {}, {mean.flat(), weights.view()}, components.view(), mask.flat());
  Prepared result{exec.download(components.view()), exec.download(mask.flat())};
  EXPECT_EQ(result.mask, unpacked_mask);
  return result;
}

Matrix<float> naive_projection(const Matrix<float>& pixels, const Projection& projection) {
  Matrix<float> out(pixels.rows(), projection.weights.cols());
  for (std::size_t p = 0; p < out.rows(); ++p) {
    for (std::size_t c = 0; c < out.cols(); ++c) {
      for (std::size_t b = 0; b < pixels.cols(); ++b) {
        out(p, c) =
            std::fma(pixels(p, b) - projection.mean[b], projection.weights(b, c), out(p, c));
      }
    }
  }
  return out;
}

template <class Stored>
void expect_exact(Executor& exec, RawType type) {
  struct Shape {
    std::size_t lines, samples, bands, components;
  };
  for (const Shape shape : {Shape{1, 1, 1, 1}, Shape{3, 201, 37, 20}, Shape{2, 5, 2000, 27}}) {
    const auto pixels = test::whole_samples(shape.lines * shape.samples, shape.bands, 3, 255);
    const Projection projection = random_projection(shape.bands, shape.components);
    const Matrix<float> expected = naive_projection(pixels, projection);
    for (const bool band_rows : {false, true}) {
      const RawLines raw{nullptr, type, shape.lines, shape.samples, shape.bands, band_rows};
      EXPECT_TRUE(prepared<Stored>(exec, pixels, raw, projection).components == expected);
    }
  }
}

SWATHE_BACKEND_SUITE(Prepare);

TEST_P(Prepare, equals_the_naive_sum_to_the_bit_for_every_type_and_orientation) {
  expect_exact<std::uint8_t>(exec(), RawType::uint8);
  expect_exact<std::int16_t>(exec(), RawType::int16);
  expect_exact<std::uint16_t>(exec(), RawType::uint16);
  expect_exact<std::int32_t>(exec(), RawType::int32);
  expect_exact<std::uint32_t>(exec(), RawType::uint32);
  expect_exact<std::int64_t>(exec(), RawType::int64);
  expect_exact<std::uint64_t>(exec(), RawType::uint64);
  expect_exact<float>(exec(), RawType::float32);
  expect_exact<double>(exec(), RawType::float64);
}

TEST_P(Prepare, masks_lost_lines_and_missing_or_unusable_values) {
  Matrix<float> pixels(10, 3, 5);
  pixels(0, 1) = std::nanf("");
  pixels(1, 2) = std::numeric_limits<float>::infinity();
  pixels(2, 0) = -3e38F;
  pixels(3, 0) = -9999;
  const std::vector<std::uint8_t> valid_lines = {1, 0};
  const RawLines raw{nullptr, RawType::float32, 2, 5, 3, true, valid_lines.data(), -9999.0F};
  const Prepared out = prepared<float>(exec(), pixels, raw, random_projection(3, 1));
  EXPECT_EQ(out.mask, (std::vector<std::uint8_t>{0, 0, 0, 0, 1, 0, 0, 0, 0, 0}));
  for (std::size_t p = 0; p < 10; ++p) EXPECT_EQ(out.components(p, 0) != 0, p == 4);
}

TEST_P(Prepare, a_no_data_value_of_zero_must_fill_every_band) {
  Matrix<float> pixels(2, 3, 0);
  pixels(1, 2) = 1;
  const RawLines raw{nullptr, RawType::uint16, 1, 2, 3, true, nullptr, 0.0F};
  EXPECT_EQ(prepared<std::uint16_t>(exec(), pixels, raw, random_projection(3, 2)).mask,
            (std::vector<std::uint8_t>{0, 1}));
}

TEST_P(Prepare, the_job_projects_more_pixels_than_one_step_holds) {
  const auto pixels = test::random_samples(70001, 2, 4);
  const Projection projection = random_projection(2, 2);
  EXPECT_TRUE(project(exec(), projection, pixels) == naive_projection(pixels, projection));
}

}  // namespace
}  // namespace swathe::kernels
