#include "firmware/outbox/drop_notice.hpp"

#include <stdexcept>

#include "firmware/wire/message.hpp"

namespace swathe::firmware {
namespace {

ClassTile tile_in(std::string_view payload) {
  try {
    Message message = decode_message(payload);
    auto* tile = std::get_if<ClassTile>(&message);
    return tile == nullptr ? ClassTile{} : std::move(*tile);
  } catch (const std::invalid_argument&) {
    return {};
  }
}

bool follows(const Dropped::Run& next, const Dropped::Run& run) {
  return next.flight == run.flight && next.priority == run.priority &&
         next.first_sequence == run.first_sequence + run.messages &&
         (next.lines == 0) == (run.lines == 0) && next.first_line == run.first_line + run.lines;
}

}  // namespace

void add_to_notice(Dropped& notice, const PacketId& id, Priority priority,
                   std::string_view payload) {
  const ClassTile tile = tile_in(payload);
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

}  // namespace swathe::firmware
