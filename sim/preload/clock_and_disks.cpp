// Takes the place of the C library's calls for the date and for disks, and spoils their results.

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <string>
#include <string_view>
#include <thread>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "sim/preload/injected_faults.hpp"

namespace {

using swathe::sim::injected_faults;
using Disk = swathe::sim::InjectedFaults::Disk;

/// Calls the function that `kReplacement` hides.
template <auto kReplacement, class... Arguments>
auto call_original(const char* name, Arguments... arguments) {
  static const auto original = reinterpret_cast<decltype(kReplacement)>(dlsym(RTLD_NEXT, name));
  return original(arguments...);
}

bool is_faulty(const Disk& disk) {
  return disk.free_bytes != Disk::kAsItIs || disk.sync_delay_ms > 0 || disk.is_unwritable;
}

bool has_faulty_disk() {
  return is_faulty(injected_faults().storage) || is_faulty(injected_faults().recording);
}

/// `path` has no symbolic links.
const Disk* disk_holding(const std::string& path) {
  for (const Disk* disk : {&injected_faults().storage, &injected_faults().recording}) {
    if ((path + '/').starts_with(std::string(disk->folder.data()) + '/')) return disk;
  }
  return nullptr;
}

/// Nothing for a file on another disk, or while all disks are well.
const Disk* disk_of(int file) {
  if (!has_faulty_disk()) return nullptr;
  std::error_code closed;
  return disk_holding(
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), closed));
}

const Disk* disk_of(const char* path) {
  if (!has_faulty_disk()) return nullptr;
  std::error_code missing;
  return disk_holding(std::filesystem::canonical(path, missing));
}

/// The errno of a write that must fail, and otherwise 0. Without an offset, the file's position
/// counts. A full disk still lets a file be overwritten.
int write_error(int file, std::size_t bytes, off_t offset = -1) {
  const Disk* disk = disk_of(file);
  if (disk == nullptr) return 0;
  if (disk->is_unwritable) return EIO;
  struct stat status{};
  if (disk->free_bytes != 0 || fstat(file, &status) != 0) return 0;
  if (offset < 0) offset = lseek(file, 0, SEEK_CUR);
  return offset + static_cast<off_t>(bytes) > status.st_size ? ENOSPC : 0;
}

int fail_with(int error) {
  errno = error;
  return -1;
}

void delay_sync(int file) {
  if (const Disk* disk = disk_of(file)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(disk->sync_delay_ms.load()));
  }
}

}  // namespace

// The C library's declarations have reserved names for their parameters.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const int result = call_original<clock_gettime>("clock_gettime", clock, time);
  if (result == 0 && clock == CLOCK_REALTIME) time->tv_sec += injected_faults().date_error_s;
  return result;
}

ssize_t write(int file, const void* data, size_t bytes) {
  if (const int error = write_error(file, bytes)) return fail_with(error);
  return call_original<write>("write", file, data, bytes);
}

ssize_t pwrite(int file, const void* data, size_t bytes, off_t offset) {
  if (const int error = write_error(file, bytes, offset)) return fail_with(error);
  return call_original<pwrite>("pwrite", file, data, bytes, offset);
}

ssize_t pwrite64(int file, const void* data, size_t bytes, off64_t offset) {
  return pwrite(file, data, bytes, offset);
}

int posix_fallocate(int file, off_t offset, off_t bytes) {
  if (const int error = write_error(file, bytes, offset)) return error;
  return call_original<posix_fallocate>("posix_fallocate", file, offset, bytes);
}

int fsync(int file) {
  delay_sync(file);
  return call_original<fsync>("fsync", file);
}

int fdatasync(int file) {
  delay_sync(file);
  return call_original<fdatasync>("fdatasync", file);
}

int statvfs(const char* path, struct statvfs* status) noexcept {
  const Disk* disk = disk_of(path);
  const std::int64_t free_bytes = disk != nullptr ? disk->free_bytes.load() : Disk::kAsItIs;
  const int result = call_original<statvfs>("statvfs", path, status);
  if (result == 0 && free_bytes != Disk::kAsItIs) {
    status->f_bavail = status->f_bfree = free_bytes / status->f_frsize;
  }
  return result;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
