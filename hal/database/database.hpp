#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace swathe::hal {

/// A change found no room on the disk, and was undone.
class DiskFull : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a database file must be.
struct DatabaseFormat {
  std::string_view name;  ///< For messages, such as "an outbox".
  std::int32_t application_id = 0;
  std::int32_t version = 0;
  std::string_view schema;  ///< Run once, on a new file.
  /// Keeps room to delete a few dozen rows on a full disk. A commit then waits for it more often.
  bool outlasts_full_disk = false;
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
class Database {
 public:
  static constexpr std::size_t kCacheBytes = std::size_t{512} << 10U;

  /// Creates the file and its folder if need be. Throws std::invalid_argument if it is in use,
  /// damaged, of another kind or of a newer version.
  Database(const std::filesystem::path& path, const DatabaseFormat& format);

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

  /// Stores all of what `body` does, or nothing if it throws.
  template <class Body>
  void transaction(const Body& body) {
    run("BEGIN IMMEDIATE");
    try {
      body();
      run("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  void open(const std::filesystem::path& path, const DatabaseFormat& format);
  void run_script(const std::string& sql);
  std::size_t changes() const;
  void roll_back();

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

/// Reads all of the file. False for one that is absent, or that another process holds.
bool is_damaged_database(const std::filesystem::path& path);

}  // namespace swathe::hal
