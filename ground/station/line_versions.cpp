#include "ground/station/line_versions.hpp"

#include <algorithm>
#include <span>

#include "hal/storage/file.hpp"
#include "hal/storage/growing_file.hpp"

namespace swathe::ground {

std::vector<LineRun> claim_lines(const std::filesystem::path& folder,
                                 const firmware::ClassTile& tile, std::uint64_t sequence) {
  // As an .img it is made durable together with the maps.
  const std::filesystem::path path = folder / ".versions.img";
  const bool has_versions = exists(path);
  if (!has_versions && !tile.remapped) return {{0, tile.lines}};

  std::vector<std::uint64_t> versions(tile.lines);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(versions));
  const std::uint64_t offset = tile.first_line * sizeof(std::uint64_t);
  if (has_versions) {
    const hal::InputFile file(path);
    if (file.size_bytes() > offset)
      file.read(offset,
                bytes.first(std::min<std::uint64_t>(bytes.size(), file.size_bytes() - offset)));
  }
  std::vector<bool> is_offered(tile.lines, true);
  for (const std::uint32_t line : tile.lost_lines)
    is_offered[line] = !tile.remapped && versions[line] == 0;

  std::vector<LineRun> runs;
  for (std::size_t line = 0; line < tile.lines; ++line) {
    if (!is_offered[line] || versions[line] > sequence) continue;
    versions[line] = sequence;
    if (runs.empty() || runs.back().first + runs.back().lines < line) runs.push_back({line, 0});
    ++runs.back().lines;
  }
  if (tile.remapped) hal::GrowingFile(path).write(offset, bytes);
  return runs;
}

}  // namespace swathe::ground
