#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <sqlite3.h>

// What the files of this folder share of SQLite's own interface.
namespace swathe::hal::sqlite {

using Connection = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;

/// Whether an errno means that the disk, or the share of it that is allowed, is full.
bool lacks_room(int cause);

/// Once it has locked the file, it keeps the lock.
Connection connect(const std::filesystem::path& path, int flags);

/// Neither reading through it nor closing it changes the file or its log.
Connection connect_to_read(const std::filesystem::path& path);

/// Throws DiskFull, DiskFault, DamagedDatabase or std::runtime_error for a status that is a
/// failure.
void check(sqlite3* database, int status);

void run_script(sqlite3* database, const std::string& sql);

/// Makes closing leave the file and its log as they are.
void close_without_writing(sqlite3* database);

std::filesystem::path log_of(const std::filesystem::path& database);
std::filesystem::path journal_of(const std::filesystem::path& database);

/// Where a database's next file is written. Whatever an earlier try left there is removed.
std::filesystem::path fresh_draft_of(const std::filesystem::path& database);

/// Gives a finished draft the database's name, in a way that survives a power cut.
void install_draft(const std::filesystem::path& draft, const std::filesystem::path& database);

}  // namespace swathe::hal::sqlite
