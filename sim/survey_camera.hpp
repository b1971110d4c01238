#pragma once

#include <mutex>
#include <vector>

#include "hal/clock/clock.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "sim/survey.hpp"
#include "sim/timing.hpp"

namespace swathe::sim {

/// What a camera sees during a survey of a cube that lies on flat ground. Beyond its edges the cube
/// is mirrored, so that there is ground everywhere.
class SurveyCamera final : public hal::LineSensor {
 public:
  /// Reads the whole cube into memory. The survey and its clock must outlive it.
  SurveyCamera(const hal::ReplayOptions& field, const Survey& survey, const ScenarioClock& clock);

  /// Of its lines, which are a strip wide and have no place.
  const hal::CubeHeader& header() const { return header_; }
  const hal::SensorInfo& info() const override { return info_; }

  /// The first line comes at once, and the pace begins with the second. It ends with the survey.
  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds timeout) override;

  /// In which each line so far was taken. Any thread may ask.
  std::vector<Survey::Phase> phases() const;

 private:
  void render(const Survey::State& state, std::span<std::byte> bytes) const;

  const Survey& survey_;
  const ScenarioClock& clock_;
  hal::CubeHeader field_;
  std::vector<std::byte> field_bytes_;
  hal::CubeHeader header_;
  hal::SensorInfo info_;
  std::uint64_t next_line_ = 0;
  std::chrono::nanoseconds start_{};

  mutable std::mutex mutex_;
  std::vector<Survey::Phase> phases_;
};

}  // namespace swathe::sim
