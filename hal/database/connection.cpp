#include "hal/database/connection.hpp"

#include <cerrno>

#include "hal/database/database.hpp"
#include "hal/storage/file.hpp"

namespace swathe::hal::sqlite {
namespace {

namespace fs = std::filesystem;

/// A process that was just killed may hold its lock a moment longer.
constexpr int kLockPatienceMs = 500;

/// A commit that fails leaves its errno only with the file, or with the log.
bool file_lacks_room(sqlite3* database, int which) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(database, "main", which, static_cast<void*>(&file));
  if (file == nullptr || file->pMethods == nullptr) return false;
  int cause = 0;
  file->pMethods->xFileControl(file, SQLITE_FCNTL_LAST_ERRNO, &cause);
  return lacks_room(cause);
}

bool is_full(sqlite3* database, int status) {
  if (status != SQLITE_IOERR && status != SQLITE_CANTOPEN) return status == SQLITE_FULL;
  return lacks_room(sqlite3_system_errno(database)) ||
         file_lacks_room(database, SQLITE_FCNTL_FILE_POINTER) ||
         file_lacks_room(database, SQLITE_FCNTL_JOURNAL_POINTER);
}

void remove_log_and_journal(const fs::path& database) {
  fs::remove(log_of(database));
  fs::remove(journal_of(database));
}

}  // namespace

bool lacks_room(int cause) {
  return cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

Connection connect(const fs::path& path, int flags) {
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(path.c_str(), &handle, flags, nullptr);
  Connection connection(handle, sqlite3_close);
  if (status != SQLITE_OK) throw DiskFault(path.string() + ": " + sqlite3_errstr(status));
  sqlite3_busy_timeout(handle, kLockPatienceMs);
  run_script(handle, "PRAGMA locking_mode = EXCLUSIVE");
  return connection;
}

Connection connect_to_read(const fs::path& path) {
  // Without a file of shared memory, reading a log takes a lock that only a writer may have.
  Connection connection = connect(path, SQLITE_OPEN_READWRITE);
  run_script(connection.get(), "PRAGMA query_only = ON");
  if (std::error_code unknown; fs::exists(log_of(path), unknown))
    close_without_writing(connection.get());
  return connection;
}

void check(sqlite3* database, int status) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const char* file = sqlite3_db_filename(database, "main");
  const std::string cause =
      status == SQLITE_BUSY ? "another process is using it" : sqlite3_errmsg(database);
  const std::string message = std::string(file == nullptr ? "" : file) + ": " + cause;
  if (is_full(database, status)) throw DiskFull(message);
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) throw DamagedDatabase(message);
  if (status == SQLITE_IOERR || status == SQLITE_READONLY || status == SQLITE_CANTOPEN)
    throw DiskFault(message);
  throw std::runtime_error(message);
}

void run_script(sqlite3* database, const std::string& sql) {
  check(database, sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr));
}

void close_without_writing(sqlite3* database) {
  sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

fs::path log_of(const fs::path& database) {
  return database.string() + "-wal";
}

fs::path journal_of(const fs::path& database) {
  return database.string() + "-journal";
}

fs::path fresh_draft_of(const fs::path& database) {
  fs::path draft = database.string() + ".new";
  fs::remove(draft);
  remove_log_and_journal(draft);
  return draft;
}

void install_draft(const fs::path& draft, const fs::path& database) {
  sync_file(draft);
  remove_log_and_journal(draft);
  // An earlier file's log would be played into this one.
  remove_log_and_journal(database);
  sync_folder(database.parent_path());
  fs::rename(draft, database);
  sync_folder(database.parent_path());
}

}  // namespace swathe::hal::sqlite
