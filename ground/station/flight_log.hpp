#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace swathe::ground {

/// One flight's log.jsonl, which has a line for each product in order of arrival, and its
/// alerts.jsonl, which repeats the alerts.
class FlightLog {
 public:
  static constexpr std::string_view kAlerts = "alerts.jsonl";
  /// How an alert's line begins.
  static constexpr std::string_view kAlertRecord = R"({"product":"alert")";

  explicit FlightLog(const std::filesystem::path& folder) : path_(folder / "log.jsonl") {}

  const std::filesystem::path& path() const { return path_; }
  /// 0 if there is no log.
  std::uint64_t size_bytes() const;

  /// Makes alerts.jsonl now, so that it is there even if no alert comes.
  void expect_alerts() const;
  void append(std::string_view line) const;
  /// Visits each record that begins with `prefix`, from a line's first byte on.
  void for_each(std::string_view prefix, const std::function<void(const std::string&)>& visit,
                std::uint64_t from_byte = 0) const;
  /// Makes the log durable.
  void sync() const;

  /// Removes the lines from a byte on that are not whole records, which a crash or a full disk
  /// leaves. Returns whether there were any.
  bool repair(std::uint64_t from_byte) const;
  /// Writes alerts.jsonl anew if it does not match the log, and then returns true.
  bool repair_alerts() const;

 private:
  std::filesystem::path alerts_path() const { return path_.parent_path() / kAlerts; }

  std::filesystem::path path_;
};

}  // namespace swathe::ground
