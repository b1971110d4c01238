#include <array>

#include "ground/station/map_folder.hpp"
#include "hal/storage/file.hpp"
#include "tests/ground/station/scripted_station.hpp"

namespace swathe::ground {
namespace {

using Remapping = ScriptedStation;

/// Three lines of two samples, of which one is lost.
firmware::ClassTile tile_without(std::uint32_t lost_line, kernels::Label label, bool remapped) {
  kernels::Matrix<kernels::Label> labels(3, 2, label);
  labels(lost_line, 0) = labels(lost_line, 1) = kernels::kNoData;
  return {.lines = 3,
          .samples = 2,
          .labels = firmware::encode_labels(labels),
          .lost_lines = {lost_line},
          .remapped = remapped};
}

TEST_F(Remapping, each_line_keeps_its_latest_labels_in_whatever_order_they_come) {
  const std::array tiles{tile_without(0, 1, false), tile_without(2, 2, true),
                         tile_without(1, 3, true)};
  std::array<std::size_t, 3> order{0, 1, 2};
  std::uint64_t flight = 0;
  do {
    const Speaker speaker{"first", ++flight};
    for (const std::size_t index : order) say(speaker, 1 + index, tiles[index]);
    say(speaker, 0, firmware::Manifest{.samples = 2, .bands = 1, .tile_lines = 3});
    // A restart draws them all again.
    start();
    station->publish();
    std::array<kernels::Label, 6> map{};
    hal::InputFile(flight_folder(maps, flight) / "classes.img")
        .read(0, std::as_writable_bytes(std::span(map)));
    EXPECT_EQ(map, (std::array<kernels::Label, 6>{3, 3, 2, 2, 3, 3})) << flight;
    EXPECT_EQ(station->latest_flights(1).at(0).lines_received, 2U);
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Remapping, a_file_appears_only_once_all_its_pieces_have_come) {
  using firmware::FilePiece;
  const ProductFolder flight(maps);
  const std::filesystem::path file = maps / "files/7.model";
  flight.add_file({7, FilePiece::Kind::model, 1, 2, "end"});
  EXPECT_FALSE(exists(file));
  flight.add_file({7, FilePiece::Kind::model, 0, 2, std::string(FilePiece::kBytes, 'm')});
  EXPECT_EQ(hal::InputFile(file).contents(1U << 20U), std::string(FilePiece::kBytes, 'm') + "end");
}

}  // namespace
}  // namespace swathe::ground
