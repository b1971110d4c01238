#include "hal/text/text.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <memory>
#include <system_error>

#include <iconv.h>
#include <utf8proc.h>

namespace swathe::hal {
namespace {

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// `bytes` as UTF-8, with U+FFFD for each unit that means nothing in `encoding`.
std::string converted(std::string_view bytes, const char* encoding, std::size_t unit_bytes) {
  const std::unique_ptr<void, int (*)(iconv_t)> state(iconv_open("UTF-8", encoding), iconv_close);
  if (reinterpret_cast<std::intptr_t>(state.get()) == -1) {
    throw std::system_error(errno, std::generic_category(), std::string("iconv from ") + encoding);
  }
  std::string text;
  std::array<char, 32768> block{};
  char* in = const_cast<char*>(bytes.data());
  for (std::size_t left = bytes.size() - bytes.size() % unit_bytes; left > 0;) {
    char* out = block.data();
    std::size_t room = block.size();
    const bool stuck = iconv(state.get(), &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG;
    text.append(block.data(), out);
    if (stuck) {
      text += "\uFFFD";
      in += unit_bytes;
      left -= unit_bytes;
    }
  }
  return text;
}

/// Detectors such as uchardet and ICU's guess one encoding from a whole file's statistics, so they
/// misread a file with few accents, or one that was edited in two encodings.
std::string to_utf8(std::string_view bytes) {
  // Without a mark, UTF-16 shows by the zero half of its first character.
  if (bytes.size() >= 2) {
    if (bytes.starts_with("\xFE\xFF") || bytes[0] == 0) return converted(bytes, "UTF-16BE", 2);
    if (bytes.starts_with("\xFF\xFE") || bytes[1] == 0) return converted(bytes, "UTF-16LE", 2);
  }
  std::string text;
  std::array<std::string, 256> strays;  // What each byte that is not UTF-8 means, once it is met.
  while (!bytes.empty()) {
    const auto* const first = reinterpret_cast<const utf8proc_uint8_t*>(bytes.data());
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(first, std::ssize(bytes), &code);
    std::string& stray = strays[*first];
    if (length < 0 && stray.empty()) stray = converted(bytes.substr(0, 1), "CP1252", 1);
    text += length < 0 ? stray : bytes.substr(0, length);
    bytes.remove_prefix(length < 0 ? 1 : length);
  }
  return text;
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
