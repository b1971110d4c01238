#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "firmware/wire/control.hpp"
#include "hal/formats/cube_header.hpp"

namespace swathe::firmware {

enum class PixelCoding {
  swathe,    ///< encode_cube's, which takes values of any type.
  ccsds123,  ///< CCSDS 123.0-B-2, which takes integers.
};

/// The command "pixels", which asks for a window of a raw recording.
struct PixelRequest {
  hal::Crop window;
  double max_error = 0;
  std::optional<std::uint64_t> flight = {};  ///< The one being flown, where absent.
  PixelCoding coding = PixelCoding::swathe;
};

/// The arguments are the window, and then any of `max_error=NUMBER`, `flight=ID` and `coding=NAME`.
/// Throws std::invalid_argument for anything else.
PixelRequest parse_pixel_request(const Command& command);

/// "swathe" or "ccsds123". Throws std::invalid_argument for anything else.
PixelCoding parse_pixel_coding(std::string_view name);

}  // namespace swathe::firmware
