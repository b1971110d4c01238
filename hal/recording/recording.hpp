#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "hal/formats/cube_header.hpp"
#include "hal/recording/track.hpp"
#include "hal/storage/growing_file.hpp"

// A flight's raw lines, in FOLDER/FLIGHT/raw.hdr and its track.hdr. Line n of the flight is line n
// of both, and a line that is missing takes no space.
namespace swathe::hal {

struct RecordingOptions {
  std::filesystem::path dir = {};  ///< Empty for no recording.
  std::size_t limit_mib = 32768;   ///< For all the flights in the folder.
  std::size_t buffer_mib = 64;     ///< For lines that wait for the disk.
  bool overwrite = false;          ///< At the limit, drop the oldest lines instead of stopping.
};

std::filesystem::path recording_header(const std::filesystem::path& dir, const std::string& flight);

/// How far a flight's recording reaches. 0 if there is none.
std::uint64_t recorded_lines(const std::filesystem::path& dir, const std::string& flight,
                             const LineFormat& format);

/// How many of a sensor's lines a new recording can hold, given what its disk has free.
std::uint64_t recording_capacity_lines(const RecordingOptions& options, const LineFormat& format,
                                       std::uint64_t free_bytes);

/// Writes one flight's recording, and carries on one that is there.
class RecordingWriter {
 public:
  RecordingWriter(RecordingOptions options, const std::string& flight, const SensorInfo& sensor,
                  std::size_t tile_lines);

  /// Stores consecutive lines, as the sensor gave them, and waits for the disk. Throws
  /// std::runtime_error if there is no room or the disk fails; what was written stays readable.
  void write(std::uint64_t first_line, std::span<const TrackPoint> points,
             std::span<const std::byte> bytes);

  /// Call it before the lines are stored, so that none is ever there without its exposure.
  void note_exposures(std::span<const LineInfo> lines);

  /// Adds how consecutive lines were mapped, after they were stored.
  void note(std::uint64_t first_line, std::span<const Processing> lines);

  /// Brings the headers up to date. Swathe reads every whole line without this, but other programs
  /// only as many as the header had.
  void write_headers();

 private:
  void make_room(std::uint64_t bytes);
  bool remove_oldest_flight();
  bool release_oldest_tile();
  std::span<const std::byte> as_stored(std::span<const std::byte> line);

  RecordingOptions options_;
  std::filesystem::path folder_;
  LineFormat sensor_format_;
  CubeHeader header_;
  Geometry geometry_;
  std::size_t tile_lines_;
  GrowingFile data_;
  GrowingFile track_;
  std::uint64_t other_flights_bytes_ = 0;
  std::uint64_t first_kept_line_ = 0;
  std::vector<std::uint16_t> unpacked_;
};

/// Some lines and samples of a recording, with all their bands.
struct RecordedWindow {
  CubeHeader header;               ///< Of the window.
  std::vector<TrackPoint> points;  ///< One for each line.
  std::vector<std::byte> bytes;    ///< Zeros for a line that is not there.
};

/// Reads a recording, even while it is written. Throws std::invalid_argument if the window leaves
/// it, or would take more than `most_bytes`.
RecordedWindow read_recorded_window(const std::filesystem::path& header, const Crop& window,
                                    std::size_t most_bytes);

/// Gives a window's header the exposure of its lines. Throws std::invalid_argument if they differ.
void state_window_exposure(const std::filesystem::path& recording, const Crop& window,
                           CubeHeader& header);

}  // namespace swathe::hal
