#include "firmware/processing/background_file.hpp"

#include <stdexcept>
#include <system_error>

#include "firmware/supervision/log.hpp"
#include "firmware/wire/packet.hpp"
#include "hal/storage/file.hpp"
#include "kernels/core/require.hpp"

// The file is a heading with the format's version, the moments, and the checksum of both.
namespace swathe::firmware {
namespace {

using kernels::join_text;

constexpr std::size_t kMostFileBytes = std::size_t{1} << 28U;

std::string checksum_bytes(std::string_view contents) {
  const std::uint32_t sum = checksum(contents);
  return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

}  // namespace

BackgroundFile::BackgroundFile(const std::filesystem::path& storage_dir,
                               const std::string& identity)
    : path_(storage_dir / "background.bin"),
      heading_(join_text("swathe background 1 ", checksum(identity), "\n")) {}

std::vector<double> BackgroundFile::load() const {
  std::error_code unreadable;
  if (!std::filesystem::exists(path_, unreadable)) return {};
  try {
    const std::string file = hal::InputFile(path_).contents(kMostFileBytes);
    std::string_view contents =
        std::string_view(file).substr(0, file.size() - sizeof(std::uint32_t));
    if (!file.ends_with(checksum_bytes(contents))) hal::refuse_file(path_, "is damaged");
    if (!contents.starts_with(heading_)) return {};
    contents.remove_prefix(heading_.size());
    std::vector<double> moments(contents.size() / sizeof(double));
    contents.copy(reinterpret_cast<char*>(moments.data()), moments.size() * sizeof(double));
    return moments;
  } catch (const std::exception& fault) {
    log_warning(join_text("alerts begin with an empty background: ", fault.what()));
    return {};
  }
}

void BackgroundFile::save(std::span<const double> moments) const {
  std::string file = heading_;
  file.append(reinterpret_cast<const char*>(moments.data()), moments.size_bytes());
  file += checksum_bytes(file);
  try {
    hal::write_file(path_, file);
  } catch (const std::exception& fault) {
    log_warning(join_text("the alerts' background was not saved: ", fault.what()));
  }
}

void BackgroundFile::remove() const {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace swathe::firmware
