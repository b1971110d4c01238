#include "firmware/commands/pixel_sender.hpp"

#include <algorithm>
#include <utility>

#include "firmware/wire/cube_codec.hpp"
#include "hal/formats/cube_reader.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/recording/recording.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

/// Enough to pay for each band's predictor, and coded in milliseconds.
constexpr std::size_t kPieceValues = std::size_t{1} << 18U;

}  // namespace

pipeline::MemoryItem PixelSender::plan(const hal::LineFormat& format) {
  const std::size_t values = std::max(kPieceValues, format.values());
  return {"pixel requests", encode_cube_bytes(values) + values * sizeof(float)};
}

PixelSender::PixelSender(std::filesystem::path recording, std::uint64_t command_id,
                         const PixelRequest& request, std::uint64_t most_bytes)
    : recording_(std::move(recording)),
      command_id_(command_id),
      request_(request),
      header_(hal::CubeReader(recording_, request.window).header()) {
  const std::uint64_t bytes = header_.lines * header_.format.line_bytes();
  kernels::require(bytes <= most_bytes, "the window has ", bytes, " bytes; the limit is ",
                   most_bytes);
  header_.description =
      kernels::join_text("Window ", hal::to_string(request.window), " of flight ",
                         recording_.parent_path().filename().string(), ", with a maximum error of ",
                         hal::format_number(request.max_error));
  std::erase_if(header_.other_fields,
                [](const auto& field) { return field.first == hal::kRecordingField; });
}

std::optional<OutboxEntry> PixelSender::next() {
  if (lines_done_ == header_.lines) return {};
  hal::Crop part = request_.window;
  part.line += lines_done_;
  part.lines = std::clamp<std::size_t>(kPieceValues / header_.format.values(), 1,
                                       std::min(kMostListEntries, header_.lines - lines_done_));
  const hal::RecordedWindow window = hal::read_recorded_window(recording_, part, kMostRequestBytes);

  PixelPiece piece{
      command_id_, header_.lines, lines_done_,
      encode_cube(header_.format, window.bytes, {request_.max_error, header_.no_data})};
  if (lines_done_ == 0) piece.header = hal::format_envi_header(header_);
  for (std::uint32_t line = 0; line < part.lines; ++line) {
    if (!window.points[line].valid) piece.missing_lines.push_back(line);
  }
  lines_done_ += part.lines;
  return OutboxEntry{encode_message(std::move(piece)), Priority::bulk};
}

}  // namespace swathe::firmware
