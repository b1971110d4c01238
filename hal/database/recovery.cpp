// Noticing that a database's file is gone or damaged, and putting a whole one in its place.

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include <fcntl.h>
#include <sys/stat.h>

#include "hal/database/connection.hpp"
#include "hal/database/database.hpp"
#include "hal/storage/file.hpp"

namespace swathe::hal {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kLeastPageBytes = 512;
/// A program that is deleting the folder fails if a new file appears in it before it is done.
constexpr std::chrono::milliseconds kTimeToFinishDeleting{200};

/// A file that cannot be read is not thereby damaged.
bool has_signature(const Descriptor& file) {
  constexpr std::string_view kSignature = "SQLite format 3";
  std::array<char, kSignature.size()> start{};
  return pread(file.get(), start.data(), start.size(), 0) < 0 ||
         std::ranges::equal(start, kSignature);
}

/// Only for a file that this process does not have open.
bool is_locked_by_another_process(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return file && fcntl(file.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void copy_database(sqlite3* source, const fs::path& target) {
  const sqlite::Connection copy =
      sqlite::connect(target, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  sqlite::run_script(copy.get(), "PRAGMA journal_mode = OFF; PRAGMA cache_size = -256");
  sqlite3_backup* backup = sqlite3_backup_init(copy.get(), "main", source, "main");
  if (backup == nullptr) throw DiskFault(target.string() + ": " + sqlite3_errmsg(copy.get()));
  sqlite3_backup_step(backup, -1);
  sqlite::check(copy.get(), sqlite3_backup_finish(backup));
}

}  // namespace

void Database::remember_files(std::uint64_t content_bytes) {
  const auto remember = [](SeenFile& seen, const fs::path& path, std::uint64_t most_bytes) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return;
    if (seen.inode == 0) seen = {status.st_dev, status.st_ino};
    const auto bytes = std::min(static_cast<std::uint64_t>(status.st_size), most_bytes);
    seen.least_bytes = std::max(seen.least_bytes, bytes);
  };
  // Room beyond the contents may be given back.
  remember(file_, path_, content_bytes);
  remember(log_, sqlite::log_of(sqlite3_db_filename(handle_.get(), "main")), UINT64_MAX);
}

FileState Database::file_state() {
  if (!descriptor_ || state_ != FileState::in_place) return state_;
  const auto state_of = [](const SeenFile& seen, const fs::path& path) {
    if (seen.inode == 0) return FileState::in_place;
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || status.st_dev != seen.device ||
        status.st_ino != seen.inode)
      return FileState::removed;
    const bool is_cut = static_cast<std::uint64_t>(status.st_size) < seen.least_bytes;
    return is_cut ? FileState::damaged : FileState::in_place;
  };
  sqlite3* handle = handle_.get();
  state_ = std::max(state_of(file_, path_),
                    state_of(log_, sqlite::log_of(sqlite3_db_filename(handle, "main"))));
  if (state_ == FileState::in_place && !has_signature(descriptor_)) state_ = FileState::damaged;
  // Emptying the log into a damaged file would hide the damage from the next start.
  if (state_ == FileState::damaged) sqlite::close_without_writing(handle);
  return state_;
}

void Database::restore() {
  if (file_state() == FileState::removed) std::this_thread::sleep_for(kTimeToFinishDeleting);
  struct stat status{};
  if (stat(path_.c_str(), &status) == 0 && status.st_ino != file_.inode &&
      is_locked_by_another_process(path_))
    throw DiskFault(path_.string() + ": another process is using it");
  try {
    make_folders(path_.parent_path());
    const fs::path draft = sqlite::fresh_draft_of(path_);
    try {
      copy_database(handle_.get(), draft);
      if (is_damaged_database(draft)) throw DamagedDatabase(path_.string() + ": it is damaged");
    } catch (...) {
      sqlite::fresh_draft_of(path_);
      throw;
    }
    if (fs::exists(path_)) set_aside_database(path_);
    sqlite::install_draft(draft, path_);
    *this = Database(path_, format_);
  } catch (const std::system_error& fault) {
    if (sqlite::lacks_room(fault.code().value())) throw DiskFull(fault.what());
    throw DiskFault(fault.what());
  } catch (const std::invalid_argument& fault) {
    throw DiskFault(fault.what());
  }
}

bool is_damaged_database(const fs::path& path) {
  std::error_code unknown;
  const std::uintmax_t bytes = fs::file_size(path, unknown);
  if (unknown) return false;
  if (bytes < kLeastPageBytes) return true;
  sqlite::Connection connection(nullptr, sqlite3_close);
  try {
    connection = sqlite::connect_to_read(fs::absolute(path));
  } catch (const std::runtime_error&) {
    return false;
  }
  const auto abort_unless_ok = [](void*, int, char** row, char**) {
    return std::string_view(row[0]) == "ok" ? 0 : 1;
  };
  // Unlike quick_check, this also compares each index with its table.
  const int status =
      sqlite3_exec(connection.get(), "PRAGMA cache_size = -256; PRAGMA integrity_check(1)",
                   abort_unless_ok, nullptr, nullptr);
  return status == SQLITE_ABORT || status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
}

fs::path set_aside_database(const fs::path& path) {
  fs::path aside = path.string() + ".damaged";
  if (fs::exists(aside)) aside += "-latest";
  // A power cut may leave the log behind, and making the next database then removes it. The other
  // order could leave a file that looks whole without its latest commits.
  fs::rename(path, aside);
  for (const auto companion_of : {sqlite::log_of, sqlite::journal_of}) {
    fs::remove(companion_of(aside));
    if (fs::exists(companion_of(path))) fs::rename(companion_of(path), companion_of(aside));
  }
  sync_folder(path.parent_path());
  return aside;
}

}  // namespace swathe::hal
