#pragma once

#include <cstdint>
#include <optional>

#include "firmware/wire/control.hpp"
#include "hal/formats/cube_header.hpp"

namespace swathe::firmware {

/// The command "pixels", which asks for a window of a raw recording.
struct PixelRequest {
  hal::Crop window;
  double max_error = 0;
  std::optional<std::uint64_t> flight = {};  ///< The one being flown, where absent.
};

/// The arguments are the window, and then any of `max_error=NUMBER` and `flight=ID`. Throws
/// std::invalid_argument for anything else.
PixelRequest parse_pixel_request(const Command& command);

}  // namespace swathe::firmware
