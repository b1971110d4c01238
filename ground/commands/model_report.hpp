#pragma once

#include <string>
#include <vector>

#include "ground/cli/report.hpp"
#include "pipeline/model.hpp"

namespace swathe::ground {

/// Eight hexadecimal digits.
std::string model_id_text(const pipeline::Model& model);

std::vector<std::string> stage_names(const pipeline::Tier& tier);

Report describe_model(const pipeline::Model& model);

}  // namespace swathe::ground
