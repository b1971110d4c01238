#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "firmware/wire/message.hpp"
#include "hal/condition/recent_fault.hpp"
#include "hal/pose/pose_source.hpp"
#include "hal/recording/recording.hpp"
#include "pipeline/runtime/memory_plan.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::firmware {

struct RecordingReport {
  std::filesystem::path header = {};
  std::uint64_t lines_recorded = 0;
  std::uint64_t lines_missed = 0;  ///< Captured, but the disk was slow, full or broken.
};

/// For a tile of a replayed recording, the one of `tiers` that mapped it in flight.
std::optional<std::size_t> recorded_tier(const pipeline::Tile& tile, std::size_t tiers);

/// Records raw lines on a thread of its own. It has every line that the sensor gave, also those
/// that found no room in the ring. Whatever the disk does, the flight goes on.
class Recorder {
 public:
  static pipeline::MemoryItem plan(const hal::RecordingOptions& options,
                                   const hal::LineFormat& format);

  /// `pose` may be null. `clock_zero` is the date at which the lines' clock read 0.
  Recorder(hal::RecordingOptions options, std::string flight, hal::SensorInfo sensor,
           std::size_t tile_lines, const hal::PoseSource* pose, UnixTime clock_zero);
  ~Recorder() { finish(); }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// For a resumed replay, before any line is added: the line to read from, so that the recording
  /// gets those that a crash kept from the disk. If it lacks more than that, they count as missed.
  std::uint64_t resume_before(std::uint64_t line);
  void set_clock_zero(UnixTime date) { clock_zero_ = date; }

  /// Of the part "recording".
  hal::Condition condition() const;

  /// For the capture thread. It waits for room only if the sensor is not paced.
  void add(const hal::LineInfo& line, std::span<const std::byte> bytes);

  /// Logs how a tile was mapped.
  void note(const pipeline::Tile& tile, std::uint32_t model_id, std::size_t tier);

  /// Waits until the disk has all that was added.
  RecordingReport finish();

 private:
  struct Note {
    std::uint64_t first_line = 0;
    std::vector<hal::Processing> lines;
  };

  void run();
  void keep_writing(hal::RecordingWriter& writer);
  void write_up_to(hal::RecordingWriter& writer, std::uint64_t end);
  bool is_full() const { return added_ - written_ == lines_.size(); }
  bool has_a_batch() const { return added_ - written_ >= (lines_.size() + 3) / 4; }

  hal::RecordingOptions options_;
  std::string flight_;
  hal::SensorInfo sensor_;
  std::size_t tile_lines_;
  const hal::PoseSource* pose_;
  std::atomic<UnixTime> clock_zero_;
  std::vector<hal::LineInfo> lines_;  ///< A ring, like `bytes_`.
  std::vector<std::byte> bytes_;

  hal::SharedCondition failure_{"recording"};
  hal::RecentFault missing_{"recording"};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t offered_ = 0;
  std::uint64_t added_ = 0;
  std::uint64_t written_ = 0;
  std::vector<Note> notes_;
  bool closed_ = false;
  std::thread thread_;
};

}  // namespace swathe::firmware
