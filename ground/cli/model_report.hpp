#pragma once

#include <string>
#include <vector>

#include "ground/cli/report.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/training/tune.hpp"

namespace swathe::ground {

/// Eight hexadecimal digits.
std::string model_id_text(const pipeline::Model& model);

std::vector<std::string> stage_names(const pipeline::Tier& tier);

/// A row for each tier, with its accuracy.
std::vector<Report> describe_tiers(const pipeline::Model& model);

/// A row for each chain that was tried.
std::vector<Report> describe_tuning(const pipeline::Tuning& tuning);

Report describe_model(const pipeline::Model& model);

}  // namespace swathe::ground
