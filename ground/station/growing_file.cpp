#include "ground/station/growing_file.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace swathe::ground {

GrowingFile::GrowingFile(std::filesystem::path path) : path_(std::move(path)) {
  std::filesystem::create_directories(path_.parent_path());
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  check(descriptor_ >= 0);
}

GrowingFile::~GrowingFile() {
  close(descriptor_);
}

void GrowingFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    check(count >= 0);
    done += count;
  }
}

void GrowingFile::resize(std::uint64_t bytes) const {
  check(ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0);
}

void GrowingFile::sync() const {
  check(fsync(descriptor_) == 0);
}

void GrowingFile::check(bool done) const {
  if (done) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), path_.string() + ": cannot be written");
}

}  // namespace swathe::ground
