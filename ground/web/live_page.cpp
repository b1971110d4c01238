#include "ground/web/live_page.hpp"

#include <algorithm>
#include <vector>

#include "firmware/wire/limits.hpp"
#include "ground/cli/report.hpp"
#include "ground/station/flight_log.hpp"
#include "ground/station/map_folder.hpp"
#include "ground/station/product_folder.hpp"
#include "ground/web/live_file.hpp"
#include "ground/web/page_files.hpp"
#include "ground/web/query.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using kernels::require;

constexpr std::size_t kMostLogBytes = std::size_t{4} << 20U;
constexpr std::size_t kMostRows = 4096;
constexpr std::size_t kMostWindowPixels = std::size_t{1} << 22U;

WebContent log_part(const fs::path& path, const WebRequest& request) {
  const std::uint64_t from = count_parameter(request, "from", 0, std::uint64_t{1} << 53U);
  LiveFile file(path);
  std::string bytes(kMostLogBytes, '\0');
  bytes.resize(file.read(from, bytes));
  return {kBytesType, std::move(bytes)};
}

/// Every `step`th pixel of every `step`th line. What has not arrived is no data.
WebContent window(const fs::path& path, std::size_t samples, const Layer& layer,
                  const WebRequest& request) {
  const std::size_t pixel_bytes = hal::sample_bytes(layer.type);
  const std::uint64_t first = count_parameter(request, "line", 0, firmware::kMostFlightLines);
  const std::size_t rows = count_parameter(request, "rows", 1, kMostRows);
  const std::size_t step = count_parameter(request, "step", 1, firmware::kMostTilePixels);
  require(rows * ((samples + step - 1) / step) <= kMostWindowPixels, "a window has at most ",
          kMostWindowPixels, " pixels");

  LiveFile file(path);
  std::string line(samples * pixel_bytes, '\0');
  std::string pixels;
  for (std::size_t row = 0; row < rows; ++row) {
    file.read((first + row * step) * line.size(), line, layer.no_data_byte());
    for (std::size_t sample = 0; sample < samples; sample += step) {
      pixels.append(line, sample * pixel_bytes, pixel_bytes);
    }
  }
  return {kBytesType, std::move(pixels)};
}

/// By the station's clock, since a vehicle's may never have been set.
Report::Value last_write_unix_s(const fs::path& file) {
  std::error_code absent;
  const fs::file_time_type time = fs::last_write_time(file, absent);
  if (absent) return nullptr;
  return std::chrono::duration<double>(std::chrono::file_clock::to_sys(time).time_since_epoch())
      .count();
}

}  // namespace

LivePage::LivePage(fs::path folder, const hal::Clock& clock, std::optional<Underlay> underlay,
                   bool takes_commands)
    : folder_(std::move(folder)),
      clock_(clock),
      underlay_(std::move(underlay)),
      geo_routes_(folder_) {
  if (takes_commands) commands_.emplace(folder_);
}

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

bool LivePage::is_in_progress(const FlightRecord& flight) const {
  const std::scoped_lock lock(mutex_);
  return !flight.ended && std::ranges::none_of(flights_, [&](const auto& entry) {
    const FlightRecord& other = entry.second.flight;
    return other.vehicle == flight.vehicle && other.rank > flight.rank;
  });
}

Report LivePage::describe_flights() const {
  std::vector<Listed> newest_first;
  std::vector<Report> troubles;
  Report station;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : flights_) newest_first.push_back(entry.second);
    for (const hal::Condition& trouble : troubles_) troubles.push_back(describe_condition(trouble));
    station.add("troubles", troubles).add("log_revision", log_revision_);
  }
  Report::Value underlay_bounds;
  if (underlay_) {
    const auto [south, west, north, east] = underlay_->bounds_deg;
    underlay_bounds = Report::List{Report::List{south, west}, Report::List{north, east}};
  }
  station.add("takes_commands", commands_.has_value())
      .add("has_leaflet", has_leaflet())
      .add("underlay_bounds", underlay_bounds);
  std::ranges::sort(newest_first, std::greater{},
                    [](const Listed& listed) { return listed.flight.rank; });

  const auto seconds_since = [now = clock_.now()](std::optional<std::chrono::nanoseconds> time) {
    return time ? Report::Value(std::chrono::duration<double>(now - *time).count()) : nullptr;
  };
  std::vector<Report> flights;
  for (const Listed& listed : newest_first) {
    const FlightLog log(flight_folder(folder_, listed.flight.id));
    flights.push_back(Report()
                          .add("flight", firmware::flight_name(listed.flight.id))
                          .add("vehicle", listed.flight.vehicle)
                          .add("lines", listed.flight.lines)
                          .add("complete", listed.flight.complete())
                          .add("silent_s", seconds_since(listed.heard))
                          .add("ended", listed.flight.ended)
                          .add("messages_missing", listed.flight.missing())
                          .add("health_age_s", seconds_since(listed.health_heard))
                          .add("health", listed.health)
                          .add("in_progress", is_in_progress(listed.flight))
                          .add("last_arrival_unix_s", last_write_unix_s(log.path())));
  }
  return Report().add("flights", flights).add("station", station);
}

std::optional<WebContent> LivePage::answer(const WebRequest& request) {
  if (request.posted) return answer_post(request);
  if (request.path == "/flights") return WebContent{kJsonType, describe_flights().json_line()};
  if (request.path == "/underlay.png" && underlay_) return WebContent{"image/png", underlay_->png};
  const std::vector<std::string_view> parts = hal::split(request.path, "/");
  if (parts.size() == 2) return page_file(parts[1]);
  if (parts.size() == 3 && parts[1] == "leaflet") return leaflet_file(parts[2]);
  if (parts.size() == 3 && parts[1] == "commands" && commands_) {
    const std::optional<std::uint64_t> id = hal::parse_count(parts[2]);
    if (id) return WebContent{kJsonType, commands_->progress(*id).json_line()};
  }
  if (parts.size() < 4 || parts[1] != "flights") return {};
  return answer_for_flight(std::span(parts).subspan(2), request);
}

std::optional<WebContent> LivePage::answer_post(const WebRequest& request) {
  // The server has checked the token, which is all that this route is for.
  if (request.path == "/token") return WebContent{kJsonType, "{}\n"};
  if (request.path != "/commands" || !commands_) return {};
  const auto addressee = [this](std::string_view name) -> std::optional<PageCommands::Addressee> {
    const std::optional<FlightRecord> flight = find(name);
    if (!flight) return {};
    return {{*flight, is_in_progress(*flight)}};
  };
  const std::uint64_t id = commands_->add(request.posted.value(), addressee);
  return WebContent{kJsonType, Report().add("id", std::to_string(id)).json_line()};
}

/// `parts` are those of the path from the flight's name on. They only choose among known flights
/// and layers; none of their text enters a file's path.
std::optional<WebContent> LivePage::answer_for_flight(std::span<const std::string_view> parts,
                                                      const WebRequest& request) {
  const std::optional<FlightRecord> flight = find(parts[0]);
  if (!flight) return {};
  if (parts.size() == 3 && parts[1] == "geo") {
    std::unique_lock lock(mutex_);
    const std::uint64_t log_revision = log_revision_;
    lock.unlock();
    return geo_routes_.answer(*flight, log_revision, parts[2], request);
  }
  if (parts.size() != 2) return {};
  const fs::path folder = flight_folder(folder_, flight->id);
  if (parts[1] == "log") return log_part(FlightLog(folder).path(), request);
  const std::optional<Layer> layer = ProductFolder(folder).layer(parts[1]);
  if (!layer) return {};
  return window(folder / layer->file_name(),
                layer->is_described() ? layer->samples : flight->samples, *layer, request);
}

}  // namespace swathe::ground
