#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace swathe::firmware {

/// The disk that holds a folder, or would hold it.
struct DiskTiming {
  std::filesystem::path folder;
  std::uint64_t device = 0;
  std::uint64_t free_bytes = 0;
  bool is_memory = false;
  double bytes_per_s = 0;  ///< Of long writes, until the disk has them. 0 if it was not timed.
  double sync_s = 0;       ///< The median for one block.
  std::string fault = {};  ///< Why it cannot be written, if it cannot.
  bool hangs = false;
};

/// Writes to a file that has no name, for about half a second, and gives up after five.
DiskTiming time_disk(const std::filesystem::path& folder);

}  // namespace swathe::firmware
