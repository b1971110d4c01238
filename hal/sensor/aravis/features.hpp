#pragma once

#include <optional>
#include <string>

#include <arv.h>

namespace swathe::hal::aravis {

/// Of NAME=VALUE, or of a NAME alone.
std::string name_in(const std::string& assignment);

/// Cameras round exposures and rates to their clocks.
bool is_near(double got, double wanted);

/// A camera's GenICam features, by name. Reading one that it lacks or withholds gives nothing.
class Features {
 public:
  explicit Features(ArvCamera* camera) : device_(arv_camera_get_device(camera)) {}

  bool has(const char* name) const { return node(name) != nullptr; }
  std::optional<std::string> text(const char* name) const;
  std::optional<double> number(const char* name) const;
  /// The upper limit of an integer.
  gint64 most(const char* name) const;

  /// False if the camera lacks the feature or refuses the value.
  bool try_set(const char* name, const std::string& value);

  /// Writes one item of camera.features, or runs it if it is a command. Gives the camera's value
  /// if that is not the one written. Throws std::invalid_argument if the camera refuses it.
  std::optional<std::string> apply(const std::string& assignment);

 private:
  ArvGcFeatureNode* node(const char* name) const;
  bool holds(const char* name, const std::string& value) const;

  ArvDevice* device_;
};

}  // namespace swathe::hal::aravis
