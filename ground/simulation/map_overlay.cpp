#include "ground/simulation/map_overlay.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "hal/storage/file.hpp"

namespace swathe::ground {
namespace {

using Labels = std::vector<std::uint16_t>;

/// `other` has no data beyond its end.
template <class Visit>
void for_each_piece(const std::filesystem::path& map, const std::filesystem::path& other,
                    const Visit& visit) {
  constexpr std::uint64_t kPieceBytes = std::uint64_t{1} << 20U;
  const hal::InputFile ours(map);
  const hal::InputFile theirs(other);
  for (std::uint64_t offset = 0; offset < ours.size_bytes(); offset += kPieceBytes) {
    Labels first(std::min(kPieceBytes, ours.size_bytes() - offset) / 2);
    Labels second(first.size());
    ours.read(offset, as_writable_bytes(std::span(first)));
    const std::uint64_t left = theirs.size_bytes() - std::min(offset, theirs.size_bytes());
    theirs.read(offset,
                as_writable_bytes(std::span(second).first(std::min(second.size(), left / 2))));
    visit(first, second);
  }
}

}  // namespace

void fill_gaps(const std::filesystem::path& map, const std::filesystem::path& other) {
  hal::OutputFile filled(map);
  for_each_piece(map, other, [&](Labels& ours, const Labels& theirs) {
    for (std::size_t i = 0; i < ours.size(); ++i) ours[i] = ours[i] == 0 ? theirs[i] : ours[i];
    filled.write(as_bytes(std::span(ours)));
  });
  filled.commit();
}

double agreement(const std::filesystem::path& map, const std::filesystem::path& other) {
  double labelled = 0;
  double alike = 0;
  for_each_piece(map, other, [&](const Labels& ours, const Labels& theirs) {
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (ours[i] != 0) ++labelled;
      if (ours[i] != 0 && ours[i] == theirs[i]) ++alike;
    }
  });
  return labelled > 0 ? alike / labelled : 0;
}

}  // namespace swathe::ground
