#include <algorithm>
#include <cmath>

#include "config/sections.hpp"
#include "hal/formats/envi_fields.hpp"
#include "hal/formats/samples.hpp"
#include "hal/text/text.hpp"

namespace swathe::config {
namespace {

using hal::SampleType;

constexpr auto kPixelFormats = std::to_array<std::pair<std::string_view, SampleType>>(
    {{"Mono8", SampleType::uint8},
     {"Mono10", SampleType::uint16},
     {"Mono12", SampleType::uint16},
     {"Mono14", SampleType::uint16},
     {"Mono16", SampleType::uint16},
     {"Mono12p", SampleType::mono12p},
     {"Mono12Packed", SampleType::mono12packed}});

std::vector<double> numbers_of(const Setting& setting) {
  return hal::parse_number_list(items_of(setting.text)).value_or(std::vector<double>{});
}

bool parse_pixel_format(const std::string& word, hal::CameraOptions& camera) {
  for (const auto& [name, type] : kPixelFormats) {
    if (word != hal::lower_case(name)) continue;
    camera.pixel_format = name;
    camera.type = type;
    return true;
  }
  for (auto type = SampleType::uint8; !is_packed(type); type = SampleType(int(type) + 1)) {
    if (word == to_string(type)) camera.type = type;
  }
  return camera.type.has_value();
}

void read_layout(Settings& settings, hal::CameraOptions& camera) {
  settings.path("camera.header", camera.header);
  settings.count("camera.samples", camera.samples, 0, hal::kMostSamples);
  settings.count("camera.bands", camera.bands, 0, hal::kMostBands);
  const bool by_type = camera.pixel_format.empty() && camera.type;
  settings.custom("camera.pixel_format",
                  by_type ? std::string(to_string(*camera.type)) : camera.pixel_format,
                  "Mono8, Mono10, Mono12, Mono14, Mono16, Mono12p, Mono12Packed, or a type such as "
                  "int16 or float32",
                  [&](const Setting& setting) {
                    return parse_pixel_format(hal::lower_case(setting.text), camera);
                  });

  std::string rows;
  if (camera.orientation) {
    rows = camera.orientation == hal::Orientation::band_rows ? "band-rows" : "pixel-rows";
  }
  settings.choice("camera.orientation", rows, {"band-rows", "pixel-rows"});
  if (rows == "band-rows") camera.orientation = hal::Orientation::band_rows;
  if (rows == "pixel-rows") camera.orientation = hal::Orientation::pixel_rows;

  settings.custom("camera.wavelengths_nm", list_of(camera.wavelengths_nm, hal::format_number),
                  "a list of numbers above 0", [&](const Setting& setting) {
                    camera.wavelengths_nm = numbers_of(setting);
                    return !camera.wavelengths_nm.empty() &&
                           std::ranges::min(camera.wavelengths_nm) > 0;
                  });
}

void read_offset(Settings& settings, std::string_view key, std::size_t& offset, bool& given,
                 std::size_t most) {
  settings.count(key, offset, 0, most);
  settings.custom(key, {}, {}, [&](const Setting& /*setting*/) { return given = true; });
}

bool parse_features(const Setting& setting, std::vector<std::string>& features) {
  for (const std::string_view item : hal::split(items_of(setting.text), ",")) {
    const auto sides = hal::split(item, "=");
    if (sides.empty() || sides.size() > 2 || sides[0].empty()) return false;
    features.emplace_back(sides[0]);
    if (sides.size() == 2) features.back().append("=").append(sides[1]);
  }
  return true;
}

void read_controls(Settings& settings, hal::CameraOptions& camera) {
  settings.number("camera.line_rate_hz", camera.line_rate_hz, 0, 1e6);
  settings.number("camera.exposure_ms", camera.exposure_ms, 0, 1e5);
  read_offset(settings, "camera.first_sample", camera.first_sample, camera.first_sample_given,
              hal::kMostSamples);
  read_offset(settings, "camera.first_band", camera.first_band, camera.first_band_given,
              hal::kMostBands);
  settings.count("camera.packet_bytes", camera.packet_bytes, 0, UINT16_MAX);
  settings.custom("camera.features", list_of(camera.features, std::identity()),
                  "a list of NAME=VALUE, or of a command's NAME",
                  [&](const Setting& setting) { return parse_features(setting, camera.features); });

  std::string order = "auto";
  if (camera.big_endian) order = *camera.big_endian ? "big" : "little";
  settings.choice("camera.byte_order", order, {"auto", "little", "big"});
  if (order != "auto") camera.big_endian = order == "big";
  settings.either("camera.numbering", camera.keeps_numbers, "flight", "sender");
}

void read_three(Settings& settings, const char* key, std::array<double, 3>& values, double most,
                const char* meaning) {
  const std::string limit = hal::format_number(most);
  settings.custom(key, list_of(values, hal::format_number),
                  "three numbers from -" + limit + " to " + limit + ": " + meaning,
                  [&values, most](const Setting& setting) {
                    const std::vector<double> given = numbers_of(setting);
                    if (given.size() != values.size()) return false;
                    std::ranges::copy(given, values.begin());
                    return std::ranges::all_of(given,
                                               [most](double v) { return std::abs(v) <= most; });
                  });
}

void read_mount(Settings& settings, hal::Geometry& geometry) {
  settings.number("camera.field_of_view_deg", geometry.field_of_view_deg, 0, 170);
  settings.either("camera.first_sample_side", geometry.mirrored, "left", "right");
  read_three(settings, "camera.boresight_deg", geometry.boresight_deg, 360, "roll, pitch and yaw");
  read_three(settings, "camera.lever_arm_m", geometry.lever_arm_m, 100, "forward, right and down");
}

}  // namespace

void read_camera(Settings& settings, hal::CameraOptions& camera, hal::Geometry& geometry) {
  settings.include("camera.file");
  read_layout(settings, camera);
  read_controls(settings, camera);
  read_mount(settings, geometry);
}

}  // namespace swathe::config
