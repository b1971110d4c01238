// Preloaded into a program, this records what a power cut would leave of a folder: each file as it
// was when it was last synced, and each folder's names likewise. tests/interop/power_cut.py then
// puts the folder into that state. Whatever was there at the start counts as synced.
//
// POWER_CUT_DISK      the folder, as an absolute path without links
// POWER_CUT_RECORD    an empty folder, which gets a file for each inode: the bytes of a file, or
// the
//                     lines "KIND INODE NAME" of a folder
// POWER_CUT_AT_SYNC   the program is killed in this sync, counted from 1, before it takes effect
// POWER_CUT_NO_SYNCS  if set, syncs record nothing, as on a disk that only pretends

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace {

namespace fs = std::filesystem;

/// Long enough for an acknowledgement that was given too early to leave the process.
constexpr std::chrono::milliseconds kFatalSync{5};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

class Disk {
 public:
  Disk() {
    unsetenv("LD_PRELOAD");  // The program's children must not record over it.
    record_tree(root_);
  }

  void sync(int descriptor, bool whole_disk) {
    const fs::path file = "/proc/self/fd/" + std::to_string(descriptor);
    std::error_code closed;
    const std::string name = fs::read_symlink(file, closed);
    if (!whole_disk && !(name + "/").starts_with(root_ + "/")) return;
    const std::lock_guard lock(mutex_);
    if (--syncs_left_ == 0) {
      std::this_thread::sleep_for(kFatalSync);
      kill(getpid(), SIGKILL);
    }
    if (ignores_syncs_) return;
    whole_disk ? record_tree(root_) : record(file);
  }

 private:
  struct Inode {
    ino_t number = 0;
    bool is_folder = false;
    int descriptor = -1;
  };

  /// It stays open, so that its number is not used again and SQLite's locks are not released.
  const Inode* open_inode(const fs::path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
      return nullptr;
    if (!inodes_.contains(status.st_ino)) {
      const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
      if (descriptor < 0 || fstat(descriptor, &status) != 0) return nullptr;
      inodes_[status.st_ino] = {status.st_ino, S_ISDIR(status.st_mode), descriptor};
    }
    return &inodes_[status.st_ino];
  }

  /// The folder comes last, so that its record shows that all in it is recorded.
  void record_tree(const fs::path& path) {
    std::error_code no_folder;
    for (const fs::path& child : fs::directory_iterator(path, no_folder)) record_tree(child);
    record(path);
  }

  void record(const fs::path& path) {
    const Inode* inode = open_inode(path);
    if (inode == nullptr) return;
    const fs::path draft = record_ / "draft";
    inode->is_folder ? list_names(path, draft) : copy_bytes(inode->descriptor, draft);
    fs::rename(draft, record_ / std::to_string(inode->number));
  }

  void list_names(const fs::path& folder, const fs::path& draft) {
    std::ofstream names(draft);
    std::error_code gone;
    for (const fs::path& child : fs::directory_iterator(folder, gone)) {
      if (const Inode* inode = open_inode(child)) {
        names << (inode->is_folder ? "folder " : "file ") << inode->number << ' '
              << child.filename().string() << '\n';
      }
    }
  }

  /// Blocks of zeros are skipped, since most of a database's log is only reserved.
  static void copy_bytes(int source, const fs::path& draft) {
    static const std::array<char, 1 << 14> zeros{};
    std::array<char, zeros.size()> block{};
    std::ofstream copy(draft, std::ios::binary);
    off_t offset = 0;
    for (ssize_t count = 0; (count = pread(source, block.data(), block.size(), offset)) > 0;
         offset += count) {
      if (!std::equal(block.data(), block.data() + count, zeros.data()))
        copy.seekp(offset).write(block.data(), count);
    }
    copy.close();
    fs::resize_file(draft, static_cast<std::uintmax_t>(offset));
  }

  std::string root_ = variable("POWER_CUT_DISK");
  fs::path record_ = variable("POWER_CUT_RECORD");
  long syncs_left_ = std::strtol(variable("POWER_CUT_AT_SYNC").c_str(), nullptr, 10);
  bool ignores_syncs_ = !variable("POWER_CUT_NO_SYNCS").empty();
  std::mutex mutex_;
  std::map<ino_t, Inode> inodes_;
};

/// Never destroyed, since the program may sync while it exits.
Disk& disk = *new Disk;

}  // namespace

// The C library's own parameter names are reserved.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
// None of these waits for the real disk, which loses nothing here.
extern "C" int fsync(int descriptor) {
  disk.sync(descriptor, false);
  return 0;
}

extern "C" int fdatasync(int descriptor) {
  return fsync(descriptor);
}

extern "C" int syncfs(int descriptor) noexcept {
  disk.sync(descriptor, true);
  return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
