#include "hal/storage/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace swathe::hal {
namespace {

char32_t byte_at(std::string_view bytes, std::size_t at) {
  return static_cast<unsigned char>(bytes[at]);
}

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

void append_utf8(std::string& text, char32_t code) {
  constexpr std::array<char32_t, 4> kLeads{0, 0xC0, 0xE0, 0xF0};
  constexpr std::array<char32_t, 3> kLimits{0x80, 0x800, 0x10000};
  std::size_t tail = std::ranges::upper_bound(kLimits, code) - kLimits.begin();
  text += static_cast<char>(kLeads[tail] | code >> (6 * tail));
  while (tail-- > 0) text += static_cast<char>(0x80U | (code >> (6 * tail) & 0x3FU));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    if (at + 1 >= bytes.size()) return 0;
    return byte_at(bytes, big_endian ? at : at + 1) << 8U |
           byte_at(bytes, big_endian ? at + 1 : at);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >> 10U == 0x36 && unit(at + 2) >> 10U == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3FFU) << 10U | (unit(at) & 0x3FFU));
    } else if (code >> 11U == 0x1B) {
      code = 0xFFFD;  // Half of a surrogate pair.
    }
    append_utf8(text, code);
  }
  return text;
}

/// The length of the UTF-8 sequence that `bytes` begins with, or 0 if there is none.
std::size_t utf8_length(std::string_view bytes) {
  const char32_t lead = byte_at(bytes, 0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  std::size_t length = 2;
  if (lead >= 0xE0) length = lead < 0xF0 ? 3 : 4;
  const std::string_view tail = bytes.substr(1, length - 1);
  return tail.size() == length - 1 && std::ranges::all_of(tail, is_continuation) ? length : 0;
}

std::string from_utf8_or_latin1(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const std::size_t length = utf8_length(bytes);
    if (length == 0) append_utf8(text, byte_at(bytes, 0));
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::string to_utf8(std::string_view bytes) {
  // Without a mark, UTF-16 shows by the zero half of its first character.
  const bool two_bytes = bytes.size() >= 2;
  if (two_bytes && (bytes.starts_with("\xFE\xFF") || bytes[0] == 0)) {
    return from_utf16(bytes, true);
  }
  if (two_bytes && (bytes.starts_with("\xFF\xFE") || bytes[1] == 0)) {
    return from_utf16(bytes, false);
  }
  return from_utf8_or_latin1(bytes);
}

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const char* const first = text.data();
  const char* const last = first + text.size();
  const auto [stop, error] = std::from_chars(first, last, value);
  if (error != std::errc{} || stop != last) return std::nullopt;
  return value;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  const std::string utf8 = to_utf8(bytes);
  std::string text;
  for (std::size_t at = utf8.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < utf8.size(); ++at) {
    if (utf8[at] != '\r') {
      text += utf8[at];
    } else if (utf8[at + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks{" \t\n\r\0\x1A", 6};  // Old programs pad with the last two.
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return text.substr(0, 0);
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find_first_of(separators);
    parts.push_back(trimmed(text.substr(0, end)));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::optional<double> parse_number(std::string_view text) {
  return parse_whole_text<double>(text);
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  if (const auto count = parse_whole_text<std::uint64_t>(text)) return count;
  const double value = parse_number(text).value_or(-1);
  if (value >= 0 && value <= 0x1p53 && value == std::floor(value)) {
    return static_cast<std::uint64_t>(value);
  }
  return std::nullopt;
}

std::string format_number(double value) {
  std::array<char, 64> digits{};
  char* const first = digits.data();
  const bool plain = std::abs(value) >= 1e-4 && std::abs(value) < 1e15;
  const auto style = plain ? std::chars_format::fixed : std::chars_format::general;
  return {first, std::to_chars(first, first + digits.size(), value, style).ptr};
}

std::string printable(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](unsigned char c) { return c < 0x20 || c == 0x7F; }, ' ');
  return line;
}

std::string in_quotes(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && is_continuation(text[length])) --length;
  return '"' + printable(text.substr(0, length)) + (length < text.size() ? "...\"" : "\"");
}

}  // namespace swathe::hal
