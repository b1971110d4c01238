#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace swathe::pipeline {

struct MemoryItem {
  std::string name;
  std::size_t host_bytes = 0;
  std::size_t device_bytes = 0;
};

/// Everything that will be allocated, known before any of it is.
struct MemoryPlan {
  std::vector<MemoryItem> items;

  /// Host and device together, since a Jetson has one DRAM for both.
  std::size_t total_bytes() const {
    std::size_t bytes = 0;
    for (const MemoryItem& item : items) bytes += item.host_bytes + item.device_bytes;
    return bytes;
  }
};

struct StageMemory {
  std::string name;
  std::size_t model_bytes = 0;
  std::size_t output_bytes = 0;
  std::size_t scratch_bytes = 0;  ///< Shared by all stages, so only the largest counts.
};

}  // namespace swathe::pipeline
