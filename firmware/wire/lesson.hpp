#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/wire/message.hpp"
#include "kernels/core/views.hpp"

namespace swathe::firmware {

/// The data of the command "teach". It takes about four bytes a label.
struct Lesson {
  struct Mark {
    std::uint64_t line = 0;
    std::size_t sample = 0;
    kernels::Label label = kernels::kNoData;

    auto operator<=>(const Mark&) const = default;
  };

  /// Teaching uses no more labels than this.
  static constexpr std::size_t kMostMarks = 2048;

  std::vector<Mark> marks;
  std::vector<Manifest::Class> new_classes = {};  ///< Their labels follow those of the legend.
};

/// `names` are those of the legend that its labels go by. Throws std::invalid_argument for too many
/// labels.
std::string encode_lesson(Lesson lesson, std::span<const std::string> names);

/// Gives it in the labels of this legend, which may have grown since. Throws std::invalid_argument
/// if it is malformed, or was made for another legend.
Lesson decode_lesson(std::string_view bytes, std::span<const std::string> names);

}  // namespace swathe::firmware
