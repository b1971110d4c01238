#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ground/cli/compute.hpp"
#include "ground/profile/workload.hpp"

namespace swathe::ground {

/// What `swathed --check` says of the mission on one back end.
struct Verdict {
  struct Finding {
    std::string severity;
    std::string part;
    std::string reason;
    std::string text;
  };

  std::optional<bool> go = {};  ///< Nothing if swathed could not judge. The objection says why.
  std::string objection = {};
  std::optional<std::string> tier = {};
  std::vector<Finding> findings = {};
};

/// Runs the check on this machine, with the workload's lines in place of a live camera's, and with
/// no autopilot or station. `mission` is what `arguments` load, with the command's cube and model.
Verdict check_workload(const Workload& workload, const config::Mission& mission,
                       const MissionArguments& arguments, kernels::Backend backend);

}  // namespace swathe::ground
