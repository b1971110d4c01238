#include "config/sections.hpp"
#include "hal/text/text.hpp"

namespace swathe::config {

void read_sensor(Settings& settings, hal::ReplayOptions& sensor) {
  settings.path("sensor.replay", sensor.cube);
  settings.custom("sensor.line_rate_hz", hal::format_number(sensor.line_rate_hz),
                  "0, or a number from 0.001 to 1000000", [&](const Setting& setting) {
                    const double rate = hal::parse_number(setting.text).value_or(-1);
                    sensor.line_rate_hz = rate;
                    return rate == 0 || (rate >= 1e-3 && rate <= 1e6);
                  });
  settings.custom("sensor.crop", sensor.crop ? to_string(*sensor.crop) : "",
                  "four whole numbers, LINE,SAMPLE,LINES,SAMPLES, the last two from 1",
                  [&](const Setting& setting) {
                    sensor.crop = hal::parse_crop(items_of(setting.text));
                    return sensor.crop.has_value();
                  });
}

void read_live(Settings& settings, LiveOptions& live) {
  settings.text("sensor.genicam", live.genicam);
  settings.place("sensor.stream", live.stream);
  settings.count("sensor.lines", live.lines, 0, INT32_MAX);
  settings.flag("sensor.simulated", live.is_simulated);
}

void read_recording(Settings& settings, hal::RecordingOptions& recording) {
  settings.path("recording.dir", recording.dir);
  settings.count("recording.limit_mib", recording.limit_mib, 1, std::size_t{1} << 30U);
  settings.count("recording.buffer_mib", recording.buffer_mib, 1, std::size_t{1} << 16U);
  settings.either("recording.when_full", recording.overwrite, "stop", "overwrite");
}

}  // namespace swathe::config
