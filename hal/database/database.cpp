#include "hal/database/database.hpp"

#include <cerrno>
#include <stdexcept>

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

namespace swathe::hal {
namespace {

/// A process that was just killed may hold its lock a moment longer.
constexpr int kLockPatienceMs = 500;

bool is_full(sqlite3* database, int status) {
  if (status != SQLITE_IOERR) return status == SQLITE_FULL;
  const auto lacks_room = [](int cause) {
    return cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  };
  // A commit that fails leaves its errno only with the file.
  int file_errno = 0;
  sqlite3_file_control(database, "main", SQLITE_FCNTL_LAST_ERRNO, &file_errno);
  return lacks_room(sqlite3_system_errno(database)) || lacks_room(file_errno);
}

/// SQLite ignores the tail of a journal, and writes over it when it needs more.
void reserve_journal(const std::filesystem::path& database) {
  constexpr off_t kJournalBytes = 256 << 10;
  const int journal =
      open((database.string() + "-journal").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (journal < 0) return;
  posix_fallocate(journal, 0, kJournalBytes);
  close(journal);
}

void check(sqlite3* database, int status) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const char* file = sqlite3_db_filename(database, "main");
  const std::string cause =
      status == SQLITE_BUSY ? "another process is using it" : sqlite3_errmsg(database);
  const std::string message = std::string(file == nullptr ? "" : file) + ": " + cause;
  if (is_full(database, status)) throw DiskFull(message);
  throw std::runtime_error(message);
}

void check(sqlite3_stmt* statement, int status) {
  check(sqlite3_db_handle(statement), status);
}

}  // namespace

Rows::Rows(sqlite3* database, std::string_view sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  check(database, sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &statement,
                                     nullptr));
  statement_.reset(statement);
}

void Rows::bind(int position, std::uint64_t number) {
  check(statement_.get(),
        sqlite3_bind_int64(statement_.get(), position, static_cast<sqlite3_int64>(number)));
}

void Rows::bind(int position, std::string_view bytes) {
  // A null pointer would bind NULL instead of an empty blob.
  const char* data = bytes.empty() ? "" : bytes.data();
  check(statement_.get(),
        sqlite3_bind_blob64(statement_.get(), position, data, bytes.size(), SQLITE_TRANSIENT));
}

bool Rows::next() {
  const int status = sqlite3_step(statement_.get());
  check(statement_.get(), status);
  return status == SQLITE_ROW;
}

std::uint64_t Rows::number(int column) const {
  return static_cast<std::uint64_t>(sqlite3_column_int64(statement_.get(), column));
}

std::string Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  if (data == nullptr) return {};
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Database::Database(const std::filesystem::path& path, const DatabaseFormat& format)
    : handle_(nullptr, sqlite3_close) {
  // Being absolute, the name cannot be mistaken for one of SQLite's URIs.
  const std::filesystem::path file = std::filesystem::absolute(path);
  std::error_code error;
  std::filesystem::create_directories(file.parent_path(), error);
  if (error) {
    throw std::invalid_argument(path.parent_path().string() +
                                ": cannot be used as a folder: " + error.message());
  }
  try {
    open(file, format);
  } catch (const std::runtime_error& fault) {
    throw std::invalid_argument("cannot open " + std::string(format.name) + " at " + fault.what());
  }
}

void Database::open(const std::filesystem::path& path, const DatabaseFormat& format) {
  sqlite3* handle = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK) throw std::runtime_error(path.string() + ": " + sqlite3_errstr(status));
  sqlite3_busy_timeout(handle, kLockPatienceMs);
  run_script("PRAGMA locking_mode = EXCLUSIVE");

  const bool fresh = number("SELECT count(*) FROM sqlite_master") == 0;
  if (!fresh && number("PRAGMA application_id") != std::uint64_t(format.application_id)) {
    throw std::runtime_error(path.string() + ": it is another kind of database");
  }
  if (const auto found = number("PRAGMA user_version"); found > std::uint64_t(format.version)) {
    throw std::runtime_error(path.string() + ": its format version is " + std::to_string(found) +
                             "; this program reads up to " + std::to_string(format.version));
  }
  // A write-ahead log can only be emptied by letting the file grow.
  run_script(format.outlasts_full_disk ? "PRAGMA journal_mode = PERSIST; PRAGMA secure_delete = OFF"
                                       : "PRAGMA journal_mode = WAL");
  run_script("PRAGMA synchronous = FULL; PRAGMA cache_size = -" +
             std::to_string(kCacheBytes >> 10U));
  // Even an empty transaction takes the lock, which exclusive mode then keeps.
  transaction([&] {
    if (!fresh) return;
    run_script(std::string(format.schema) +
               "; PRAGMA application_id = " + std::to_string(format.application_id) +
               "; PRAGMA user_version = " + std::to_string(format.version));
  });
  if (format.outlasts_full_disk) reserve_journal(path);
}

void Database::run_script(const std::string& sql) {
  check(handle_.get(), sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::size_t Database::changes() const {
  return static_cast<std::size_t>(sqlite3_changes(handle_.get()));
}

void Database::roll_back() {
  // This fails only where SQLite has already rolled back by itself.
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

bool is_damaged_database(const std::filesystem::path& path) {
  sqlite3* opened = nullptr;
  int status = sqlite3_open_v2(absolute(path).c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle(opened, sqlite3_close);
  if (status != SQLITE_OK) return false;
  sqlite3_busy_timeout(opened, kLockPatienceMs);
  const auto abort_unless_ok = [](void*, int, char** row, char**) {
    return std::string_view(row[0]) == "ok" ? 0 : 1;
  };
  // Unlike quick_check, this also compares each index with its table.
  status = sqlite3_exec(opened, "PRAGMA cache_size = -256; PRAGMA integrity_check(1)",
                        abort_unless_ok, nullptr, nullptr);
  return status == SQLITE_ABORT || status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
}

}  // namespace swathe::hal
