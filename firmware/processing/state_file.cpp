#include "firmware/processing/state_file.hpp"

#include <system_error>
#include <utility>

#include "firmware/supervision/log.hpp"
#include "firmware/wire/packet.hpp"
#include "hal/storage/file.hpp"
#include "kernels/core/require.hpp"

// The file is a heading with the format's version, the values, and the checksum of both.
namespace swathe::firmware {
namespace {

using kernels::join_text;

constexpr std::size_t kMostFileBytes = std::size_t{1} << 28U;

std::string checksum_bytes(std::string_view contents) {
  const std::uint32_t sum = checksum(contents);
  return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

}  // namespace

StateFile::StateFile(const std::filesystem::path& storage_dir, std::string name,
                     const std::string& identity)
    : name_(std::move(name)),
      path_(storage_dir / (name_ + ".bin")),
      heading_(join_text("swathe ", name_, " 1 ", checksum(identity), "\n")) {}

std::string StateFile::load() const {
  std::error_code unreadable;
  if (!std::filesystem::exists(path_, unreadable)) return {};
  try {
    const std::string file = hal::InputFile(path_).contents(kMostFileBytes);
    const std::string_view contents =
        std::string_view(file).substr(0, file.size() - sizeof(std::uint32_t));
    if (!file.ends_with(checksum_bytes(contents))) hal::refuse_file(path_, "is damaged");
    if (!contents.starts_with(heading_)) return {};
    return std::string(contents.substr(heading_.size()));
  } catch (const std::exception& fault) {
    log_warning(join_text("the stages begin with an empty ", name_, ": ", fault.what()));
    return {};
  }
}

void StateFile::save(std::string_view bytes) const {
  std::string file = heading_;
  file += bytes;
  file += checksum_bytes(file);
  try {
    hal::write_file(path_, file);
  } catch (const std::exception& fault) {
    log_warning(join_text("the ", name_, " was not saved: ", fault.what()));
  }
}

void StateFile::remove() const {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace swathe::firmware
