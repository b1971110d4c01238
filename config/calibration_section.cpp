#include <algorithm>

#include "config/sections.hpp"
#include "hal/text/text.hpp"

namespace swathe::config {
namespace {

/// Reads "3, 104-108, 220".
bool parse_bands(std::string_view text, std::vector<std::size_t>& bands) {
  std::vector<bool> listed(hal::kMostBands + 1);
  while (!hal::trimmed(text).empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    const std::size_t dash = item.find('-');
    const auto first = hal::parse_count(hal::trimmed(item.substr(0, dash)));
    const auto last = dash == std::string_view::npos
                          ? first
                          : hal::parse_count(hal::trimmed(item.substr(dash + 1)));
    if (!first || !last || *first < 1 || *first > *last || *last > hal::kMostBands) return false;
    for (std::size_t band = *first; band <= *last; ++band) listed[band] = true;
  }
  bands.clear();
  for (std::size_t band = 1; band < listed.size(); ++band) {
    if (listed[band]) bands.push_back(band);
  }
  return true;
}

void read_level(Settings& settings, std::string_view key, std::optional<double>& level) {
  settings.custom(key, level ? hal::format_number(*level) : "", "a number from -1e15 to 1e15",
                  [&](const Setting& setting) {
                    level = hal::parse_number(setting.text);
                    return level && *level >= -1e15 && *level <= 1e15;
                  });
}

}  // namespace

void read_calibration(Settings& settings, pipeline::CalibrationOptions& calibration) {
  settings.path("calibration.dark", calibration.dark);
  read_level(settings, "calibration.dark_level", calibration.dark_level);
  settings.path("calibration.white", calibration.white);
  settings.path("calibration.gain", calibration.gain);
  settings.path("calibration.bad_elements", calibration.bad_elements);
  settings.path("calibration.wavelengths", calibration.wavelengths);
  settings.custom(
      "calibration.bad_bands", list_of(calibration.bad_bands, kernels::join_text<std::size_t>),
      "a list of bands from 1, or of ranges such as 104-108", [&](const Setting& setting) {
        return parse_bands(items_of(setting.text), calibration.bad_bands);
      });
  settings.custom("calibration.binning",
                  calibration.binning ? std::to_string(*calibration.binning) : "",
                  "a whole number from 1 to 256", [&](const Setting& setting) {
                    calibration.binning = hal::parse_count(hal::trimmed(setting.text));
                    return calibration.binning >= 1U && calibration.binning <= 256U;
                  });
  read_level(settings, "calibration.saturation", calibration.saturation);

  bool scale = calibration.scale_exposure.value_or(true);
  settings.flag("calibration.scale_exposure", scale);
  settings.custom("calibration.scale_exposure", {}, {}, [&](const Setting& /*setting*/) {
    calibration.scale_exposure = scale;
    return true;
  });
}

}  // namespace swathe::config
