#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace swathe::hal {

/// Throws std::invalid_argument with "PATH: cause".
[[noreturn]] void refuse_file(const std::filesystem::path& path, const std::string& cause);

/// Waits until the disk has what was written to a file. Throws std::system_error if it cannot.
void sync_file(const std::filesystem::path& path);

/// A file that was made, renamed or deleted stays so after a power cut only once this is done.
void sync_folder(const std::filesystem::path& folder);

/// Makes a folder and those above it that are missing, so that they survive a power cut.
void make_folders(const std::filesystem::path& folder, std::error_code& error);
/// Throws std::filesystem::filesystem_error instead.
void make_folders(const std::filesystem::path& folder);

/// A regular file, read at any offset. A missing, unreadable or short one is bad input.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size_bytes() const { return size_bytes_; }

  /// Fills all of `bytes`.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

  /// The first `most_bytes`, or all of a shorter file.
  std::string beginning(std::size_t most_bytes) const;

  /// Everything, or a refusal if that is more than `limit_bytes`.
  std::string contents(std::size_t limit_bytes) const;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  std::uint64_t size_bytes_ = 0;
};

/// A file that appears whole or not at all. Until commit, what was at the path stays there.
class OutputFile {
 public:
  /// Makes missing folders. A path that cannot be written is bad input.
  explicit OutputFile(std::filesystem::path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  /// Waits until the disk has what was written, so that a full disk shows before any commit.
  void sync();

  /// Syncs, and gives the file its name.
  void commit();

 private:
  void write_through(std::span<const std::byte> bytes);

  std::filesystem::path path_;
  std::filesystem::path draft_;
  bool draft_exists_ = false;
  int descriptor_ = -1;
  std::string pending_;  // Gathers small writes.
};

/// Writes a whole file through an OutputFile.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace swathe::hal
