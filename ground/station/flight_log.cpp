#include "ground/station/flight_log.hpp"

#include <fstream>

#include <nlohmann/json.hpp>

#include "hal/storage/file.hpp"
#include "hal/storage/growing_file.hpp"

namespace swathe::ground {
namespace {

void append_to(const std::filesystem::path& path, std::string_view line) {
  const hal::GrowingFile file(path);
  file.write(file.size_bytes(), std::as_bytes(std::span(line)));
}

/// The parser would take a zero byte for the end of the text.
bool is_whole_record(const std::string& line) {
  return line.starts_with('{') && line.find('\0') == std::string::npos &&
         nlohmann::json::accept(line);
}

}  // namespace

std::uint64_t FlightLog::size_bytes() const {
  std::error_code absent;
  const std::uintmax_t bytes = std::filesystem::file_size(path_, absent);
  return absent ? 0 : bytes;
}

void FlightLog::expect_alerts() const {
  const hal::GrowingFile created(alerts_path());
}

void FlightLog::append(std::string_view line) const {
  append_to(path_, line);
  if (line.starts_with(kAlertRecord)) append_to(alerts_path(), line);
}

void FlightLog::for_each(std::string_view prefix,
                         const std::function<void(const std::string&)>& visit,
                         std::uint64_t from_byte) const {
  std::ifstream log(path_, std::ios::binary);
  log.seekg(static_cast<std::streamoff>(from_byte));
  // A last line without its newline is still being written, or was cut short.
  for (std::string line; std::getline(log, line) && !log.eof();) {
    if (line.starts_with(prefix)) visit(line);
  }
}

void FlightLog::sync() const {
  hal::GrowingFile(path_).sync();
}

bool FlightLog::repair(std::uint64_t from_byte) const {
  std::uint64_t whole_bytes = from_byte;
  std::uint64_t read_bytes = from_byte;
  const auto count = [&](const std::string& line) {
    read_bytes += line.size() + 1;
    if (is_whole_record(line)) whole_bytes += line.size() + 1;
  };
  for_each("", count, from_byte);
  if (whole_bytes >= size_bytes()) return false;
  if (whole_bytes == read_bytes) {
    hal::GrowingFile(path_).sync_at_size(whole_bytes);
    return true;
  }
  hal::OutputFile repaired(path_);
  read_bytes = 0;
  for_each("", [&](const std::string& line) {
    if (read_bytes < from_byte || is_whole_record(line)) repaired.write(line + "\n");
    read_bytes += line.size() + 1;
  });
  repaired.commit();
  return true;
}

bool FlightLog::repair_alerts() const {
  std::string alerts;
  for_each(kAlertRecord, [&](const std::string& line) { alerts.append(line).append("\n"); });
  const bool exists = std::filesystem::exists(alerts_path());
  if (alerts == (exists ? hal::InputFile(alerts_path()).beginning(alerts.size() + 1) : ""))
    return false;
  hal::write_file(alerts_path(), alerts);
  return true;
}

}  // namespace swathe::ground
