#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "firmware/wire/blocks.hpp"
#include "firmware/wire/control.hpp"
#include "firmware/wire/described.hpp"
#include "firmware/wire/products.hpp"
#include "hal/line/geometry.hpp"
#include "hal/sensor/line_sensor.hpp"

// The plain forms of the messages in wire.proto, which describes their fields.
namespace swathe::firmware {

struct Manifest {
  struct Class {
    std::string name;
    std::array<std::uint8_t, 3> rgb{};
  };

  std::size_t samples = 0;
  std::size_t bands = 0;
  std::size_t tile_lines = 0;
  std::uint64_t expected_lines = 0;
  UnixTime start{};
  std::vector<Class> legend = {};
  std::vector<std::string> tiers = {};
  std::string map_info = {};
  std::string coordinate_system = {};
  std::string projection_info = {};
  hal::Geometry geometry = {};
  std::optional<hal::Place> place = {};  ///< Only where `map_info` cannot hold it, and is empty.
};

struct ClassTile {
  struct Fix {
    std::uint32_t line = 0;
    UnixTime time{};
    std::optional<hal::Pose> pose = {};
  };

  std::uint64_t first_line = 0;
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::string labels = {};  ///< From encode_labels.
  std::vector<std::uint32_t> lost_lines = {};
  std::vector<Fix> fixes = {};
  std::optional<float> drift_share = {};
  std::vector<std::uint32_t> paused_lines = {};
  bool remapped = false;
};

struct Event {
  UnixTime time{};
  std::uint64_t line = 0;
  std::string kind = {};
  std::string reason = {};
  std::string text = {};
};

struct FlightEnd {
  std::uint64_t lines = 0;
  std::uint64_t lines_lost = 0;
  std::uint64_t lines_paused = 0;
  std::vector<Loss> losses = {};
};

struct Ack {
  struct Fragment {
    std::uint64_t sequence = 0;
    std::uint32_t fragment = 0;
  };

  std::vector<std::uint64_t> sequences = {};
  std::vector<Fragment> fragments = {};
  bool wants_preamble = false;
};

/// A kind of message that a later release added.
struct UnknownMessage {};

/// The kinds of the first release. Programs visit it exhaustively, so it never grows.
using Message =
    std::variant<UnknownMessage, Manifest, ClassTile, FlightEnd, Ack, Event, Health, Dropped,
                 Command, CommandResult, LayerTile, Codebook, Alert, PixelPiece>;

/// Every kind. Later releases add more, so a visitor needs a case for the rest.
using AnyMessage =
    std::variant<UnknownMessage, Manifest, ClassTile, FlightEnd, Ack, Event, Health, Dropped,
                 Command, CommandResult, LayerTile, Codebook, Alert, PixelPiece, RasterTile,
                 Detection, FilePiece, Catalogue, PixelBlock>;

/// All throw std::invalid_argument for a message that breaks the protocol's limits.
std::string encode_message(const Message& message);
Message decode_message(std::string_view payload);
std::string encode_any_message(const AnyMessage& message);
AnyMessage decode_any_message(std::string_view payload);

/// Throws std::invalid_argument unless a tile, or a whole flight, of this size can be sent.
void check_tile_size(std::size_t lines, std::size_t samples);
void check_flight_size(std::uint64_t lines, std::size_t samples);

}  // namespace swathe::firmware
