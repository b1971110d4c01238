#pragma once

#include "pipeline/runtime/stage_type.hpp"
#include "pipeline/training/training.hpp"

namespace swathe::pipeline {

// Each lists the stages of one file.
StageTypes prepare_stage();
StageTypes familiarity_stages();
StageTypes full_spectra_stages();
StageTypes detector_stages();
StageTypes index_stage();
StageTypes embedding_stages();
StageTypes classifier_stages();
StageTypes spatial_stages();
StageTypes context_stages();
StageTypes ridge_stages();

}  // namespace swathe::pipeline
