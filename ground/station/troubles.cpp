#include "ground/station/troubles.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "hal/database/database.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

constexpr const char* kStationPart = "station";
constexpr std::chrono::minutes kNotedFor{10};
constexpr std::chrono::seconds kHeldFor{30};
/// On a disk that is nearly full, writes fail and succeed by turns.
constexpr std::chrono::seconds kClearedAfter{3};

bool lacks_room(const std::exception& fault) {
  const auto* error = dynamic_cast<const std::system_error*>(&fault);
  if (error == nullptr) return dynamic_cast<const hal::DiskFull*>(&fault) != nullptr;
  const int cause = error->code().value();
  return cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

}  // namespace

void Troubles::note(const std::string& topic, std::string reason, std::string text) {
  entries_.erase(topic);
  raise(topic, {kStationPart, hal::PartState::degraded, std::move(reason), std::move(text)},
        clock_.now() + kNotedFor);
}

void Troubles::hold(const std::string& topic, std::string reason, std::string text) {
  raise(topic, {kStationPart, hal::PartState::degraded, std::move(reason), std::move(text)},
        clock_.now() + kHeldFor);
}

void Troubles::fail(const std::string& topic, std::string_view what, const std::exception& fault) {
  const bool is_full = lacks_room(fault);
  raise(topic,
        {kStationPart, hal::PartState::failed, is_full ? "full" : "unwritable",
         kernels::join_text("cannot ", what, is_full ? ", because the disk is full" : "", " (",
                            fault.what(), "). The station keeps trying")},
        std::chrono::nanoseconds::max());
}

void Troubles::clear(const std::string& topic) {
  if (const auto found = entries_.find(topic); found != entries_.end())
    found->second.until = std::min(found->second.until, clock_.now() + kClearedAfter);
}

void Troubles::raise(const std::string& topic, hal::Condition condition,
                     std::chrono::nanoseconds until) {
  Entry& entry = entries_[topic];
  entry.until = until;
  if (entry.condition.reason == condition.reason) return;
  warn(condition.text);
  news_.begun.push_back(condition);
  news_.list_changed = true;
  entry.condition = std::move(condition);
}

std::vector<hal::Condition> Troubles::list() const {
  std::vector<hal::Condition> conditions;
  for (const auto& [topic, entry] : entries_) conditions.push_back(entry.condition);
  std::ranges::stable_sort(conditions, std::greater{}, &hal::Condition::state);
  return conditions;
}

Troubles::News Troubles::take_news() {
  const auto is_over = [now = clock_.now()](const auto& entry) { return entry.second.until < now; };
  if (std::erase_if(entries_, is_over) > 0) news_.list_changed = true;
  return std::exchange(news_, {});
}

}  // namespace swathe::ground
