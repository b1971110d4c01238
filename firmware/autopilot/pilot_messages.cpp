#include "firmware/autopilot/pilot_messages.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <utility>

#include "hal/pose/mavlink_command.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

constexpr double kTextIntervalS = 2;
constexpr double kFindingIntervalS = 10;
constexpr std::string_view kSpeaker = "Swathe: ";

/// `what` is cut short, so that `rest` stays whole.
std::string status_text(std::string_view what, std::string_view rest = {}) {
  const std::size_t room = hal::mavlink::kStatusTextBytes - kSpeaker.size();
  rest = rest.substr(0, room);
  std::string text = kernels::join_text(kSpeaker, what.substr(0, room - rest.size()), rest);
  const auto is_odd = [](unsigned char letter) {
    return letter == '_' || letter < ' ' || letter > '~';
  };
  std::ranges::replace_if(text, is_odd, ' ');
  return text;
}

}  // namespace

void PilotMessages::note(const AnyMessage& message) {
  if (const auto* event = std::get_if<Event>(&message)) return note_event(*event);
  if (const auto* alert = std::get_if<Alert>(&message)) {
    note_finding({"alert", alert->line, alert->place, {false, alert->score}});
  } else if (const auto* detection = std::get_if<Detection>(&message)) {
    note_finding({detection->name, detection->line, detection->place, {true, detection->score}});
  }
}

void PilotMessages::note_finding(Finding finding) {
  if (findings_++ == 0 || finding.strength >= finding_.strength) finding_ = std::move(finding);
}

void PilotMessages::note_event(const Event& event) {
  const std::string& kind = event.kind;
  const std::string because = event.reason.empty() ? "" : ", " + event.reason;
  News news{kind.substr(0, kind.rfind('_')), {Severity::error, status_text(kind + because)}};
  if (kind.ends_with("_degraded")) {
    news.text.severity = Severity::warning;
  } else if (kind.ends_with("_good")) {
    news.text = {Severity::info, status_text(kind)};
  } else if (kind == "dropping") {
    news.text.words = status_text("losing lines, storage is full");
  } else if (kind == "stopping") {
    news.text.words = status_text("capture has ended" + because);
  } else if (kind == "paused" && event.reason == "command") {
    news.text = {Severity::warning, status_text("capture stopped from the ground")};
  } else if (!kind.ends_with("_failed")) {
    return;
  }
  std::erase_if(news_, [&](const News& old) { return old.subject == news.subject; });
  news_.push_back(std::move(news));
}

std::optional<PilotMessages::Text> PilotMessages::take(double now_s) {
  if (now_s - told_s_ < kTextIntervalS) return {};
  const auto gravest =
      std::ranges::min_element(news_, {}, [](const News& news) { return news.text.severity; });
  const bool has_finding = findings_ > 0 && now_s - finding_told_s_ >= kFindingIntervalS;
  if (news_.empty() && !has_finding) return {};
  told_s_ = now_s;
  if (has_finding && (news_.empty() || gravest->text.severity > Severity::notice)) {
    finding_told_s_ = now_s;
    return take_findings();
  }
  Text text = std::move(gravest->text);
  news_.erase(gravest);
  return text;
}

PilotMessages::Text PilotMessages::take_findings() {
  std::ostringstream rest;
  if (const std::optional<Alert::Place>& place = finding_.place) {
    rest << std::fixed << std::setprecision(5) << ' ' << place->latitude_deg << ','
         << place->longitude_deg;
  } else {
    rest << " in line " << finding_.line;
  }
  if (const std::uint64_t others = std::exchange(findings_, 0) - 1; others > 0)
    rest << " +" << others;
  return {Severity::notice, status_text(finding_.name, rest.str())};
}

}  // namespace swathe::firmware
