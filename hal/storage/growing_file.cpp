#include "hal/storage/growing_file.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>

#include "hal/storage/file.hpp"

namespace swathe::hal {

GrowingFile::GrowingFile(std::filesystem::path path) : path_(std::move(path)) {
  make_folders(path_.parent_path());
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  check(static_cast<bool>(file_));
  // Syncing a new file does not make its name survive a power cut.
  if (size_bytes() == 0) sync_folder(path_.parent_path());
}

std::uint64_t GrowingFile::size_bytes() const {
  struct stat status{};
  check(fstat(file_.get(), &status) == 0);
  return status.st_size;
}

void GrowingFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(file_.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    check(count >= 0);
    done += count;
  }
}

void GrowingFile::release(std::uint64_t offset, std::uint64_t bytes) const {
  check(fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  static_cast<off_t>(offset), static_cast<off_t>(bytes)) == 0);
}

void GrowingFile::flush() const {
  check(fdatasync(file_.get()) == 0);
  posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
}

void GrowingFile::resize(std::uint64_t bytes) const {
  check(ftruncate(file_.get(), static_cast<off_t>(bytes)) == 0);
}

void GrowingFile::sync() const {
  check(fsync(file_.get()) == 0);
}

void GrowingFile::sync_at_size(std::uint64_t bytes) const {
  resize(bytes);
  sync();
}

void GrowingFile::check(bool done) const {
  if (done) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), path_.string() + ": cannot be written");
}

}  // namespace swathe::hal
