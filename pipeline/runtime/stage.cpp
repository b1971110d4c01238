#include "pipeline/runtime/stage.hpp"

#include <stdexcept>
#include <utility>

#include "pipeline/stages/built_in.hpp"

namespace swathe::pipeline {
namespace {

StageTable& registry() {
  static StageTable stages = [] {
    StageTable table;
    add_prepare_stage(table);
    add_familiarity_stages(table);
    add_spectra_stages(table);
    add_embedding_stages(table);
    add_classifier_stages(table);
    add_spatial_stages(table);
    return table;
  }();
  return stages;
}

}  // namespace

const Stage& find_stage(std::string_view name) {
  if (const auto entry = registry().find(name); entry != registry().end()) return *entry->second;
  std::string known;
  for (const auto& entry : registry()) known += (known.empty() ? "" : ", ") + entry.first;
  throw std::invalid_argument(
      kernels::join_text("there is no stage '", name, "'; this program has ", known));
}

void register_stage(std::string name, std::unique_ptr<const Stage> stage) {
  kernels::require(!registry().contains(name), "there is already a stage '", name, "'");
  registry().emplace(std::move(name), std::move(stage));
}

}  // namespace swathe::pipeline
