#include "sim/survey_camera.hpp"

#include <algorithm>
#include <cmath>

#include "hal/pose/line_of_sight.hpp"
#include "kernels/core/require.hpp"

namespace swathe::sim {
namespace {

constexpr std::size_t kMostFieldMib = 1024;

std::size_t mirrored_index(double position, std::size_t count) {
  const double folded = std::abs(std::remainder(position, 2 * static_cast<double>(count)));
  return std::min(static_cast<std::size_t>(folded), count - 1);
}

/// Where a value lies in a line, in values.
std::size_t value_index(const hal::LineFormat& format, std::size_t sample, std::size_t band) {
  return format.orientation == hal::Orientation::band_rows ? band * format.samples + sample
                                                           : sample * format.bands + band;
}

}  // namespace

SurveyCamera::SurveyCamera(const hal::ReplayOptions& field, const Survey& survey,
                           const ScenarioClock& clock)
    : survey_(survey), clock_(clock) {
  hal::CubeReader cube(field.cube, field.crop);
  header_ = field_ = cube.header();
  const std::size_t line_bytes = field_.format.line_bytes();
  kernels::require(field_.lines <= (kMostFieldMib << 20U) / line_bytes,
                   "a survey holds its cube in memory, and the limit is ", kMostFieldMib,
                   " MiB; fly a part of it with --crop");
  field_bytes_.resize(field_.lines * line_bytes);
  for (std::size_t line = 0; line < field_.lines; ++line)
    cube.read_line(line, std::span(field_bytes_).subspan(line * line_bytes, line_bytes));
  header_.format.samples = survey.swath_samples();
  header_.georeference = {};
  info_ = hal::describe_cube(header_);
  info_.lines.reset();
  info_.paced = true;
}

hal::ReadStatus SurveyCamera::read(std::span<std::byte> bytes, hal::LineInfo& line,
                                   std::chrono::nanoseconds /*timeout*/) {
  hal::Clock& real_time = hal::monotonic_clock();
  if (next_line_ <= 1) start_ = real_time.now();
  const std::chrono::duration<double> since_start(static_cast<double>(next_line_) /
                                                  survey_.options().line_rate_hz());
  const auto due = start_ + std::chrono::round<std::chrono::nanoseconds>(since_start);
  real_time.sleep_until(due);
  const double time_s = seconds_in(clock_.at(due));
  if (time_s >= survey_.duration_s()) return hal::ReadStatus::end;

  const Survey::State state = survey_.at(time_s);
  render(state, bytes);
  line = {.sequence = next_line_++, .time = due, .valid = true};
  const std::scoped_lock lock(mutex_);
  phases_.push_back(state.phase);
  return hal::ReadStatus::line;
}

void SurveyCamera::render(const Survey::State& state, std::span<std::byte> bytes) const {
  const hal::LineOfSight sight({.field_of_view_deg = survey_.field_of_view_deg()}, state.pose);
  const hal::LineFormat& format = header_.format;
  const std::size_t size = hal::sample_bytes(format.type);
  const double pixel_m = survey_.options().pixel_m;
  for (std::size_t sample = 0; sample < format.samples; ++sample) {
    const double share = (static_cast<double>(sample) + 0.5) / static_cast<double>(format.samples);
    const auto [north_m, east_m] = sight.offset_m(share);
    const std::size_t row = mirrored_index(-(state.north_m + north_m) / pixel_m, field_.lines);
    const std::size_t column =
        mirrored_index((state.east_m + east_m) / pixel_m, field_.format.samples);
    const std::byte* const seen = &field_bytes_[row * field_.format.line_bytes()];
    for (std::size_t band = 0; band < format.bands; ++band) {
      std::copy_n(seen + size * value_index(field_.format, column, band), size,
                  &bytes[size * value_index(format, sample, band)]);
    }
  }
}

std::vector<Survey::Phase> SurveyCamera::phases() const {
  const std::scoped_lock lock(mutex_);
  return phases_;
}

}  // namespace swathe::sim
