#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/core/dispatch.hpp"
#include "kernels/spectral/prepare.hpp"

namespace swathe::kernels {

/// Typed access to raw lines, and the rule for which pixels have data.
template <class Stored>
class RawReader {
 public:
  explicit RawReader(const RawLines& raw)
      : lines(raw.lines),
        samples(raw.samples),
        bands(raw.bands),
        sample_step(raw.band_rows ? 1 : raw.bands),
        band_step(raw.band_rows ? raw.samples : 1),
        values_(reinterpret_cast<const Stored*>(raw.bytes)),
        valid_lines_(raw.valid_lines),
        no_data_(raw.no_data.value_or(std::numeric_limits<float>::quiet_NaN())),
        fatal_faults_(raw.no_data == 0.0F ? raw.bands : 1) {}

  SWATHE_HOST_DEVICE const Stored* pixel(std::size_t line, std::size_t sample) const {
    return values_ + line * samples * bands + sample * sample_step;
  }

  /// What a value adds to its pixel's count of faults.
  SWATHE_HOST_DEVICE std::uint32_t faults(float value) const {
    const std::uint32_t missing = value == no_data_ ? 1 : 0;
    if constexpr (std::is_integral_v<Stored> && sizeof(Stored) <= 4) {
      return missing;
    } else {
      return std::fabs(value) <= kLargestValue ? missing : fatal_faults_;
    }
  }

  SWATHE_HOST_DEVICE bool has_data(std::size_t line, std::uint32_t faults) const {
    return faults < fatal_faults_ && (valid_lines_ == nullptr || valid_lines_[line] != 0);
  }

  std::size_t lines;
  std::size_t samples;
  std::size_t bands;
  std::size_t sample_step;
  std::size_t band_step;

 private:
  const Stored* values_;
  const std::uint8_t* valid_lines_;
  float no_data_;  // NaN, which equals nothing, where there is none.
  std::uint32_t fatal_faults_;
};

/// Calls `call` with the reader for the lines' type.
template <class Call>
void with_reader(const RawLines& raw, const Call& call) {
  switch (raw.type) {
    case RawType::uint8:
      return call(RawReader<std::uint8_t>(raw));
    case RawType::int16:
      return call(RawReader<std::int16_t>(raw));
    case RawType::uint16:
      return call(RawReader<std::uint16_t>(raw));
    case RawType::int32:
      return call(RawReader<std::int32_t>(raw));
    case RawType::uint32:
      return call(RawReader<std::uint32_t>(raw));
    case RawType::int64:
      return call(RawReader<std::int64_t>(raw));
    case RawType::uint64:
      return call(RawReader<std::uint64_t>(raw));
    case RawType::float32:
      return call(RawReader<float>(raw));
    case RawType::float64:
      return call(RawReader<double>(raw));
  }
}

/// Keeps a component usable however much the projection magnified it.
SWATHE_HOST_DEVICE inline float limited(float component) {
  if (component > kLargestValue) return kLargestValue;
  return component >= -kLargestValue ? component : -kLargestValue;
}

struct PrepareOutput {
  MatrixView<float> components;
  std::uint8_t* mask;
};

std::size_t prepare_scratch_bytes(OnCpu, const Executor& exec, std::size_t bands);
std::size_t prepare_scratch_bytes(OnCuda, const Executor& exec, std::size_t bands);
void prepare(OnCpu, Executor& exec, const RawLines& raw, ProjectionView projection,
             PrepareOutput out);
void prepare(OnCuda, Executor& exec, const RawLines& raw, ProjectionView projection,
             PrepareOutput out);

}  // namespace swathe::kernels
