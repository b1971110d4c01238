#include "firmware/commands/pixel_sender.hpp"

#include <algorithm>
#include <utility>

#include "firmware/wire/ccsds123_codec.hpp"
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
/// CCSDS 123 also predicts from the line above, so a wide camera needs several lines in a piece.
constexpr std::size_t kCcsdsPieceValues = std::size_t{1} << 20U;

std::size_t lines_in_piece(const hal::LineFormat& format, PixelCoding coding) {
  static_assert(kMostListEntries <= kernels::ccsds123::kMostExtent);
  const std::size_t values = coding == PixelCoding::ccsds123 ? kCcsdsPieceValues : kPieceValues;
  return std::clamp<std::size_t>(values / format.values(), 1, kMostListEntries);
}

}  // namespace

pipeline::MemoryItem PixelSender::plan(const hal::LineFormat& format) {
  const std::size_t values = std::max(kPieceValues, format.values());
  const std::size_t ccsds_values = std::max(kCcsdsPieceValues, format.values());
  return {"pixel requests", std::max(encode_cube_bytes(values) + values * sizeof(float),
                                     encode_ccsds123_bytes(format, ccsds_values) +
                                         ccsds_values * hal::sample_bytes(format.type))};
}

PixelSender::PixelSender(std::filesystem::path recording, std::uint64_t command_id,
                         const PixelRequest& request, std::uint64_t most_bytes)
    : recording_(std::move(recording)),
      command_id_(command_id),
      request_(request),
      header_(hal::CubeReader(recording_, request.window).header()),
      piece_lines_(lines_in_piece(header_.format, request.coding)) {
  const std::uint64_t bytes = header_.lines * header_.format.line_bytes();
  kernels::require(bytes <= most_bytes, "the window has ", bytes, " bytes; the limit is ",
                   most_bytes);
  // What the standard cannot hold is refused now, and not at the first piece.
  if (request.coding == PixelCoding::ccsds123) ccsds123_header(header_.format, piece_lines_);
  hal::state_window_exposure(recording_, request.window, header_);
  header_.description =
      kernels::join_text("Window ", hal::to_string(request.window), " of flight ",
                         recording_.parent_path().filename().string(), ", with a maximum error of ",
                         hal::format_number(request.max_error));
  std::erase_if(header_.other_fields,
                [](const auto& field) { return field.first == hal::kRecordingField; });
}

std::size_t PixelSender::pieces() const {
  return kernels::divide_up(header_.lines, piece_lines_);
}

PixelPiece PixelSender::piece(std::size_t index) const {
  kernels::require(index < pieces(), "the window has no piece ", index);
  PixelPiece piece{command_id_, header_.lines, index * piece_lines_};
  hal::Crop part = request_.window;
  part.line += piece.first_line;
  part.lines = std::min(piece_lines_, header_.lines - piece.first_line);
  const hal::RecordedWindow window = hal::read_recorded_window(recording_, part, kMostRequestBytes);

  const CubeCoding coding{request_.max_error, header_.no_data};
  if (request_.coding == PixelCoding::ccsds123) {
    piece.ccsds123 = encode_ccsds123(header_.format, window.bytes, coding);
  } else {
    piece.cube = encode_cube(header_.format, window.bytes, coding);
  }
  if (index == 0) piece.header = hal::format_envi_header(header_);
  for (std::uint32_t line = 0; line < part.lines; ++line) {
    if (!window.points[line].valid) piece.missing_lines.push_back(line);
  }
  return piece;
}

std::optional<OutboxEntry> PixelSender::next() {
  if (pieces_done_ == pieces()) return {};
  OutboxEntry entry{encode_message(piece(pieces_done_)), Priority::bulk};
  ++pieces_done_;
  return entry;
}

}  // namespace swathe::firmware
