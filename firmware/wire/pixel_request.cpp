#include "firmware/wire/pixel_request.hpp"

#include <span>

#include "firmware/wire/recording_request.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

double parse_max_error(std::string_view text) {
  const double error = hal::parse_number(text).value_or(-1);
  kernels::require(error >= 0 && error <= 1e300, "the maximum error is ", hal::in_quotes(text),
                   "; it must be a number from 0 to 1e300");
  return error;
}

}  // namespace

PixelCoding parse_pixel_coding(std::string_view name) {
  if (name == "ccsds123") return PixelCoding::ccsds123;
  kernels::require(name == "swathe", "the coding is ", hal::in_quotes(name),
                   "; it must be swathe or ccsds123");
  return PixelCoding::swathe;
}

PixelRequest parse_pixel_request(const Command& command) {
  const std::string window = command.arguments.empty() ? "" : command.arguments.front();
  const std::optional<hal::Crop> crop = hal::parse_crop(window);
  kernels::require(crop.has_value(), "the window is ", hal::in_quotes(window),
                   "; it must be LINE,SAMPLE,LINES,SAMPLES");
  PixelRequest request{crop.value()};
  for (const std::string_view option : std::span(command.arguments).subspan(1)) {
    const std::string_view value = option.substr(option.find('=') + 1);
    if (option.starts_with("max_error=")) {
      request.max_error = parse_max_error(value);
    } else if (option.starts_with("coding=")) {
      request.coding = parse_pixel_coding(value);
    } else {
      kernels::require(option.starts_with("flight="), "pixels has no option ",
                       hal::in_quotes(option));
      request.flight = parse_flight(value);
    }
  }
  return request;
}

}  // namespace swathe::firmware
