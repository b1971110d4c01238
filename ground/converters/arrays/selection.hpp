#pragma once

#include <span>
#include <string>

#include "ground/converters/arrays/array_cube.hpp"

namespace swathe::ground {

/// What the user asked for, as swathe passes it: FILE OUT.hdr VARIABLE AXES cube|map.
struct ArrayRequest {
  std::filesystem::path file;
  std::filesystem::path output;
  std::string variable;  ///< May be empty, as may `axes`.
  std::string axes;
  bool wants_map = false;
};

ArrayRequest array_request_of(std::span<const std::string> arguments);

/// The array that the request names, or the only one that suits it, with its axes and bands.
ArrayCube select_cube(ArrayFile file, const ArrayRequest& request);

}  // namespace swathe::ground
