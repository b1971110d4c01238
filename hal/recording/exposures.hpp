#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "hal/formats/cube_file.hpp"
#include "hal/line/line_info.hpp"
#include "hal/storage/file.hpp"

// A recording whose exposure was changed has exposure.hdr: an ENVI file with one float for each
// line, its exposure over that in raw.hdr. A 0, or a line beyond the end, stands for 1.
namespace swathe::hal {

/// Stores the exposures of consecutive lines, and waits for the disk. It makes no file for as long
/// as all have the usual one.
void record_exposures(const std::filesystem::path& folder, std::span<const LineInfo> lines);
/// Brings exposure.hdr up to date, if there is anything for it to describe.
void write_exposure_header(const std::filesystem::path& folder);

class RecordedExposures {
 public:
  /// Of the lines that the cube had when it was opened. Any other cube's are all 1.
  explicit RecordedExposures(const CubeFile& cube);

  /// Throws std::invalid_argument if the file is damaged.
  float at(std::uint64_t line) const;

 private:
  std::shared_ptr<const InputFile> file_;
};

}  // namespace swathe::hal
