#include "ground/web/live_page.hpp"

#include <algorithm>
#include <fstream>
#include <vector>

#include "firmware/wire/limits.hpp"
#include "ground/cli/report.hpp"
#include "ground/station/flight_log.hpp"
#include "ground/station/map_folder.hpp"
#include "ground/station/product_folder.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using kernels::require;

constexpr const char* kBytes = "application/octet-stream";
constexpr std::size_t kMostLogBytes = std::size_t{4} << 20U;
constexpr std::size_t kMostRows = 4096;
constexpr std::size_t kMostWindowPixels = std::size_t{1} << 22U;

std::optional<WebContent> page_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kFiles{
#include <embedded/live_page.inc>
  };
  const auto text = [](const std::string& type, std::string_view stem) {
    return WebContent{"text/" + type + "; charset=utf-8", std::string(kFiles.at(stem))};
  };
  if (name.empty()) return text("html", "index");
  if (name == "style.css") return text("css", "style");
  const std::string_view stem = name.substr(0, name.rfind('.'));
  if (name.ends_with(".js") && kFiles.contains(stem)) return text("javascript", stem);
  return {};
}

std::uint64_t parameter(const WebRequest& request, const std::string& name, std::uint64_t least,
                        std::uint64_t most) {
  const auto entry = request.query.find(name);
  const auto value = entry == request.query.end() ? std::nullopt : hal::parse_count(entry->second);
  require(value && *value >= least && *value <= most, name, " must be a whole number from ", least,
          " to ", most);
  return *value;
}

/// Reads as much as the file has there, and gives the count. A missing file has nothing.
std::size_t read_some(std::ifstream& file, std::uint64_t offset, std::string& bytes) {
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  return file.gcount();
}

WebContent log_part(const fs::path& path, const WebRequest& request) {
  const std::uint64_t from = parameter(request, "from", 0, std::uint64_t{1} << 53U);
  std::ifstream file(path, std::ios::binary);
  std::string bytes(kMostLogBytes, '\0');
  bytes.resize(read_some(file, from, bytes));
  return {kBytes, std::move(bytes)};
}

/// Every `step`th pixel of every `step`th line. What has not arrived is no data.
WebContent window(const fs::path& path, std::size_t samples, const Layer& layer,
                  const WebRequest& request) {
  const std::size_t pixel_bytes = hal::sample_bytes(layer.type);
  const std::uint64_t first = parameter(request, "line", 0, firmware::kMostFlightLines);
  const std::size_t rows = parameter(request, "rows", 1, kMostRows);
  const std::size_t step = parameter(request, "step", 1, firmware::kMostTilePixels);
  require(rows * ((samples + step - 1) / step) <= kMostWindowPixels, "a window has at most ",
          kMostWindowPixels, " pixels");

  std::ifstream file(path, std::ios::binary);
  std::string line(samples * pixel_bytes, '\0');
  std::string pixels;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t got = read_some(file, (first + row * step) * line.size(), line);
    std::fill_n(line.data() + got, line.size() - got, layer.no_data_byte());
    for (std::size_t sample = 0; sample < samples; sample += step) {
      pixels.append(line, sample * pixel_bytes, pixel_bytes);
    }
  }
  return {kBytes, std::move(pixels)};
}

}  // namespace

/// The lock must be held.
LivePage::Listed& LivePage::list(const FlightRecord& flight) {
  const std::string name = firmware::flight_name(flight.id);
  if (flights_.size() >= StationStatus::kMostFlights && !flights_.contains(name)) {
    flights_.erase(std::ranges::min_element(flights_, {}, [](const auto& entry) {
      return std::pair(entry.second.heard, entry.second.flight.rank);
    }));
  }
  Listed& listed = flights_[name];
  listed.flight = flight;
  return listed;
}

void LivePage::set_status(const StationStatus& status) {
  const std::scoped_lock lock(mutex_);
  for (const FlightRecord& flight : status.flights) list(flight);
  troubles_ = status.troubles;
  log_revision_ = status.log_revision;
}

void LivePage::update(const FlightRecord& flight, std::optional<Report> health) {
  const std::scoped_lock lock(mutex_);
  Listed& listed = list(flight);
  listed.heard = clock_.now();
  if (!health) return;
  listed.health_heard = listed.heard;
  listed.health = std::move(health);
}

std::optional<FlightRecord> LivePage::find(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = flights_.find(name);
  if (entry == flights_.end()) return {};
  return entry->second.flight;
}

std::string LivePage::flights_json() const {
  std::vector<Listed> newest_first;
  std::vector<Report> troubles;
  Report station;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : flights_) newest_first.push_back(entry.second);
    for (const hal::Condition& trouble : troubles_) troubles.push_back(describe_condition(trouble));
    station.add("troubles", troubles).add("log_revision", log_revision_);
  }
  std::ranges::sort(newest_first, std::greater{},
                    [](const Listed& listed) { return listed.flight.rank; });

  const auto seconds_since = [now = clock_.now()](std::optional<std::chrono::nanoseconds> time) {
    return time ? Report::Value(std::chrono::duration<double>(now - *time).count()) : nullptr;
  };
  std::vector<Report> flights;
  for (const Listed& listed : newest_first) {
    flights.push_back(Report()
                          .add("flight", firmware::flight_name(listed.flight.id))
                          .add("vehicle", listed.flight.vehicle)
                          .add("lines", listed.flight.lines)
                          .add("complete", listed.flight.complete())
                          .add("silent_s", seconds_since(listed.heard))
                          .add("ended", listed.flight.ended)
                          .add("messages_missing", listed.flight.missing())
                          .add("health_age_s", seconds_since(listed.health_heard))
                          .add("health", listed.health));
  }
  return Report().add("flights", flights).add("station", station).json_line();
}

std::optional<WebContent> LivePage::answer(const WebRequest& request) const {
  const std::vector<std::string_view> parts = hal::split(request.path, "/");
  if (request.path == "/flights")
    return WebContent{"application/json; charset=utf-8", flights_json()};
  if (parts.size() == 2) return page_file(parts[1]);
  if (parts.size() != 4 || parts[1] != "flights") return {};

  // The request only chooses among known flights and layers; none of its text enters a path.
  const std::optional<FlightRecord> flight = find(parts[2]);
  if (!flight) return {};
  const fs::path folder = flight_folder(folder_, flight->id);
  if (parts[3] == "log") return log_part(FlightLog(folder).path(), request);
  const std::optional<Layer> layer = ProductFolder(folder).layer(parts[3]);
  if (!layer) return {};
  return window(folder / layer->file_name(),
                layer->is_described() ? layer->samples : flight->samples, *layer, request);
}

}  // namespace swathe::ground
