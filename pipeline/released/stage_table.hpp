#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "pipeline/released/stage.hpp"

namespace swathe::pipeline {

using StageTable = std::map<std::string, std::unique_ptr<const Stage>, std::less<>>;

void add_prepare_stage(StageTable& table);
void add_familiarity_stages(StageTable& table);
void add_spectra_stages(StageTable& table);
void add_embedding_stages(StageTable& table);
void add_classifier_stages(StageTable& table);
void add_spatial_stages(StageTable& table);

namespace released {

/// A stage of today's kind as a Stage. It plans anew for each tile, and so allocates on the host.
std::unique_ptr<const Stage> as_stage(std::string_view name);

}  // namespace released
}  // namespace swathe::pipeline
