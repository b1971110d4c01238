#include "ground/station/map_folder.hpp"

#include <cerrno>
#include <span>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "firmware/wire/label_codec.hpp"
#include "ground/maps/picture.hpp"
#include "hal/storage/envi_writer.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

constexpr const char* kData = "classes.img";
constexpr const char* kHeader = "classes.hdr";
constexpr const char* kPicture = "classes.png";

/// A file written in place, in any order. What is skipped reads as zeros and takes no space.
class GrowingFile {
 public:
  explicit GrowingFile(fs::path path) : path_(std::move(path)) {
    fs::create_directories(path_.parent_path());
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    check(descriptor_ >= 0);
  }
  ~GrowingFile() { close(descriptor_); }
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t count =
          pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
      check(count >= 0);
      done += count;
    }
  }

  void sync_at_size(std::uint64_t bytes) const {
    check(ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0 && fsync(descriptor_) == 0);
  }

 private:
  void check(bool done) const {
    if (done) return;
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(), path_.string() + ": cannot be written");
  }

  fs::path path_;
  int descriptor_ = -1;
};

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

/// A second name for `source` where the file system allows it, and otherwise a copy.
void mirror(const fs::path& source, const fs::path& target) {
  if (same_file(source, target)) return;
  const fs::path draft = target.parent_path() / ".classes.draft";
  fs::remove(draft);
  std::error_code no_links;
  fs::create_hard_link(source, draft, no_links);
  if (no_links) fs::copy_file(source, draft);
  fs::rename(draft, target);
}

}  // namespace

void MapFolder::draw(const firmware::ClassTile& tile) const {
  const auto labels = firmware::decode_labels(tile.labels, tile.lines, tile.samples);
  GrowingFile(folder_ / kData)
      .write(tile.first_line * tile.samples * sizeof(kernels::Label), std::as_bytes(labels.flat()));
}

void MapFolder::publish(std::size_t lines, std::size_t samples,
                        const firmware::Manifest& manifest) const {
  std::vector<hal::ClassEntry> legend;
  for (const auto& [name, rgb] : manifest.legend) legend.push_back({name, rgb});
  const hal::CubeHeader header = hal::classification_header(
      lines, samples, std::move(legend), {manifest.map_info, manifest.coordinate_system});

  GrowingFile(folder_ / kData).sync_at_size(lines * header.format.line_bytes());
  hal::write_file(folder_ / kHeader, hal::format_envi_header(header));
  draw_labels(folder_ / kHeader, folder_ / kPicture);
}

void MapFolder::show_in(const fs::path& folder) const {
  // The header must never describe another flight's labels.
  if (!same_file(folder_ / kData, folder / kData)) fs::remove(folder / kHeader);
  for (const char* name : {kData, kPicture, kHeader}) mirror(folder_ / name, folder / name);
}

}  // namespace swathe::ground
