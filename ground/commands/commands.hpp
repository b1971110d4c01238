#pragma once

#include <array>
#include <memory>

#include "ground/cli/options.hpp"

namespace swathe::ground {

std::unique_ptr<Command> train_command();
std::unique_ptr<Command> suggest_command();
std::unique_ptr<Command> teach_command();
std::unique_ptr<Command> sim_command();
std::unique_ptr<Command> process_command();
std::unique_ptr<Command> ground_command();
std::unique_ptr<Command> calibrate_command();
std::unique_ptr<Command> profile_command();
std::unique_ptr<Command> command_command();
std::unique_ptr<Command> keygen_command();
std::unique_ptr<Command> score_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> convert_command();
std::unique_ptr<Command> mosaic_command();
std::unique_ptr<Command> feed_command();
std::unique_ptr<Command> geotiff_command();
std::unique_ptr<Command> split_command();
std::unique_ptr<Command> scene_command();
std::unique_ptr<Command> knn_command();
std::unique_ptr<Command> embed_command();
std::unique_ptr<Command> segment_command();
std::unique_ptr<Command> classify_command();
std::unique_ptr<Command> quantize_command();
std::unique_ptr<Command> rebuild_command();
std::unique_ptr<Command> detect_command();

struct CommandEntry {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
};

/// In the order that --help lists them.
inline constexpr auto kCommands = std::to_array<CommandEntry>({
    {"train", "Fit a model to labelled cubes", train_command},
    {"suggest", "Choose the pixels of a cube that are most worth labelling", suggest_command},
    {"teach", "Fit a model's classifier again, to a few new labels", teach_command},
    {"sim", "Fly a recorded cube through swathed to a station, on this machine", sim_command},
    {"process", "Map a folder of recorded cubes, on one machine or many", process_command},
    {"ground", "Receive flights, and write their maps", ground_command},
    {"calibrate", "Make dark, white and bad-element frames, or apply them", calibrate_command},
    {"profile", "Measure each tier's time, memory and energy", profile_command},
    {"command", "Send a vehicle a command, through its station", command_command},
    {"keygen", "Make a key pair for a vehicle or a station", keygen_command},
    {"score", "Compare a class map with the truth", score_command},
    {"info", "Describe a cube, a label map, a model or a mission", info_command},
    {"convert", "Write a cube or label map as plain ENVI", convert_command},
    {"geotiff", "Write a map as a GeoTIFF, placed by its poses or its map info", geotiff_command},
    {"mosaic", "Join flights into one GeoTIFF, with areas and a report", mosaic_command},
    {"feed", "Play a cube into a running swathed, with poses and faults", feed_command},
    {"split", "Divide a label map into training and test pixels", split_command},
    {"scene", "Generate a cube with known truth", scene_command},
    {"knn", "Find each pixel's nearest neighbours", knn_command},
    {"embed", "Reduce the bands: PCA, MNF, Isomap, LLE or Laplacian eigenmaps", embed_command},
    {"segment", "Divide a cube into regions by RHSEG", segment_command},
    {"classify", "Label every pixel from examples: OPF, DANN or kNN", classify_command},
    {"quantize", "Replace each spectrum by one from a small codebook", quantize_command},
    {"rebuild", "Turn a map of codes or regions back into an approximate cube", rebuild_command},
    {"detect", "Score how anomalous each pixel is, by RX", detect_command},
});

}  // namespace swathe::ground
