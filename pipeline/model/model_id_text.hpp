#pragma once

#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>

namespace swathe::pipeline {

/// A model's id as people see it everywhere: eight hexadecimal digits.
inline std::string model_id_text(std::uint32_t id) {
  std::ostringstream text;
  text << std::hex << std::setfill('0') << std::setw(8) << id;
  return text.str();
}

}  // namespace swathe::pipeline
