#include "ground/maps/class_names.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <utf8proc.h>

#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

/// One spelling for text that differs only in case, width or how its accents are encoded.
std::string folded(const std::string& text) {
  const std::unique_ptr<void, void (*)(void*)> result(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  return result ? static_cast<const char*>(result.get()) : text;
}

}  // namespace

std::string class_key(std::string_view name) {
  std::string key(hal::trimmed(folded(hal::printable(name))));
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  const auto twice = std::ranges::unique(key, [](char a, char b) { return a == ' ' && b == ' '; });
  key.erase(twice.begin(), twice.end());
  return key;
}

std::string envi_class_key(std::string_view name) {
  std::string key = class_key(name);
  std::ranges::replace(key, ',', ';');
  std::ranges::replace(key, '{', '(');
  std::ranges::replace(key, '}', ')');
  return key;
}

std::string with_wide_punctuation(std::string_view name) {
  std::string wide;
  for (const char letter : name) {
    switch (letter) {
      case ',':
        wide += "\uFF0C";
        break;
      case '{':
        wide += "\uFF5B";
        break;
      case '}':
        wide += "\uFF5D";
        break;
      default:
        wide += letter;
    }
  }
  return wide;
}

}  // namespace swathe::ground
