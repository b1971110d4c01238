#pragma once

#include <filesystem>
#include <stdexcept>

#include "hal/storage/file.hpp"

namespace swathe::ground {

/// Calls `work`, and puts the file's name before any refusal that comes from it.
auto blaming(const std::filesystem::path& file, const auto& work) {
  try {
    return work();
  } catch (const std::invalid_argument& refusal) {
    hal::refuse_file(file, refusal.what());
  }
}

}  // namespace swathe::ground
