#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>

#include "ground/cluster/cluster.hpp"
#include "hal/formats/cube_header.hpp"
#include "kernels/segment/spread.hpp"

// RHSEG over ranks.
namespace swathe::ground {

/// Reads and merges sections of a cube's window. It opens nothing until it is briefed.
std::unique_ptr<Worker> section_worker(std::filesystem::path cube, std::optional<hal::Crop> window,
                                       std::size_t threads);

void brief_sections(Cluster& cluster, Worker& own, kernels::Backend backend);

/// What kernels::segment would give. `exec` merges the levels above the sections.
kernels::Hierarchy segment_on(Cluster& cluster, Worker& own, kernels::Executor& exec,
                              const kernels::SpreadJob& job);

}  // namespace swathe::ground
