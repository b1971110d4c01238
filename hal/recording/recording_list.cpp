#include "hal/recording/recording_list.hpp"

#include <algorithm>
#include <array>

#include <sys/stat.h>

#include "hal/storage/file.hpp"

namespace swathe::hal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProtectionFile = "protected";
constexpr std::array kRecordingFiles{"raw.hdr",      "raw.img",      "raw.img.aux.xml",
                                     "track.hdr",    "track.img",    "exposure.hdr",
                                     "exposure.img", kProtectionFile};

}  // namespace

std::vector<fs::path> list_recordings(const fs::path& dir) {
  std::vector<std::pair<fs::file_time_type, fs::path>> dated;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(dir, unreadable)) {
    const fs::path& flight = entry.path();
    if (!fs::exists(flight / "track.img", unreadable)) continue;
    const fs::file_time_type written = fs::last_write_time(flight / "raw.img", unreadable);
    if (!unreadable) dated.emplace_back(written, flight);
  }
  std::ranges::sort(dated);
  std::vector<fs::path> flights;
  flights.reserve(dated.size());
  for (auto& [written, flight] : dated) flights.push_back(std::move(flight));
  return flights;
}

std::uint64_t recording_bytes(const fs::path& recording) {
  std::uint64_t total = 0;
  for (const char* name : kRecordingFiles) {
    struct stat status{};
    if (stat((recording / name).c_str(), &status) == 0) total += status.st_blocks * S_BLKSIZE;
  }
  return total;
}

bool is_protected(const fs::path& recording) {
  return fs::exists(recording / kProtectionFile);
}

void set_protected(const fs::path& recording, bool wanted) {
  if (wanted) return write_file(recording / kProtectionFile, "");
  fs::remove(recording / kProtectionFile);
  sync_folder(recording);
}

void remove_recording(const fs::path& recording) {
  fs::remove_all(recording / kCaptureFolder);
  for (const char* name : kRecordingFiles) fs::remove(recording / name);
  std::error_code not_empty;
  fs::remove(recording, not_empty);
}

}  // namespace swathe::hal
