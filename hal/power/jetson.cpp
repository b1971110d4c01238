#include "hal/power/jetson.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <vector>

#include "hal/power/sysfs.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

namespace fs = std::filesystem;

struct Rail {
  std::vector<fs::path> factors;  ///< Their product is microwatts.
  double lag_s = 0;
};

/// The chip averages `samples` conversions. Older drivers count that in `update_interval` and newer
/// ones do not; one round of conversions never takes more than 50 ms, which tells them apart.
double averaging_s(const fs::path& chip) {
  const double interval_s = read_number(chip / "update_interval").value_or(0) / 1000;
  const double samples = interval_s > 0.05 ? 1 : read_number(chip / "samples").value_or(1);
  return std::clamp(interval_s * samples, 0.0, 5.0);
}

std::map<std::string, Rail> find_rails(const fs::path& root) {
  std::map<std::string, Rail> rails;
  for (const fs::path& chip : entries_of(root / "sys/class/hwmon")) {
    const std::optional<std::string> name = read_attribute(chip / "name");
    if (name == "ina238") rails.emplace(*name, Rail{{chip / "power1_input"}, averaging_s(chip)});
    if (name != "ina3221") continue;
    // Higher channels are shunt voltages and sums.
    for (const std::string channel : {"1", "2", "3"}) {
      if (const auto label = read_attribute(chip / ("in" + channel + "_label"))) {
        const fs::path millivolts = chip / ("in" + channel + "_input");
        const fs::path milliamperes = chip / ("curr" + channel + "_input");
        rails.emplace(*label, Rail{{millivolts, milliamperes}, averaging_s(chip)});
      }
    }
  }
  return rails;
}

std::optional<double> total_w(const std::vector<Rail>& rails) {
  double total = 0;
  for (const Rail& rail : rails) {
    double watts = 1e-6;
    for (const fs::path& factor : rail.factors) {
      const std::optional<double> value = read_number(factor);
      if (!value) return {};
      watts *= *value;
    }
    total += watts;
  }
  // A computer that runs this draws something.
  return total > 0 ? std::optional(total) : std::nullopt;
}

std::optional<double> hottest_c(const std::vector<fs::path>& files) {
  std::optional<double> hottest;
  for (const fs::path& file : files) {
    // A power-gated zone fails, or reads -256 degrees.
    const std::optional<double> millidegrees = read_number(file);
    if (millidegrees && *millidegrees > -100e3) hottest = std::max(hottest, {*millidegrees / 1000});
  }
  return hottest;
}

/// The value of `key` in a line such as "< POWER_MODEL ID=2 NAME=15W >".
std::string_view field_of(std::string_view line, std::string_view key) {
  for (const std::string_view word : split(line, " \t<>")) {
    if (word.starts_with(key)) return word.substr(key.size());
  }
  return {};
}

}  // namespace

std::optional<Board> detect_board(const fs::path& root, std::span<const Board> boards) {
  const std::string names =
      read_attribute(root / "sys/firmware/devicetree/base/compatible").value_or("");
  for (const Board& board : boards) {
    for (const std::string& part : board.compatible) {
      if (names.find(part) != std::string::npos) return board;
    }
  }
  return {};
}

std::optional<Gauge> open_rails(const fs::path& root, std::span<const std::string> rails) {
  if (rails.empty()) return {};
  const std::map<std::string, Rail> present = find_rails(root);
  Gauge gauge;
  std::vector<Rail> chosen;
  for (const std::string& name : rails) {
    const auto rail = present.find(name);
    if (rail == present.end()) return {};
    gauge.name += (chosen.empty() ? "" : " + ") + name;
    gauge.lag_s = std::max(gauge.lag_s, rail->second.lag_s);
    chosen.push_back(rail->second);
  }
  gauge.read = [chosen] { return total_w(chosen); };
  return gauge;
}

std::optional<Gauge> open_thermal_zones(const fs::path& root, std::span<const std::string> types) {
  Gauge gauge;
  std::vector<fs::path> files;
  for (const fs::path& zone : entries_of(root / "sys/class/thermal")) {
    // Zones that were not asked for are never read, since some hang their readers.
    const std::string type = read_attribute(zone / "type").value_or("");
    if (std::ranges::find(types, type) == types.end()) continue;
    gauge.name += (files.empty() ? "" : ", ") + type;
    files.push_back(zone / "temp");
  }
  if (files.empty()) return {};
  gauge.read = [files] { return hottest_c(files); };
  return gauge;
}

std::optional<std::string> read_power_mode(const fs::path& root) {
  const std::string status = read_attribute(root / "var/lib/nvpmodel/status").value_or("");
  const std::optional<std::uint64_t> mode = parse_count(field_of(status, "pmode:"));
  if (!mode) return {};
  std::ifstream modes(root / "etc/nvpmodel.conf");
  for (std::string line; std::getline(modes, line);) {
    if (trimmed(line).starts_with('<') && line.find("POWER_MODEL") != std::string::npos &&
        parse_count(field_of(line, "ID=")) == mode) {
      return printable(field_of(line, "NAME="));
    }
  }
  return std::to_string(*mode);
}

}  // namespace swathe::hal
