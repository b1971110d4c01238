// What the outbox gives up at its quota and on a full disk, and the notices that list it.

#include <algorithm>
#include <set>

#include "firmware/outbox/drop_notice.hpp"
#include "firmware/outbox/outbox.hpp"
#include "firmware/outbox/stored_message.hpp"
#include "firmware/supervision/log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

/// Dropping this share of the quota at once keeps the notices few.
constexpr std::uint64_t kShedShare = 16;
/// What the database's log always has room to delete on a full disk.
constexpr std::size_t kMostShedOnFullDisk = 16;
/// A notice is small, but room is freed in whole pages.
constexpr std::uint64_t kNoticeRoomBytes = 16384;

// Merging blurs the priorities, so it waits until the notices are this share of what is held,
// within these bounds.
constexpr std::uint64_t kNoticeShare = 8;
constexpr std::uint64_t kLeastBytesToMerge = 4 << 10;
constexpr std::uint64_t kMostBytesLeftUnmerged = 32 << 10;
/// Merging holds them all in memory.
constexpr std::uint64_t kMostBytesMergedAtOnce = 1 << 20;

bool is_droppable(const OutboxEntry& entry) {
  return entry.role == OutboxEntry::Role::ordinary && !entry.payload.empty();
}

}  // namespace

std::uint64_t Outbox::current_quota() const {
  return in_memory_ ? std::min(quota_bytes_, kMemoryQuotaBytes) : quota_bytes_;
}

void Outbox::keep_within_quota() {
  const std::uint64_t quota = current_quota();
  while (state_.bytes > quota) {
    Dropped notice{quota < quota_bytes_ ? "disk" : "quota"};
    shed(state_.bytes - quota + quota / kShedShare, kMostDroppedMessages, Priority::event, notice);
    report(notice);
    if (quota == quota_bytes_) state_.dropped_at_quota += count_messages(notice);
    if (count_messages(notice) < kMostDroppedMessages) break;
  }
}

/// Gives up the group's own members only where older ones, as urgent or less so, left no room.
bool Outbox::add_on_full_disk(Group group) {
  std::set<Priority, std::greater<>> priorities;
  for (const OutboxEntry& product : group) {
    if (is_droppable(product)) priorities.insert(product.priority);
  }
  const std::uint64_t dropped_before = state_.dropped;
  const bool added = std::ranges::any_of(
                         priorities, [&](Priority kept) { return add_by_shedding(group, kept); }) ||
                     add_by_shedding(group, {});
  if (!added) {
    note_trouble(hal::PartState::failed, "full",
                 "the disk of storage.dir is full and nothing more can be dropped, so mapping "
                 "waits; make room on it");
  } else if (state_.dropped > dropped_before) {
    note_trouble(hal::PartState::degraded, "full",
                 "the disk of storage.dir is full, so the outbox drops the least urgent messages; "
                 "make room on it");
  }
  return added;
}

/// Members that are less urgent than `least_urgent_kept` are listed as dropped. Without it, all
/// ordinary members are, and their notice may take the room of any other message.
bool Outbox::add_by_shedding(Group group, std::optional<Priority> least_urgent_kept) {
  const auto is_dropped = [&](const OutboxEntry& product) {
    return is_droppable(product) && (!least_urgent_kept || product.priority > *least_urgent_kept);
  };
  const auto add_group = [&] {
    Dropped notice{"disk"};
    for (const OutboxEntry& product : group) {
      if (!is_dropped(product)) {
        insert(product);
        continue;
      }
      FlightRecord& flight = advance_flight(product);
      add_to_notice(notice, {flight.id, flight.next_sequence++}, product.priority, product.payload);
    }
    report(notice);
    keep_within_quota();
  };
  std::uint64_t wanted_bytes = kNoticeRoomBytes;
  for (const OutboxEntry& product : group)
    wanted_bytes += is_dropped(product) ? 0 : product.payload.size();
  const auto make_room = [&] {
    Dropped notice{"disk"};
    shed(wanted_bytes, kMostShedOnFullDisk, least_urgent_kept.value_or(Priority::event), notice);
    report(notice);
  };

  // A message that is larger than the log never fits, and must not push out all the others.
  const std::uint64_t floor_bytes = bytes() - std::min(bytes(), 3 * wanted_bytes);
  while (!try_change(add_group)) {
    const std::size_t messages = size();
    const std::uint64_t held_bytes = bytes();
    if (held_bytes < floor_bytes || !try_change(make_room)) return false;
    if (size() >= messages && bytes() >= held_bytes) return false;
  }
  return true;
}

/// Drops until it has freed `bytes` or dropped `messages`, sparing what is above `most_urgent`.
void Outbox::shed(std::uint64_t bytes, std::size_t messages, Priority most_urgent,
                  Dropped& notice) {
  const std::uint64_t goal = state_.bytes - std::min(state_.bytes, bytes);
  for (auto level = static_cast<int>(Priority::bulk); level >= static_cast<int>(most_urgent);
       --level) {
    for (std::uint64_t after = 0; state_.bytes > goal && messages > 0;) {
      PacketId id;
      std::string payload;
      {
        hal::Rows row = database_.query(
            "SELECT id, flight, sequence, bytes FROM packets WHERE priority = ? AND id > ? "
            "AND NOT essential ORDER BY id LIMIT 1",
            std::uint64_t(level), after);
        if (!row.next()) break;
        after = row.number(0);
        id = {row.number(1), row.number(2)};
        payload = unseal_intact(row.bytes(3)).value_or(Packet{}).payload;
      }
      // The first release stored its notices as ordinary messages.
      if (Priority(level) == Priority::event && decode_as<Dropped>(payload)) continue;
      add_to_notice(notice, id, Priority(level), payload);
      erase(id);
      --messages;
    }
    // A more urgent message goes only if it must, and not for the sake of a margin.
    if (!notice.runs.empty() && state_.bytes < current_quota()) return;
  }
}

void Outbox::report(const Dropped& notice) {
  state_.dropped += count_messages(notice);
  if (!notice.runs.empty() && flight() != 0) insert({encode_message(notice)}, Kind::notice);
}

void Outbox::drop_damaged(const PacketId& message, Priority priority) {
  log_warning(kernels::join_text("message ", message.sequence, " of flight ",
                                 flight_name(message.flight),
                                 " was damaged on disk and is dropped"));
  note_trouble(hal::PartState::degraded, "damaged",
               "messages were damaged in the outbox and are lost; the disk may be failing");
  try_change([&] {
    erase(message);
    report({"damage", {{message.flight, message.sequence, 1, priority}}});
  });
}

/// Notices are never dropped, since the ground would wait for ever for what they list. When they
/// have grown many, fewer take their place. Those need new numbers, since the ground may already
/// have an old one, and so they list the old ones too.
void Outbox::merge_notices() {
  merged_notice_bytes_ = std::min(merged_notice_bytes_, state_.notice_bytes);
  const std::uint64_t allowed_bytes =
      std::clamp(bytes() / kNoticeShare, kLeastBytesToMerge, kMostBytesLeftUnmerged);
  if (flight() == 0 || state_.notice_bytes <= std::max(allowed_bytes, 2 * merged_notice_bytes_))
    return;
  try_change([this] {
    std::map<std::string, Dropped> by_reason;
    std::vector<PacketId> replaced;
    {
      hal::Rows row = database_.query(
          "SELECT bytes FROM packets WHERE priority = 0 AND essential = ? ORDER BY id",
          std::uint64_t(Kind::notice));
      for (std::uint64_t read_bytes = 0; read_bytes < kMostBytesMergedAtOnce && row.next();) {
        const Packet packet = unseal_intact(row.bytes(0)).value_or(Packet{});
        const std::optional<Dropped> notice = decode_as<Dropped>(packet.payload);
        if (!notice) continue;
        read_bytes += packet.payload.size();
        const Envelope& envelope = packet.envelope;
        replaced.push_back({envelope.flight, envelope.sequence});
        Dropped& all = by_reason.try_emplace(notice->reason, Dropped{notice->reason}).first->second;
        all.runs.insert(all.runs.end(), notice->runs.begin(), notice->runs.end());
        // Nothing is lost with it, so it must not make the run that it joins look more urgent.
        all.runs.push_back({envelope.flight, envelope.sequence, 1, Priority::bulk});
      }
    }
    for (const PacketId& id : replaced) erase(id);
    state_.dropped += replaced.size();
    for (auto& [reason, all] : by_reason) {
      for (const Dropped& notice : merge(std::move(all)))
        insert({encode_message(notice)}, Kind::notice);
    }
  });
  merged_notice_bytes_ = state_.notice_bytes;
}

}  // namespace swathe::firmware
