#include "pipeline/stages/tables.hpp"

namespace swathe::pipeline {

StageTypes built_in_stages() {
  StageTypes stages;
  for (const auto table :
       {prepare_stage, familiarity_stages, full_spectra_stages, detector_stages, index_stage,
        embedding_stages, classifier_stages, spatial_stages, context_stages, ridge_stages}) {
    stages.merge(table());
  }
  return stages;
}

}  // namespace swathe::pipeline
