#pragma once

#include <filesystem>
#include <string>

#include "ground/calibration/defects.hpp"
#include "ground/cli/files.hpp"
#include "ground/cli/report.hpp"

namespace swathe::ground {

/// Cubes from one camera. Any may be empty, and `white` and `flat` exclude each other.
struct Captures {
  std::filesystem::path dark;
  std::filesystem::path white;
  std::filesystem::path flat;
  double panel_reflectance = 1;
};

struct MadeFrames {
  Report findings;
  std::string mission_lines;  ///< YAML that uses the frames from any folder.
};

/// Writes the frames into `folder`, with a calibration.yaml that names them.
MadeFrames make_frames(const Captures& captures, const DefectOptions& options,
                       const std::filesystem::path& folder, Files& files);

}  // namespace swathe::ground
