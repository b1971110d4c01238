#include "hal/sensor/aravis/features.hpp"

#include <cmath>
#include <stdexcept>

#include "hal/sensor/aravis/calls.hpp"

namespace swathe::hal::aravis {
namespace {

constexpr double kRoundingShare = 0.02;

/// Aravis takes every word but "true" for false.
std::string as_boolean(const std::string& word) {
  for (const char* yes : {"true", "1", "on", "yes"}) {
    if (g_ascii_strcasecmp(word.c_str(), yes) == 0) return "true";
  }
  for (const char* no : {"false", "0", "off", "no"}) {
    if (g_ascii_strcasecmp(word.c_str(), no) == 0) return "false";
  }
  return word;
}

/// Nothing if the call fails.
template <class Function, class Node>
auto try_read(Function function, Node* node) -> std::optional<decltype(function(node, nullptr))> {
  try {
    return call<std::runtime_error>({}, function, node);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace

std::string name_in(const std::string& assignment) {
  return assignment.substr(0, assignment.find('='));
}

bool is_near(double got, double wanted) {
  return std::abs(got - wanted) <= kRoundingShare * std::abs(wanted);
}

std::optional<std::string> Features::text(const char* name) const {
  ArvGcFeatureNode* feature = node(name);
  if (feature == nullptr) return std::nullopt;
  const char* value = try_read(arv_gc_feature_node_get_value_as_string, feature).value_or(nullptr);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<double> Features::number(const char* name) const {
  ArvGcFeatureNode* feature = node(name);
  if (ARV_IS_GC_FLOAT(feature)) return try_read(arv_gc_float_get_value, ARV_GC_FLOAT(feature));
  if (!ARV_IS_GC_INTEGER(feature)) return std::nullopt;
  const auto value = try_read(arv_gc_integer_get_value, ARV_GC_INTEGER(feature));
  return value ? std::optional(double(*value)) : std::nullopt;
}

gint64 Features::most(const char* name) const {
  ArvGcFeatureNode* feature = node(name);
  if (!ARV_IS_GC_INTEGER(feature)) return G_MAXINT64;
  return try_read(arv_gc_integer_get_max, ARV_GC_INTEGER(feature)).value_or(G_MAXINT64);
}

bool Features::try_set(const char* name, const std::string& value) {
  ArvGcFeatureNode* feature = node(name);
  if (feature == nullptr) return false;
  GError* error = nullptr;
  arv_gc_feature_node_set_value_from_string(feature, value.c_str(), &error);
  const bool is_set = error == nullptr;
  g_clear_error(&error);
  return is_set;
}

std::optional<std::string> Features::apply(const std::string& assignment) {
  const std::string name = name_in(assignment);
  const std::string context = "the camera refuses camera.features " + assignment;
  ArvGcFeatureNode* feature = node(name.c_str());
  if (feature == nullptr) throw std::invalid_argument(context + ": it has none such");
  if (ARV_IS_GC_COMMAND(feature)) {
    call<std::invalid_argument>(context, arv_gc_command_execute, ARV_GC_COMMAND(feature));
    return std::nullopt;
  }
  if (name == assignment)
    throw std::invalid_argument(context + ": it is no command, and needs =VALUE");
  std::string value = assignment.substr(name.size() + 1);
  if (ARV_IS_GC_BOOLEAN(feature)) value = as_boolean(value);
  call<std::invalid_argument>(context, arv_gc_feature_node_set_value_from_string, feature,
                              value.c_str());
  // These start something, and do not stay.
  if (value == "Once" || name.starts_with("MotorShutter")) return std::nullopt;
  if (arv_gc_feature_node_get_actual_access_mode(feature) == ARV_GC_ACCESS_MODE_WO)
    return std::nullopt;
  return holds(name.c_str(), value) ? std::nullopt : text(name.c_str());
}

ArvGcFeatureNode* Features::node(const char* name) const {
  ArvGcNode* found = arv_device_get_feature(device_, name);
  return ARV_IS_GC_FEATURE_NODE(found) ? ARV_GC_FEATURE_NODE(found) : nullptr;
}

bool Features::holds(const char* name, const std::string& value) const {
  if (text(name) == value) return true;
  char* end = nullptr;
  const double wanted = g_ascii_strtod(value.c_str(), &end);
  const std::optional<double> got = number(name);
  if (!got || value.empty() || *end != '\0') return false;
  return ARV_IS_GC_FLOAT(node(name)) ? is_near(*got, wanted) : *got == wanted;
}

}  // namespace swathe::hal::aravis
