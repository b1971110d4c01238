#pragma once

#include <string>
#include <utility>
#include <vector>

#include "hal/condition/condition.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

enum class Severity { warning, no_go };

/// Something that is wrong before launch. docs/preflight.md lists the parts and reasons.
struct Finding {
  Severity severity = Severity::warning;
  std::string part;
  std::string reason;  ///< A word for programs.
  std::string text;    ///< What is wrong, and what to do.
};

class Findings {
 public:
  template <class... Text>
  void add(Severity severity, std::string part, std::string reason, const Text&... text) {
    all_.push_back({severity, std::move(part), std::move(reason), kernels::join_text(text...)});
  }
  /// A part that has failed is a no-go, and one that is degraded a warning.
  void add(const hal::Condition& condition);

  const std::vector<Finding>& all() const { return all_; }
  /// A part has failed if it has a no-go, and is degraded if it has a warning.
  hal::Condition condition_of(const std::string& part) const;
  /// Every no-go on one line. Empty means go.
  std::string objection() const;

 private:
  std::vector<Finding> all_;
};

constexpr Severity no_go_if(bool is_fatal) {
  return is_fatal ? Severity::no_go : Severity::warning;
}

}  // namespace swathe::firmware
