#include "firmware/service/block_queue.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "firmware/commands/pixel_sender.hpp"
#include "firmware/supervision/log.hpp"
#include "firmware/wire/limits.hpp"
#include "hal/formats/cube_file.hpp"
#include "hal/formats/envi_writer.hpp"

namespace swathe::firmware {

BlockQueue::BlockQueue(Capture capture, const config::BlockRules& rules,
                       const BlockRanking& ranking)
    : capture_(std::move(capture)),
      request_{
          .window = {}, .max_error = rules.max_error, .coding = parse_pixel_coding(rules.coding)},
      most_bytes_(static_cast<std::uint64_t>(rules.most_mib * (1U << 20U))) {
  const std::vector<std::uint32_t> sent_bytes = capture_.sent_bytes();
  for (const Catalogue& tile : capture_.catalogue()) {
    for (std::size_t column = 0; column < tile.blocks.size(); ++column, ++blocks_) {
      const std::size_t sample = column * tile.block_samples;
      if (blocks_ < sent_bytes.size() && sent_bytes[blocks_] > 0) {
        ++sent_;
        sent_bytes_ += sent_bytes[blocks_];
      } else if (const auto rank = ranking.rank(tile.blocks[column])) {
        waiting_.push_back({*rank,
                            blocks_,
                            {tile.first_line, sample, tile.lines,
                             std::min(tile.block_samples, tile.samples - sample)}});
      } else {
        ++skipped_;
      }
    }
  }
  std::ranges::sort(waiting_, [](const Waiting& a, const Waiting& b) {
    return std::tie(a.rank, b.index) < std::tie(b.rank, a.index);
  });
}

std::vector<OutboxEntry> BlockQueue::take() {
  const Waiting block = waiting_.back();
  waiting_.pop_back();
  request_.window = block.window;
  const PixelSender sender(capture_.recording(), 0, request_, kMostRequestBytes);
  const std::string header =
      hal::format_envi_header(hal::inspect_cube(capture_.recording()).header);
  std::vector<OutboxEntry> entries;
  std::uint32_t bytes = 0;
  for (std::size_t index = 0; index < sender.pieces(); ++index) {
    PixelBlock message{block.window.line, block.window.sample, sender.piece(index)};
    message.piece.header = header;
    entries.push_back({.payload = encode_any_message(message),
                       .priority = Priority::bulk,
                       .joins_next = index + 1 < sender.pieces(),
                       .flight = capture_.id()});
    bytes += entries.back().payload.size();
  }
  if (sent_bytes_ + bytes > most_bytes_) {
    waiting_.clear();
    return {};
  }
  ++sent_;
  sent_bytes_ += bytes;
  entries.back().on_stored = [capture = capture_, index = block.index, bytes] {
    try {
      capture.note_sent(index, bytes);
    } catch (const std::exception& fault) {
      log_warning(kernels::join_text("a block will be sent again after a restart: ", fault.what()));
    }
  };
  return entries;
}

std::string BlockQueue::summary() const {
  return kernels::join_text(sent_, " of ", blocks_, " blocks are queued, in ",
                            kernels::divide_up(sent_bytes_, 1024), " KiB. The rules skip ",
                            skipped_, ", and ", blocks_ - skipped_ - sent_,
                            " more stay in the recording");
}

}  // namespace swathe::firmware
