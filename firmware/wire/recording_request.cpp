#include "firmware/wire/recording_request.hpp"

#include <charconv>
#include <span>

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

void parse_lines(std::string_view text, RecordingRequest& request) {
  const std::size_t comma = text.find(',');
  const std::uint64_t first = hal::parse_count(text.substr(0, comma)).value_or(kMostFlightLines);
  const std::uint64_t count = hal::parse_count(text.substr(comma + 1)).value_or(0);
  kernels::require(comma != std::string_view::npos && first < kMostFlightLines && count >= 1 &&
                       count <= kMostFlightLines,
                   "the lines are ", hal::in_quotes(text), "; they must be FIRST,COUNT");
  request.first_line = first;
  request.end_line = first + count;
}

}  // namespace

RecordingRequest parse_recording_request(const Command& command) {
  RecordingRequest request;
  std::span options(command.arguments);
  if (command.name == "suggest") {
    const std::string count = options.empty() ? "" : options.front();
    request.count = hal::parse_count(count).value_or(0);
    kernels::require(request.count >= 1 && request.count <= kMostSuggestions, "the count is ",
                     hal::in_quotes(count), "; it must be from 1 to ", kMostSuggestions);
    options = options.subspan(1);
  }
  for (const std::string_view option : options) {
    const std::string_view value = option.substr(option.find('=') + 1);
    if (option.starts_with("lines=") && command.name != "teach") {
      parse_lines(value, request);
    } else if (option.starts_with("flight=") && command.name != "remap") {
      request.flight = parse_flight(value);
    } else {
      kernels::require(option == "force" && command.name == "teach", command.name,
                       " has no option ", hal::in_quotes(option));
      request.force = true;
    }
  }
  return request;
}

std::uint64_t parse_flight(std::string_view text) {
  std::uint64_t flight = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), flight, 16).ptr;
  kernels::require(text.size() == 16 && end == text.data() + text.size(), "the flight is ",
                   hal::in_quotes(text), "; it must be 16 hexadecimal digits");
  return flight;
}

}  // namespace swathe::firmware
