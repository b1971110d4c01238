#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/compress/header.hpp"

namespace swathe::kernels::ccsds123 {

struct NaiveResult {
  std::string stream;
  std::vector<std::int64_t> decoded;
};

/// The standard's formulas as they stand, one sample at a time. Values are in BSQ order.
NaiveResult encode_naively(const Header& header, const std::vector<std::int64_t>& values);

}  // namespace swathe::kernels::ccsds123
