#include "firmware/commands/file_sender.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "hal/storage/file.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

NextProduct table_sender(std::uint64_t command_id, std::string table) {
  const FilePiece piece{.request = command_id, .bytes = std::move(table)};
  return
      [entry = std::optional(OutboxEntry{encode_any_message(piece), Priority::alert})]() mutable {
        return std::exchange(entry, std::nullopt);
      };
}

NextProduct model_sender(std::uint64_t command_id, const std::filesystem::path& path,
                         std::uint64_t most_bytes) {
  const auto file = std::make_shared<hal::InputFile>(path);
  most_bytes = std::min<std::uint64_t>(most_bytes, FilePiece::kMostPieces * FilePiece::kBytes);
  kernels::require(file->size_bytes() <= most_bytes, "the model has ", file->size_bytes(),
                   " bytes, and the outbox has room for ", most_bytes);
  const auto pieces = static_cast<std::uint32_t>((file->size_bytes() - 1) / FilePiece::kBytes + 1);
  return [=, index = std::uint32_t{0}]() mutable -> std::optional<OutboxEntry> {
    if (index == pieces) return {};
    const std::uint64_t offset = index * FilePiece::kBytes;
    FilePiece piece{command_id, FilePiece::Kind::model, index++, pieces};
    piece.bytes.resize(std::min<std::uint64_t>(FilePiece::kBytes, file->size_bytes() - offset));
    file->read(offset, std::as_writable_bytes(std::span(piece.bytes)));
    return OutboxEntry{encode_any_message(piece), Priority::bulk};
  };
}

}  // namespace swathe::firmware
