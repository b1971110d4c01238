#include "config/sections.hpp"

namespace swathe::config {

void read_products(Settings& settings, pipeline::ProductOptions& products) {
  settings.flag("products.drift", products.drift);
  settings.number("products.drift_alarm", products.drift_alarm, 0.01, 1);
  settings.flag("products.confidence", products.confidence);
  settings.flag("products.alerts", products.alerts);
  settings.count("products.alerts_per_minute", products.alerts_per_minute, 1, 10000);
  settings.number("products.alert_threshold", products.alert_threshold, 0, 1e9);
  settings.count("products.background_lines", products.background_lines, 1, 1000000000);
  settings.flag("products.preview", products.preview);
  settings.flag("products.regions", products.regions);
  settings.count("products.region_pixels", products.region_pixels, 16, 4096);
}

}  // namespace swathe::config
