#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "firmware/wire/control.hpp"

// The products besides the class map. wire.proto describes their fields.
namespace swathe::firmware {

struct LayerTile {
  enum class Layer : std::uint32_t { confidence, preview, regions };

  Layer layer = Layer::confidence;
  std::uint64_t first_line = 0;
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::string labels = {};  ///< From encode_labels.
  std::uint64_t regions_before = 0;
  std::string spectra = {};  ///< From encode_spectra.
};

struct Codebook {
  std::size_t bands = 0;
  std::vector<float> wavelengths_nm = {};
  std::string spectra = {};  ///< From encode_spectra; empty without a preview.
};

struct Alert {
  std::uint64_t line = 0;
  std::size_t sample = 0;
  std::size_t pixels = 0;
  float score = 0;
  UnixTime time{};
  std::vector<float> spectrum = {};
  struct Place {
    double latitude_deg = 0;
    double longitude_deg = 0;
  };
  std::optional<Place> place = {};
  float relative_exposure = 1;
};

struct PixelPiece {
  std::uint64_t request = 0;
  std::uint64_t all_lines = 0;
  std::uint64_t first_line = 0;
  std::string cube = {};  ///< From encode_cube.
  std::string header = {};
  std::vector<std::uint32_t> missing_lines = {};
  std::string ccsds123 = {};  ///< Instead of `cube`: a whole CCSDS 123.0-B-2 stream.
};

struct FilePiece {
  enum class Kind : std::uint32_t { table, model };

  static constexpr std::size_t kBytes = 65536;
  static constexpr std::uint32_t kMostPieces = 4096;

  std::uint64_t request = 0;
  Kind kind = Kind::table;
  std::uint32_t index = 0;
  std::uint32_t pieces = 1;
  std::string bytes = {};
};

}  // namespace swathe::firmware
