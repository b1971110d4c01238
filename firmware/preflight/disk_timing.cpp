#include "firmware/preflight/disk_timing.hpp"

#include <algorithm>
#include <cerrno>
#include <future>
#include <random>
#include <span>
#include <system_error>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "hal/storage/descriptor.hpp"

namespace swathe::firmware {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongWriteBytes = std::size_t{4} << 20U;
constexpr std::size_t kMostLongWrites = 8;
constexpr std::size_t kBlockWriteBytes = 4096;
constexpr std::size_t kMostBlockWrites = 7;
constexpr double kTimingS = 0.4;
constexpr std::chrono::seconds kDiskPatience{5};

void require_call(bool succeeded, const fs::path& path) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), path.string());
}

fs::path nearest_existing(fs::path folder) {
  std::error_code unreadable;
  while (!exists(symlink_status(folder, unreadable)) && folder.has_relative_path())
    folder = folder.parent_path();
  return folder;
}

hal::Descriptor open_nameless(const fs::path& folder) {
  hal::Descriptor file(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  if (file) return file;
  // FAT and exFAT have no such files.
  std::string name = folder / ".swathe-check-XXXXXX";
  file = hal::Descriptor(mkostemp(name.data(), O_CLOEXEC));
  require_call(static_cast<bool>(file), folder);
  unlink(name.c_str());
  return file;
}

/// The median seconds that appending `bytes` and waiting for the disk takes.
double time_writes(const hal::Descriptor& file, std::span<const std::byte> bytes, std::size_t most,
                   const fs::path& folder) {
  std::vector<double> times_s;
  for (double total_s = 0; times_s.size() < most && total_s < kTimingS; total_s += times_s.back()) {
    const auto start = std::chrono::steady_clock::now();
    for (std::span<const std::byte> rest = bytes; !rest.empty();) {
      const ssize_t count = write(file.get(), rest.data(), rest.size());
      require_call(count >= 0 || errno == EINTR, folder);
      rest = rest.subspan(std::max<ssize_t>(count, 0));
    }
    require_call(fdatasync(file.get()) == 0, folder);
    times_s.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times_s);
  return times_s[times_s.size() / 2];
}

void measure_disk(DiskTiming& disk) {
  const fs::path folder = nearest_existing(disk.folder);
  struct stat status{};
  struct statfs system{};
  require_call(stat(folder.c_str(), &status) == 0 && statfs(folder.c_str(), &system) == 0, folder);
  disk.device = status.st_dev;
  disk.free_bytes = fs::space(folder).available;
  disk.is_memory = system.f_type == TMPFS_MAGIC;

  const hal::Descriptor file = open_nameless(folder);
  if (disk.free_bytes < 2 * kMostLongWrites * kLongWriteBytes) return;
  // Random, so that a file system that compresses gains nothing.
  std::vector<std::uint64_t> words(kLongWriteBytes / sizeof(std::uint64_t));
  std::ranges::generate(words, std::mt19937_64());
  const std::span<const std::byte> bytes = as_bytes(std::span(words));
  disk.sync_s = time_writes(file, bytes.first(kBlockWriteBytes), kMostBlockWrites, folder);
  disk.bytes_per_s = kLongWriteBytes / time_writes(file, bytes, kMostLongWrites, folder);
}

}  // namespace

DiskTiming time_disk(const fs::path& folder) {
  std::packaged_task<DiskTiming()> task([folder] {
    DiskTiming disk{folder};
    try {
      measure_disk(disk);
    } catch (const std::system_error& fault) {
      disk.fault = fault.what();
    }
    return disk;
  });
  std::future<DiskTiming> timing = task.get_future();
  std::thread thread(std::move(task));
  if (timing.wait_for(kDiskPatience) == std::future_status::ready) {
    thread.join();
    return timing.get();
  }
  // Nothing can call a thread back from a disk that hangs.
  thread.detach();
  return {.folder = folder, .fault = "a short test of writing did not end in 5 s", .hangs = true};
}

}  // namespace swathe::firmware
