#include "firmware/outbox/drop_notice.hpp"

#include <algorithm>
#include <utility>

#include "firmware/outbox/stored_message.hpp"

namespace swathe::firmware {
namespace {

bool follows(const Dropped::Run& next, const Dropped::Run& run) {
  return next.flight == run.flight && next.priority == run.priority &&
         next.first_sequence == run.first_sequence + run.messages &&
         (next.lines == 0) == (run.lines == 0) && next.first_line == run.first_line + run.lines;
}

bool can_join(const Dropped::Run& run, const Dropped::Run& next) {
  return next.flight == run.flight && next.first_sequence == run.first_sequence + run.messages &&
         run.messages + next.messages <= kMostDroppedMessages &&
         (run.lines == 0 || next.lines == 0 || next.first_line == run.first_line + run.lines);
}

}  // namespace

void add_to_notice(Dropped& notice, const PacketId& id, Priority priority,
                   std::string_view payload) {
  ClassTile tile = decode_as<ClassTile>(payload).value_or(ClassTile{});
  if (tile.remapped) tile = {};  // The ground keeps the older labels, and so lacks no line.
  const Dropped::Run run{id.flight, id.sequence, 1, priority, tile.first_line, tile.lines};
  if (notice.runs.empty() || !follows(run, notice.runs.back())) {
    notice.runs.push_back(run);
  } else {
    ++notice.runs.back().messages;
    notice.runs.back().lines += run.lines;
  }
}

std::size_t count_messages(const Dropped& notice) {
  std::size_t messages = 0;
  for (const Dropped::Run& run : notice.runs) messages += run.messages;
  return messages;
}

std::vector<Dropped> merge(Dropped notice) {
  std::ranges::sort(notice.runs, {}, [](const Dropped::Run& run) {
    return std::pair(run.flight, run.first_sequence);
  });
  std::vector<Dropped::Run> joined;
  for (const Dropped::Run& next : notice.runs) {
    if (joined.empty() || !can_join(joined.back(), next)) {
      joined.push_back(next);
      continue;
    }
    Dropped::Run& run = joined.back();
    if (run.lines == 0) run.first_line = next.first_line;
    run.lines += next.lines;
    run.messages += next.messages;
    run.priority = std::min(run.priority, next.priority);
  }

  std::vector<Dropped> notices;
  std::size_t room = 0;
  for (const Dropped::Run& run : joined) {
    if (run.messages > room) {
      notices.push_back({notice.reason});
      room = kMostDroppedMessages;
    }
    notices.back().runs.push_back(run);
    room -= run.messages;
  }
  return notices;
}

}  // namespace swathe::firmware
