#include "hal/pose/satellite_fix.hpp"

#include <algorithm>

namespace swathe::hal {
namespace {

constexpr unsigned kFix2d = 2;  // GPS_FIX_TYPE_2D_FIX
constexpr unsigned kLeastSatellites = 6;
constexpr unsigned kMostHdopPercent = 500;
constexpr double kSecondReceiverHoldsS = 2;
constexpr std::size_t kKeptOutages = 1024;

SatelliteFix::Quality quality_of(const mavlink::Message& message) {
  using Quality = SatelliteFix::Quality;
  const std::size_t shift = message.kind == mavlink::Kind::gps2_raw ? 4 : 0;
  const unsigned hdop = message.get<std::uint16_t>(20 + shift);
  const unsigned type = message.get<std::uint8_t>(28 + shift);
  const unsigned satellites = message.get<std::uint8_t>(29 + shift);
  if (type <= kFix2d) return type == kFix2d ? Quality::flat : Quality::none;
  const bool few = satellites > 0 && satellites < kLeastSatellites;
  const bool diluted = hdop > kMostHdopPercent && hdop != UINT16_MAX;
  return few || diluted ? Quality::weak : Quality::good;
}

}  // namespace

void SatelliteFix::note_report(const mavlink::Message& message, double time_s) {
  if (message.kind == mavlink::Kind::gps2_raw) {
    second_quality_ = quality_of(message);
    second_reported_s_ = time_s;
    return;
  }
  if (time_s - second_reported_s_ > kSecondReceiverHoldsS) second_quality_ = Quality::unreported;
  quality_ = std::max(quality_of(message), second_quality_);
  if (!is_lost()) {
    last_fix_s_ = time_s;
  } else if (!in_outage()) {
    if (outages_.size() == kKeptOutages) outages_.pop_front();
    outages_.push_back({last_fix_s_});
  }
}

void SatelliteFix::note_position(double time_s) {
  if (in_outage() && !is_lost()) outages_.back().until_s = time_s;
}

void SatelliteFix::note_reboot() {
  if (quality_ == Quality::unreported) return;
  *this = {};
  quality_ = Quality::none;
  outages_.push_back({});
}

bool SatelliteFix::was_lost_at(double time_s) const {
  const auto outage = std::ranges::upper_bound(outages_, time_s, {}, &Outage::until_s);
  return outage != outages_.end() && time_s > outage->from_s;
}

}  // namespace swathe::hal
