#pragma once

#include <filesystem>

namespace swathe::ground {

/// Refuses a MATLAB file of version 5 to 7 that is cut short or fails a checksum. matio would read
/// it without a word, and make up the values that it lacks.
void require_whole_elements(const std::filesystem::path& path);

}  // namespace swathe::ground
