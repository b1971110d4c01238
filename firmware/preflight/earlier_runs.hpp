#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "firmware/flight_options.hpp"
#include "firmware/preflight/findings.hpp"

// What earlier runs have left in storage.dir. Nothing here changes it.
namespace swathe::firmware {

struct Waiting {
  std::size_t messages = 0;  ///< In the outbox.
  std::uint64_t outbox_bytes = 0;
  std::uint64_t deferred_lines = 0;
  std::uint64_t deferred_bytes = 0;
  bool is_in_use = false;  ///< By another swathed, whose devices the check must leave alone.
};

/// Also finds stores that are damaged, in use or not this user's, as the part "disk".
Waiting read_waiting(const std::filesystem::path& storage_dir, Findings& findings);

/// The mission as earlier commands have changed it.
struct InForce {
  pipeline::GovernorSettings governor;
  std::optional<pipeline::Model> model = {};  ///< One that was uploaded.
  std::vector<std::string> commands = {};     ///< Such as "budget power_w=8".
};

/// Each command that makes a difference is also a finding, of the part "commands".
InForce read_in_force(const FlightOptions& options, const pipeline::Model& model,
                      const hal::MeterInfo& meters, Findings& findings);

}  // namespace swathe::firmware
