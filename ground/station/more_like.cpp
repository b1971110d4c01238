#include "ground/station/more_like.hpp"

#include <nlohmann/json.hpp>

#include "firmware/wire/target_request.hpp"
#include "ground/station/flight_log.hpp"
#include "hal/formats/cube_header.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

firmware::Command more_like_command(const std::filesystem::path& flight_folder,
                                    const std::string& position, const std::string& name) {
  const std::optional<hal::Crop> place = hal::parse_crop(position + ",1,1");
  kernels::require(place.has_value(), "more-like needs an alert's LINE,SAMPLE, not ",
                   hal::in_quotes(position));
  const std::size_t line = place.value().line;
  const std::size_t sample = place.value().sample;
  hal::Spectrum::Pixel pixel{{}, sample};
  const auto consider = [&](const std::string& text) {
    const auto record = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!record.is_object() || record.at("line") != line || record.at("sample") != sample) return;
    if (!pixel.stored.empty()) return;
    pixel.stored = record.value("spectrum", pixel.stored);
    pixel.relative_exposure = record.value("relative_exposure", 1.0F);
  };
  const FlightLog log(flight_folder);
  log.for_each(FlightLog::kAlertRecord, consider);
  log.for_each(R"({"product":"detection")", consider);
  if (pixel.stored.empty()) {
    hal::refuse_file(log.path(), kernels::join_text("has no alert or detection at line ", line,
                                                    ", sample ", sample));
  }
  return firmware::add_target_command(
      {.name = name.empty() ? kernels::join_text("like ", line, ",", sample) : name,
       .pixel = pixel});
}

}  // namespace swathe::ground
