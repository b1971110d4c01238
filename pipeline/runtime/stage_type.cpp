#include "pipeline/runtime/stage_type.hpp"

#include <stdexcept>

namespace swathe::pipeline {
namespace {

StageTypes& registered_stages() {
  static StageTypes stages = built_in_stages();
  return stages;
}

}  // namespace

const StageTypes& stage_types() {
  return registered_stages();
}

const StageType& find_stage_type(std::string_view name) {
  if (const auto entry = stage_types().find(name); entry != stage_types().end())
    return entry->second;
  std::string known;
  for (const auto& entry : stage_types()) known += (known.empty() ? "" : ", ") + entry.first;
  throw std::invalid_argument(
      kernels::join_text("there is no stage '", name, "'; this program has ", known));
}

void register_stage_type(std::string name, StageType type) {
  kernels::require(!stage_types().contains(name), "there is already a stage '", name, "'");
  registered_stages().emplace(std::move(name), std::move(type));
}

}  // namespace swathe::pipeline
