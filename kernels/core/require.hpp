#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace swathe::kernels {

/// Joins text and integers into a message.
template <class... Parts>
std::string join_text(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      text += std::to_string(part);
    } else {
      text += std::string_view(part);
    }
  };
  (append(parts), ...);
  return text;
}

/// Refuses bad input. The message is built only on failure, so a passing check allocates nothing.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) throw std::invalid_argument(join_text(parts...));
}

}  // namespace swathe::kernels
