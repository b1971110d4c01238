#include "ground/station/geojson.hpp"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "ground/geo/locate.hpp"
#include "hal/storage/file.hpp"

namespace swathe::ground {
namespace {

using Finding = nlohmann::ordered_json;

Finding feature_of(const Finding& record) {
  Finding geometry;
  if (record.contains("latitude_deg")) {
    const double longitude_deg = std::remainder(record.at("longitude_deg").get<double>(), 360);
    geometry = {{"type", "Point"}, {"coordinates", {longitude_deg, record.at("latitude_deg")}}};
  }
  Finding properties;
  for (const char* key : {"line", "sample", "score"}) properties[key] = record.at(key);
  if (record.contains("pixels")) properties["pixels"] = record.at("pixels");
  // An alert's time and spectrum are in alerts.jsonl.
  if (record.at("product") == "detection") {
    properties["unix_s"] = record.at("unix_s");
    if (!record.value("spectrum", Finding()).empty())
      properties["spectrum"] = record.at("spectrum");
  }
  const Finding own = record.value("properties", Finding::object());
  for (const auto& property : own.items()) {
    std::string key = property.key();
    while (properties.contains(key)) key += '_';
    properties[key] = property.value();
  }
  return {{"type", "Feature"}, {"geometry", geometry}, {"properties", properties}};
}

void add_coordinates(std::vector<Finding>& records, const hal::Place& place) {
  std::vector<Finding*> lacking;
  std::vector<hal::Point> centres;
  for (Finding& record : records) {
    if (record.contains("latitude_deg")) continue;
    lacking.push_back(&record);
    centres.push_back(
        {record.at("sample").get<double>() + 0.5, record.at("line").get<double>() + 0.5});
  }
  auto record = lacking.begin();
  for (const std::optional<hal::Point>& degrees : locate(place, centres)) {
    if (degrees) (*record)->update({{"latitude_deg", degrees->y}, {"longitude_deg", degrees->x}});
    ++record;
  }
}

}  // namespace

void write_geojson(const FlightLog& log, std::string_view prefix,
                   const std::optional<hal::Place>& place, const std::filesystem::path& path) {
  // Few enough to hold in memory, and enough to pay for starting GDAL.
  constexpr std::size_t kBatchRecords = 2048;
  hal::OutputFile file(path);
  file.write(R"({"type":"FeatureCollection","features":[)");
  const char* separator = "\n";
  std::vector<Finding> batch;
  const auto write_batch = [&] {
    if (place) add_coordinates(batch, *place);
    for (const Finding& record : batch)
      file.write(std::exchange(separator, ",\n") + feature_of(record).dump());
    batch.clear();
  };
  log.for_each(prefix, [&](const std::string& line) {
    Finding record = Finding::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!record.is_object()) return;
    batch.push_back(std::move(record));
    if (batch.size() == kBatchRecords) write_batch();
  });
  write_batch();
  file.write("\n]}\n");
  file.commit();
}

}  // namespace swathe::ground
