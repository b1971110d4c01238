#include "ground/station/more_like.hpp"

#include <nlohmann/json.hpp>

#include "firmware/wire/target_request.hpp"
#include "ground/station/flight_log.hpp"
#include "hal/storage/file.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

firmware::Command more_like_command(const std::filesystem::path& flight_folder, std::uint64_t line,
                                    std::size_t sample, const std::string& name) {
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
