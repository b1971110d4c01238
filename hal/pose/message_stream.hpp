#pragma once

#include <limits>
#include <optional>

#include "hal/pose/mavlink.hpp"

namespace swathe::hal {

/// One kind of message that an autopilot should send regularly: how it comes, and what to ask for.
class MessageStream {
 public:
  /// After this long without a message, a stream or its sender has stopped.
  static constexpr double kSilentS = 3;

  MessageStream(mavlink::Kind kind, float wanted_hz)
      : kind_(kind), wanted_hz_(wanted_hz), asked_hz_(wanted_hz) {}

  mavlink::Kind kind() const { return kind_; }

  void note_message(double now_s);
  bool is_coming(double now_s) const { return now_s - heard_s_ < kSilentS; }
  /// As measured over two seconds.
  std::optional<double> rate_hz() const { return rate_hz_; }

  /// To be called once a second. Gives a rate to ask for, while under half of it comes.
  std::optional<float> next_request_hz();
  /// A refused rate is halved. ArduPilot tells the pilot of each refusal, so none is soon repeated.
  void note_answer(bool accepted);
  /// Ends any pause between requests, for an autopilot that may have forgotten them.
  void ask_again() { pause_s_ = unanswered_ = 0; }

 private:
  mavlink::Kind kind_;
  float wanted_hz_;
  float asked_hz_;
  int pause_s_ = 0;
  int unanswered_ = 0;
  int since_request_ = 0;

  double heard_s_ = -std::numeric_limits<double>::infinity();
  double window_start_s_ = 0;
  int in_window_ = 0;
  std::optional<double> rate_hz_;
};

}  // namespace swathe::hal
