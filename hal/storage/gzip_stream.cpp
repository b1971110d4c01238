#include "hal/storage/gzip_stream.hpp"

#include <algorithm>
#include <new>

#include <zlib.h>

namespace swathe::hal {
namespace {

constexpr std::size_t kPieceBytes = 1U << 16U;
constexpr int kGzipWindow = MAX_WBITS + 16;

}  // namespace

struct GzipStream::Place {
  z_stream state{};
  std::uint64_t packed_offset = 0;
  std::uint64_t offset = 0;
  bool between_members = false;

  /// Starts where `origin` is, or at the beginning if it is null.
  explicit Place(Place* origin) {
    const int status =
        origin != nullptr ? inflateCopy(&state, &origin->state) : inflateInit2(&state, kGzipWindow);
    if (status != Z_OK) throw std::bad_alloc();
    if (origin == nullptr) return;
    packed_offset = origin->packed_offset;
    offset = origin->offset;
    between_members = origin->between_members;
  }
  ~Place() { inflateEnd(&state); }
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;
};

GzipStream::GzipStream(const InputFile& file, std::uint64_t end)
    : file_(file), end_(end), packed_(kPieceBytes), skipped_(kPieceBytes) {}

GzipStream::~GzipStream() = default;

void GzipStream::read(std::uint64_t offset, std::span<std::byte> bytes, std::size_t lane) {
  Place& place = place_before(offset, lane);
  while (place.offset < offset) {
    inflate_some(place, std::span(skipped_).first(std::min(kPieceBytes, offset - place.offset)));
  }
  while (!bytes.empty()) bytes = bytes.subspan(inflate_some(place, bytes));
  while (place.offset >= end_ && !place.between_members) inflate_some(place, skipped_);
}

GzipStream::Place& GzipStream::place_before(std::uint64_t offset, std::size_t lane) {
  std::unique_ptr<Place>& place = lanes_[lane];
  if (place && place->offset <= offset) return *place;
  const auto previous = lanes_.find(lane - 1);
  const bool usable = previous != lanes_.end() && previous->second->offset <= offset;
  place = std::make_unique<Place>(usable ? previous->second.get() : nullptr);
  return *place;
}

std::size_t GzipStream::inflate_some(Place& place, std::span<std::byte> bytes) {
  const std::size_t wanted = std::min(bytes.size(), 4 * kPieceBytes);
  const std::size_t offered =
      std::min({kPieceBytes, wanted + 64, file_.size_bytes() - place.packed_offset});
  file_.read(place.packed_offset, std::span(packed_).first(offered));

  z_stream& state = place.state;
  if (place.between_members) inflateReset(&state);
  state.next_in = reinterpret_cast<Bytef*>(packed_.data());
  state.avail_in = static_cast<uInt>(offered);
  state.next_out = reinterpret_cast<Bytef*>(bytes.data());
  state.avail_out = static_cast<uInt>(wanted);
  const int status = inflate(&state, Z_NO_FLUSH);
  if (status == Z_BUF_ERROR) {
    refuse_file(file_.path(), "is truncated: its gzip data stop after " +
                                  std::to_string(place.offset) + " of " + std::to_string(end_) +
                                  " bytes");
  }
  if (status != Z_OK && status != Z_STREAM_END) {
    refuse_file(file_.path(), std::string("its gzip data are damaged: ") +
                                  (state.msg != nullptr ? state.msg : zError(status)));
  }
  place.between_members = status == Z_STREAM_END;
  place.packed_offset += offered - state.avail_in;
  place.offset += wanted - state.avail_out;
  return wanted - state.avail_out;
}

}  // namespace swathe::hal
