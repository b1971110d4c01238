#pragma once

#include <span>
#include <string>

#include "ground/cli/report.hpp"
#include "ground/profile/measure.hpp"

namespace swathe::ground {

/// Every figure. docs/profiling.md lists the keys.
Report profile_report(const Workload& workload, const config::Mission& mission,
                      std::span<const BackendProfile> backends);

/// A row for each tier and back end, for the terminal.
std::string profile_table(const Workload& workload, std::span<const BackendProfile> backends);

/// Each back end's verdict, and a line for each finding.
std::string profile_verdicts(std::span<const BackendProfile> backends);

/// In Chrome's trace event format, which Perfetto opens.
std::string profile_trace(std::span<const BackendProfile> backends);

/// One page that needs no other file and no network.
std::string profile_page(const Report& profile);

}  // namespace swathe::ground
