#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "firmware/wire/control.hpp"
#include "firmware/wire/limits.hpp"

namespace swathe::firmware {

/// What the commands "suggest", "teach" and "remap" ask of a raw recording.
struct RecordingRequest {
  std::size_t count = 0;  ///< Of pixels to suggest.
  std::uint64_t first_line = 0;
  std::uint64_t end_line = kMostFlightLines;
  std::optional<std::uint64_t> flight = {};  ///< The one being flown, where absent.
  bool force = false;
};

/// "suggest" takes a count, and then `lines=FIRST,COUNT` and `flight=ID` as options. "teach" takes
/// `flight=ID` and `force`, and "remap" takes `lines=FIRST,COUNT`. Throws std::invalid_argument for
/// anything else.
RecordingRequest parse_recording_request(const Command& command);

/// From 16 hexadecimal digits. Throws std::invalid_argument for anything else.
std::uint64_t parse_flight(std::string_view text);

}  // namespace swathe::firmware
