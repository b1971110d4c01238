#include "hal/pose/message_stream.hpp"

#include <algorithm>
#include <utility>

namespace swathe::hal {
namespace {

constexpr double kRateWindowS = 2;
constexpr float kLeastRateHz = 1;
constexpr int kTriesForEachRate = 3;
constexpr int kRequestPauseS = 10;
constexpr int kRefusedPauseS = 60;

}  // namespace

void MessageStream::note_message(double now_s) {
  ++since_request_;
  ++in_window_;
  const bool resumes = !is_coming(now_s);
  heard_s_ = now_s;
  if (!resumes && now_s - window_start_s_ < kRateWindowS) return;
  rate_hz_ = resumes ? std::nullopt : std::optional(in_window_ / (now_s - window_start_s_));
  window_start_s_ = now_s;
  in_window_ = 0;
}

std::optional<float> MessageStream::next_request_hz() {
  const bool enough = static_cast<float>(std::exchange(since_request_, 0)) >= asked_hz_ / 2;
  pause_s_ = std::max(pause_s_ - 1, 0);
  if (enough) ask_again();
  if (enough || pause_s_ > 0) return std::nullopt;
  // No answer may be a refusal or a broken wire, so it lowers the rate only once.
  if (++unanswered_ > kTriesForEachRate) asked_hz_ = std::min(asked_hz_, wanted_hz_ / 2);
  if (unanswered_ >= 2 * kTriesForEachRate) pause_s_ = kRequestPauseS;
  return asked_hz_;
}

void MessageStream::note_answer(bool accepted) {
  unanswered_ = 0;
  pause_s_ = accepted ? kRequestPauseS : 0;
  if (accepted) return;
  asked_hz_ /= 2;
  if (asked_hz_ >= kLeastRateHz) return;
  asked_hz_ = wanted_hz_;
  pause_s_ = kRefusedPauseS;
}

}  // namespace swathe::hal
