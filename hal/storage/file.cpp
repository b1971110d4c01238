#include "hal/storage/file.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hal/storage/descriptor.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kGatherBytes = 1U << 16U;
constexpr mode_t kReadAndWrite = 0666;

std::string last_error() {
  return std::generic_category().message(errno);
}

[[noreturn]] void fail_to_write(const fs::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), path.string() + ": writing failed");
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

fs::path draft_name() {
  static std::atomic<unsigned> count;
  return ".swathe-" + std::to_string(getpid()) + "-" + std::to_string(count++) + ".part";
}

}  // namespace

void refuse_file(const fs::path& path, const std::string& cause) {
  throw std::invalid_argument(printable(path.string()) + ": " + cause);
}

void sync_file(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fsync(file.get()) != 0) fail_to_write(path);
}

// Some file systems cannot sync a folder, and nothing more can be done on those.
void sync_folder(const fs::path& folder) {
  const Descriptor opened(
      open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (opened) fsync(opened.get());
}

void make_folders(const fs::path& folder, std::error_code& error) {
  error.clear();
  if (folder.empty()) return;
  fs::path existing = folder;
  while (existing.has_relative_path() && !fs::exists(existing, error))
    existing = existing.parent_path();
  if (!fs::create_directories(folder, error)) return;
  for (fs::path made = folder; made != existing; made = made.parent_path())
    sync_folder(made.parent_path());
}

void make_folders(const fs::path& folder) {
  std::error_code error;
  make_folders(folder, error);
  if (error) throw fs::filesystem_error("cannot create directories", folder, error);
}

// O_NONBLOCK, because opening a pipe would otherwise wait for its writer.
InputFile::InputFile(fs::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) refuse_file(path_, "cannot be opened: " + last_error());
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    refuse_file(path_, S_ISDIR(status.st_mode) ? "is a folder, not a file" : "is not a plain file");
  }
  size_bytes_ = status.st_size;
}

InputFile::~InputFile() {
  close(descriptor_);
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse_file(path_, "cannot be read: " + last_error());
    if (count == 0) refuse_file(path_, "is truncated: it has no byte " + std::to_string(offset));
    offset += count;
    bytes = bytes.subspan(count);
  }
}

std::string InputFile::beginning(std::size_t most_bytes) const {
  std::string bytes(std::min<std::uint64_t>(most_bytes, size_bytes_), '\0');
  read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string InputFile::contents(std::size_t limit_bytes) const {
  if (size_bytes_ > limit_bytes) {
    refuse_file(path_, "has " + std::to_string(size_bytes_) + " bytes; the limit is " +
                           std::to_string(limit_bytes));
  }
  return beginning(limit_bytes);
}

OutputFile::OutputFile(fs::path path)
    : path_(std::move(path)), draft_(folder_of(path_) / draft_name()) {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (!path_.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
    refuse_file(path_, "cannot be written: it is not the name of a plain file");
  }
  if (status.type() != fs::file_type::none) make_folders(folder_of(path_), error);
  if (error) refuse_file(path_, "cannot be written: " + error.message());

  // A file with no name leaves nothing behind if the process is killed. Naming it needs /proc.
  if (access("/proc/self/fd", F_OK) == 0) {
    descriptor_ = open(folder_of(path_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kReadAndWrite);
  }
  if (descriptor_ >= 0) return;
  unlink(draft_.c_str());
  descriptor_ = open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kReadAndWrite);
  if (descriptor_ < 0) refuse_file(path_, "cannot be written: " + last_error());
  draft_exists_ = true;
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (draft_exists_) unlink(draft_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (pending_.size() + bytes.size() <= kGatherBytes) {
    pending_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return;
  }
  write_through(std::as_bytes(std::span(pending_)));
  pending_.clear();
  write_through(bytes);
}

void OutputFile::write_through(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to_write(path_);
    bytes = bytes.subspan(count);
  }
}

void OutputFile::sync() {
  write_through(std::as_bytes(std::span(pending_)));
  pending_.clear();
  if (fsync(descriptor_) != 0) fail_to_write(path_);
}

void OutputFile::commit() {
  sync();
  if (!draft_exists_) {
    const std::string self = "/proc/self/fd/" + std::to_string(descriptor_);
    unlink(draft_.c_str());
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail_to_write(path_);
    }
    draft_exists_ = true;
  }
  if (rename(draft_.c_str(), path_.c_str()) != 0) fail_to_write(path_);
  draft_exists_ = false;
  sync_folder(folder_of(path_));
}

void write_file(const fs::path& path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

}  // namespace swathe::hal
