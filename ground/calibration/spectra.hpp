#pragma once

#include <filesystem>

#include "ground/cli/report.hpp"
#include "hal/formats/cube_reader.hpp"
#include "kernels/core/executor.hpp"
#include "pipeline/model/fitted_stage.hpp"

namespace swathe::ground {

/// Writes the spectra that a prepare stage would whiten, as 32-bit floats. A pixel without data is
/// NaN in every band.
Report write_spectra(kernels::Executor& exec, hal::CubeReader& cube,
                     const pipeline::FittedStage& prepare, const std::filesystem::path& output);

}  // namespace swathe::ground
