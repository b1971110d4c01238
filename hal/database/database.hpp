#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "hal/storage/descriptor.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace swathe::hal {

/// A change found no room on the disk, and was undone.
class DiskFull : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The disk refused to read or write: it is failing, read-only or gone.
class DiskFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What was read from a database makes no sense.
class DamagedDatabase : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a database file must be.
struct DatabaseFormat {
  std::string_view name;  ///< For messages, such as "an outbox".
  std::int32_t application_id = 0;
  std::int32_t version = 0;
  std::string_view schema;  ///< Run once, on a new file.
  /// Reserves room, so that rows can be deleted and their pages used again on a full disk.
  bool outlasts_full_disk = false;
  /// A commit writes whole pages, so small ones suit small and frequent commits. A file with other
  /// pages is converted when it is opened nearly empty. 0 leaves the size to SQLite.
  std::uint32_t page_bytes = 0;
};

/// What has become of an open database's file and its write-ahead log.
enum class FileState {
  in_place,
  removed,  ///< Deleted, moved or replaced. Commits go to a file that no restart will find.
  damaged,  ///< Cut short, or its beginning overwritten.
};

/// A query's results. Numbers are unsigned and keep all 64 bits.
class Rows {
 public:
  /// Moves to the next row, or at first to the first.
  bool next();
  std::uint64_t number(int column) const;
  std::string bytes(int column) const;

 private:
  friend class Database;
  Rows(sqlite3* database, std::string_view sql);
  void bind(int position, std::uint64_t number);
  void bind(int position, std::string_view bytes);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// An SQLite file that one process holds at a time, and whose commits survive a power cut.
/// Once it is open, any call may throw DiskFull, DiskFault or DamagedDatabase.
class Database {
 public:
  static constexpr std::size_t kCacheBytes = std::size_t{512} << 10U;

  /// Creates the file and its folder if need be. Throws std::invalid_argument if it is in use,
  /// damaged, of another kind or of a newer version.
  Database(const std::filesystem::path& path, const DatabaseFormat& format);
  /// Opens a file that exists, and changes nothing in it: it stays in its own version of the
  /// format.
  static Database read_only(const std::filesystem::path& path, const DatabaseFormat& format);
  /// One that has no file, for when the disk has failed.
  static Database in_memory(const DatabaseFormat& format);

  /// Each `?` takes the next of `values`: an unsigned number or bytes.
  template <class... Values>
  Rows query(std::string_view sql, const Values&... values) {
    Rows rows(handle_.get(), sql);
    [[maybe_unused]] int position = 0;
    (rows.bind(++position, values), ...);
    return rows;
  }

  /// The first column of the first row; 0 if there is none.
  template <class... Values>
  std::uint64_t number(std::string_view sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.number(0) : 0;
  }

  /// Returns how many rows it changed.
  template <class... Values>
  std::size_t run(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
    return changes();
  }

  bool has_table(std::string_view name) {
    return number("SELECT 1 FROM sqlite_master WHERE name = CAST(? AS TEXT)", name) != 0;
  }

  /// Stores all of what `body` does, or nothing if it throws.
  template <class Body>
  void transaction(const Body& body) {
    try {
      begin();
      body();
      commit();
    } catch (const DiskFull&) {
      roll_back();
      checkpoint();  // If it was the log that lacked room, the next try has all of it.
      throw;
    } catch (...) {
      roll_back();
      throw;
    }
  }

  /// Does not wait for the disk. Until the next `transaction`, a power cut may undo it, as a whole.
  template <class Body>
  void unsynced_transaction(const Body& body) {
    sync_commits(false);
    try {
      transaction(body);
    } catch (...) {
      sync_commits(true);
      throw;
    }
    sync_commits(true);
  }

  /// Takes microseconds. Ask after a commit, before telling anyone that it is safe.
  FileState file_state();

  /// Writes a new file, and its folder, from what can be read through the open one, and goes on
  /// with that. Whatever else is at the path is set aside. Throws DamagedDatabase if the copy is
  /// not whole; after any exception the old file is still open. No Rows may be alive.
  void restore();

 private:
  struct SeenFile {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t least_bytes = 0;
  };

  Database() : handle_(nullptr, nullptr) {}
  void open();
  void check_format();
  bool convert_pages();
  void start_log();
  void create_tables();
  void begin();
  void commit();
  void grow_to(std::uint64_t bytes);
  void roll_back();
  void checkpoint();
  void sync_commits(bool sync);
  void remember_files(std::uint64_t content_bytes);
  std::uint64_t content_bytes();
  std::size_t changes() const;

  Descriptor descriptor_;  ///< Of the file. Closing it releases the lock, so it outlives `handle_`.
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::filesystem::path path_;  ///< Empty if it is in memory.
  DatabaseFormat format_;
  SeenFile file_;
  SeenFile log_;
  FileState state_ = FileState::in_place;
};

/// Reads all of the file. False for one that is absent, or that another process holds. An empty
/// file is damaged, since a new database gets its name only once it has a first page.
bool is_damaged_database(const std::filesystem::path& path);

/// Renames a database with its journal or log, and gives the new name. The first to be damaged is
/// kept for good, and of later ones the latest, so that a failing disk does not also fill up.
/// A Database that still has it open can be read, and leaves a new one at the path alone.
std::filesystem::path set_aside_database(const std::filesystem::path& path);

}  // namespace swathe::hal
