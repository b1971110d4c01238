#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "hal/clock/clock.hpp"
#include "hal/formats/cube_reader.hpp"
#include "hal/recording/track.hpp"
#include "hal/sensor/line_sensor.hpp"

namespace swathe::hal {

class RecordedExposures;

struct ReplayOptions {
  std::filesystem::path cube = {};
  double line_rate_hz = 0;  ///< 0: a line whenever one is asked for.
  std::optional<Crop> crop = {};

  bool operator==(const ReplayOptions&) const = default;
};

/// What a sensor that gives this cube's lines says of itself, but for its source and pace.
SensorInfo describe_cube(const CubeHeader& header);

/// Plays a recorded cube as if it were a camera.
class ReplaySensor final : public LineSensor {
 public:
  /// Throws std::invalid_argument, naming the file and the cause, unless every line can be had.
  explicit ReplaySensor(const ReplayOptions& options, Clock& clock = monotonic_clock());

  const SensorInfo& info() const override { return info_; }
  const CubeFile& file() const { return reader_.file(); }

  /// A flight's recording of this model comes as that flight mapped it: with each line's tier, and
  /// without the lines that its tile lacked.
  void play_as_flown(std::uint32_t model_id) { as_flown_with_ = model_id; }

  /// The pace starts anew at the next read.
  void seek(std::uint64_t line) override;

  /// Only an unpaced replay does, since only it can outrun one core's copying.
  void read_ahead(std::span<std::byte> room) override;

  /// A paced line is stamped with the time it was due, even if it is read late.
  ReadStatus read(std::span<std::byte> bytes, LineInfo& line,
                  std::chrono::nanoseconds timeout) override;

 private:
  std::chrono::nanoseconds due_time(std::chrono::nanoseconds now);

  void follow_track(LineInfo& line) const;

  ReplayOptions options_;
  CubeReader reader_;
  std::optional<TrackReader> track_;
  std::shared_ptr<const RecordedExposures> exposures_;
  std::optional<std::uint32_t> as_flown_with_;
  SensorInfo info_;
  Clock& clock_;
  std::size_t first_dark_line_;
  std::uint64_t next_line_ = 0;
  std::span<std::byte> ahead_;  ///< Holds the lines from the next on.
  std::uint64_t start_line_ = 0;
  std::optional<std::chrono::nanoseconds> start_time_;
};

}  // namespace swathe::hal
