#pragma once

#include <optional>

#include "ground/converters/arrays/selection.hpp"

namespace swathe::ground {

/// The cube of a PRISMA product, which keeps all that describes it in the file's own attributes.
/// Nothing for another file, or where the request names another array or states the axes.
std::optional<ArrayCube> prisma_cube(const ArrayFile& file, const ArrayRequest& request);

}  // namespace swathe::ground
