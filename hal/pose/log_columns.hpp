#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "hal/formats/csv.hpp"

/// The headings that tools give to the columns of a pose log, and the units that they state.
namespace swathe::hal::pose_log {

/// What is read from one file.
enum class Part : std::uint8_t { poses, positions, attitudes };

enum Column : std::uint8_t {
  kLatitude,
  kLongitude,
  kAltitude,
  kRoll,  // These three also accept a quaternion's headings, so that either form will do.
  kPitch,
  kYaw,
  kWander,
  kQ0,
  kQ1,
  kQ2,
  kQ3,
  kQ4,
  kQw,
  kQx,
  kQy,
  kQz,
  kLine,
  kTime,
  kOtherTime,  // For a log whose first time is too coarse, or has no unit.
  kFixType,    // MAVLink's: 3 and above are 3D fixes.
  kFixFlag,    // 0 is no fix.
  kStatus,     // ArduPilot's name for the fix type. Others mean other things by it.
  kNorthOrSouth,
  kEastOrWest,
  kInstance,       // Of ArduPilot's receivers or filters.
  kArduPilotSign,  // Columns that only show which tool wrote the log.
  kPx4Sign,
  kMavlinkSign,
  kColumnCount
};

struct Columns {
  std::vector<CsvColumn> csv;
  /// For each heading that states a unit: that unit in degrees of latitude or longitude, metres,
  /// radians or seconds.
  std::map<std::string, double> units;
};

/// `above_sea_level` chooses between altitudes whose headings say what they are measured from.
Columns log_columns(Part part, bool above_sea_level);

}  // namespace swathe::hal::pose_log
