#pragma once

#include <span>
#include <vector>

#include "firmware/wire/message.hpp"

namespace swathe::firmware {

/// Leaves out each fix that those around it give closely enough. Lines without a pose are taken to
/// come at a steady rate.
std::vector<ClassTile::Fix> thin_fixes(std::span<const ClassTile::Fix> fixes);

/// A fix for each line of the tile that is not lost.
std::vector<ClassTile::Fix> fix_each_line(const ClassTile& tile);

}  // namespace swathe::firmware
