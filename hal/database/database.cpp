#include "hal/database/database.hpp"

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include <fcntl.h>
#include <sys/file.h>

#include "hal/database/connection.hpp"
#include "hal/storage/file.hpp"

namespace swathe::hal {
namespace {

namespace fs = std::filesystem;

// The room that is reserved for the log. The more it has, the more rarely it must be emptied.
constexpr std::uint64_t kLeastLogBytes = 256 << 10;
constexpr std::uint64_t kMostLogBytes = 4 << 20;
constexpr std::uint64_t kLogShareOfFreeDisk = 16;
/// Converting copies what the file holds, which must not hold up a start.
constexpr std::uint64_t kMostConvertedBytes = 8 << 20;

void check(sqlite3_stmt* statement, int status) {
  sqlite::check(sqlite3_db_handle(statement), status);
}

/// SQLite ignores the tail of a log, and writes over it when it needs more.
void reserve_log(const fs::path& database, std::uint64_t bytes) {
  const Descriptor log(open(sqlite::log_of(database).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (log) posix_fallocate(log.get(), 0, static_cast<off_t>(bytes));
}

/// Closing deletes the log, and by the next start the disk may be full.
int close_and_reserve_log(sqlite3* database) {
  const fs::path path = sqlite3_db_filename(database, "main");
  int has_moved = 0;
  sqlite3_file_control(database, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  const int status = sqlite3_close(database);
  if (has_moved == 0) reserve_log(path, kLeastLogBytes);
  return status;
}

/// So that of two programs that start at once, only one makes the file.
Descriptor lock_folder(const fs::path& path) {
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) flock(folder.get(), LOCK_EX);
  return folder;
}

void create_database(const fs::path& path, std::uint32_t page_bytes) {
  const fs::path draft = sqlite::fresh_draft_of(path);
  sqlite::run_script(sqlite::connect(draft, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE).get(),
                     "PRAGMA page_size = " + std::to_string(page_bytes) +
                         "; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL");
  sqlite::install_draft(draft, path);
}

template <class Body>
void refusing_faults(const fs::path& path, const DatabaseFormat& format, const Body& body) {
  const std::string refusal = "cannot open " + std::string(format.name) + " at ";
  try {
    body();
  } catch (const std::system_error& fault) {
    throw std::invalid_argument(refusal + path.string() + ": " + fault.code().message());
  } catch (const std::runtime_error& fault) {
    throw std::invalid_argument(refusal + fault.what());
  }
}

}  // namespace

Rows::Rows(sqlite3* database, std::string_view sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  sqlite::check(database, sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()),
                                             &statement, nullptr));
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

// Being absolute, the name cannot be mistaken for one of SQLite's URIs.
Database::Database(const fs::path& path, const DatabaseFormat& format)
    : handle_(nullptr, sqlite3_close), path_(fs::absolute(path)), format_(format) {
  std::error_code error;
  make_folders(path_.parent_path(), error);
  if (error) {
    throw std::invalid_argument(path.parent_path().string() +
                                ": cannot be used as a folder: " + error.message());
  }
  refusing_faults(path_, format, [this] { open(); });
}

Database Database::read_only(const fs::path& path, const DatabaseFormat& format) {
  Database database;
  database.path_ = fs::absolute(path);
  database.format_ = format;
  refusing_faults(database.path_, format, [&] {
    database.handle_ = sqlite::connect_to_read(database.path_);
    database.check_format();
  });
  return database;
}

Database Database::in_memory(const DatabaseFormat& format) {
  Database database;
  database.handle_ = sqlite::connect(":memory:", SQLITE_OPEN_READWRITE);
  sqlite::run_script(database.handle_.get(), std::string(format.schema));
  return database;
}

void Database::open() {
  const Descriptor lock = lock_folder(path_.parent_path());
  if (!fs::exists(fs::symlink_status(path_))) create_database(path_, format_.page_bytes);
  handle_ = sqlite::connect(path_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  check_format();
  if (convert_pages()) handle_ = sqlite::connect(path_, SQLITE_OPEN_READWRITE);
  start_log();
  if (number("SELECT count(*) FROM sqlite_master") == 0) create_tables();
  // A process that was killed may have left a commit in the log that the disk does not have yet.
  checkpoint();
  remember_files(content_bytes());
}

void Database::check_format() {
  const bool fresh = number("SELECT count(*) FROM sqlite_master") == 0;
  if (!fresh && number("PRAGMA application_id") != std::uint64_t(format_.application_id)) {
    throw std::runtime_error(path_.string() + ": it is another kind of database");
  }
  if (const auto found = number("PRAGMA user_version"); found > std::uint64_t(format_.version)) {
    throw std::runtime_error(path_.string() + ": its format version is " + std::to_string(found) +
                             "; this program reads up to " + std::to_string(format_.version));
  }
}

/// Returns true if it has closed the file and put another in its place.
bool Database::convert_pages() {
  const std::uint64_t page_bytes = number("PRAGMA page_size");
  if (format_.page_bytes == 0 || format_.page_bytes == page_bytes || fs::is_symlink(path_) ||
      content_bytes() - page_bytes * number("PRAGMA freelist_count") > kMostConvertedBytes)
    return false;
  transaction([] {});
  const fs::path draft = sqlite::fresh_draft_of(path_);
  try {
    // With an empty log, the old file stays whole until the new one has its name.
    sqlite::run_script(handle_.get(), "PRAGMA wal_checkpoint; PRAGMA page_size = " +
                                          std::to_string(format_.page_bytes));
    run("VACUUM INTO CAST(? AS TEXT)", draft.string());
  } catch (const DiskFull&) {
    sqlite::fresh_draft_of(path_);
    return false;
  }
  handle_.reset();
  sqlite::install_draft(draft, path_);
  return true;
}

void Database::start_log() {
  sqlite3* handle = handle_.get();
  sqlite::run_script(handle,
                     "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL; PRAGMA cache_size = -" +
                         std::to_string(kCacheBytes >> 10U));
  // Even an empty transaction takes the lock, which exclusive mode then keeps.
  transaction([] {});
  // The first release kept a journal, whose reserved room now goes to the log.
  fs::remove(sqlite::journal_of(path_));
  descriptor_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CLOEXEC));
  if (!descriptor_) throw DiskFault(path_.string() + ": " + std::generic_category().message(errno));
  remember_files(0);
  if (!format_.outlasts_full_disk) return;

  const std::uint64_t log_bytes =
      std::clamp(fs::space(path_).available / kLogShareOfFreeDisk, kLeastLogBytes, kMostLogBytes);
  reserve_log(sqlite3_db_filename(handle, "main"), log_bytes);
  handle_.get_deleter() = close_and_reserve_log;
  sqlite3_wal_autocheckpoint(handle, static_cast<int>(log_bytes / 2 / number("PRAGMA page_size")));
  sqlite::run_script(handle, "PRAGMA secure_delete = OFF");
}

void Database::create_tables() {
  const std::string script = std::string(format_.schema) +
                             "; PRAGMA application_id = " + std::to_string(format_.application_id) +
                             "; PRAGMA user_version = " + std::to_string(format_.version);
  transaction([&] { sqlite::run_script(handle_.get(), script); });
}

void Database::begin() {
  run("BEGIN IMMEDIATE");
}

void Database::commit() {
  const std::uint64_t bytes = content_bytes();
  // Writing lengthens a file again that was cut short, so that must be noticed first.
  file_state();
  if (format_.outlasts_full_disk && descriptor_) grow_to(bytes);
  run("COMMIT");
  if (descriptor_) remember_files(bytes);
}

/// The log can only be emptied into a file that has room for it, so the file grows before a commit.
void Database::grow_to(std::uint64_t bytes) {
  if (bytes <= file_.least_bytes) return;
  const int cause = posix_fallocate(descriptor_.get(), static_cast<off_t>(file_.least_bytes),
                                    static_cast<off_t>(bytes - file_.least_bytes));
  if (cause == 0) return;
  const std::string message = path_.string() + ": " + std::generic_category().message(cause);
  if (sqlite::lacks_room(cause)) throw DiskFull(message);
  throw DiskFault(message);
}

void Database::roll_back() {
  // This fails only where SQLite has already rolled back by itself.
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

/// If it fails, the log keeps what it has.
void Database::checkpoint() {
  sqlite3_wal_checkpoint(handle_.get(), nullptr);
}

void Database::sync_commits(bool sync) {
  sqlite::run_script(handle_.get(),
                     sync ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
}

std::uint64_t Database::content_bytes() {
  return number("PRAGMA page_count") * number("PRAGMA page_size");
}

std::size_t Database::changes() const {
  return static_cast<std::size_t>(sqlite3_changes(handle_.get()));
}

}  // namespace swathe::hal
