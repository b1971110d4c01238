#pragma once

#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "firmware/wire/message.hpp"

namespace swathe::firmware {

/// Picks what a pilot should hear from all that goes to the ground, and paces it.
class PilotMessages {
 public:
  /// MAV_SEVERITY. The gravest comes first.
  enum class Severity : std::uint8_t { error = 3, warning = 4, notice = 5, info = 6 };

  struct Text {
    Severity severity = Severity::info;
    std::string words;  ///< Of printable ASCII, and short enough for one STATUSTEXT.
  };

  void note(const AnyMessage& message);

  /// The most urgent text, if the last one was long enough ago.
  std::optional<Text> take(double now_s);

 private:
  struct News {
    std::string subject;
    Text text;
  };

  struct Finding {
    std::string name;
    std::uint64_t line = 0;
    std::optional<Alert::Place> place;
    std::pair<bool, float> strength;  ///< A detection comes before an alert, then the higher score.
  };

  void note_event(const Event& event);
  void note_finding(Finding finding);
  Text take_findings();

  std::deque<News> news_;  ///< The latest on each subject.
  Finding finding_;        ///< The strongest of those that are untold.
  std::uint64_t findings_ = 0;
  double told_s_ = -HUGE_VAL;
  double finding_told_s_ = -HUGE_VAL;
};

}  // namespace swathe::firmware
