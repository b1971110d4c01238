#include "firmware/wire/message.hpp"

#include <cmath>
#include <utility>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "firmware/wire/control_codec.hpp"
#include "firmware/wire/limits.hpp"
#include "firmware/wire/product_codec.hpp"
#include "firmware/wire/wire.pb.h"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using control_codec::check;
using control_codec::read;
using control_codec::write;
using kernels::require;
using product_codec::check;
using product_codec::read;
using product_codec::write;
using std::chrono::microseconds;

void check_list(std::size_t entries, std::string_view name) {
  require(entries <= kMostListEntries, "the message has ", entries, " ", name, "; the limit is ",
          kMostListEntries);
}

/// The parser makes an object of some fifty bytes for each entry of two, so the fields of a
/// message's kind are counted before it sees them. Anything malformed is left for it to find.
void check_field_count(std::string_view payload) {
  using google::protobuf::internal::WireFormatLite;
  constexpr std::size_t kMostFields = 4 * kMostListEntries;
  google::protobuf::io::CodedInputStream input(
      reinterpret_cast<const std::uint8_t*>(payload.data()), static_cast<int>(payload.size()));
  std::size_t fields = 0;
  int kind_end = 0;
  while (const std::uint32_t tag = input.ReadTag()) {
    require(++fields <= kMostFields, "the message has more than ", kMostFields, " fields");
    if (input.CurrentPosition() > kind_end &&
        WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      int length = 0;
      if (!input.ReadVarintSizeAsInt(&length) || length > std::ssize(payload)) return;
      kind_end = input.CurrentPosition() + length;
    } else if (!WireFormatLite::SkipField(&input, tag)) {
      return;
    }
  }
}

void check(const UnknownMessage& /*message*/) {}

void check(const Manifest& manifest) {
  kernels::require(manifest.geometry.part.is_valid(), "the part of the line must lie within it");
  kernels::require(!manifest.place || manifest.place->transform.is_invertible(),
                   "the place's transform is not that of a grid");
  check_tile_size(manifest.tile_lines, manifest.samples);
  check_flight_size(manifest.expected_lines, manifest.samples);
  check_list(manifest.legend.size() + 2, "classes, counting no data and unknown");
  check_list(manifest.tiers.size(), "tiers");
}

void check(const ClassTile& tile) {
  product_codec::check_extent(tile);
  require(tile.lost_lines.size() <= tile.lines && tile.fixes.size() <= tile.lines,
          "the tile describes more lines than its ", tile.lines);
  const auto check_line = [&tile](std::uint32_t line) {
    require(line < tile.lines, "the tile describes line ", line, ", but has only ", tile.lines);
  };
  for (const std::uint32_t line : tile.lost_lines) check_line(line);
  require(tile.paused_lines.size() <= tile.lost_lines.size(),
          "the tile has more paused lines than it lacks");
  for (const std::uint32_t line : tile.paused_lines) check_line(line);
  for (const ClassTile::Fix& fix : tile.fixes) check_line(fix.line);
  const float drift = tile.drift_share.value_or(0);
  require(drift >= 0 && drift <= 1, "the tile's drift is not a share from 0 to 1");
}

void check(const FlightEnd& end) {
  check_flight_size(end.lines, 1);
  require(end.lines_lost <= end.lines, "the flight lost ", end.lines_lost, " of only ", end.lines,
          " lines");
  require(end.lines_paused <= end.lines - end.lines_lost, "the flight was paused for ",
          end.lines_paused, " lines, which is more than it had left");
}

void check(const Event& /*event*/) {}

void check(const Ack& ack) {
  check_list(ack.sequences.size() + ack.fragments.size(), "acknowledgements");
}

void write(const UnknownMessage& /*message*/, wire::Message& /*out*/) {}

void write(const hal::Geometry& geometry, wire::Manifest::Geometry& proto) {
  if (geometry.part.is_whole()) {
    proto.set_field_of_view_deg(geometry.field_of_view_deg);
  } else {
    // A station that knows no parts then finds no field of view, and does not misplace the map.
    proto.mutable_part()->set_field_of_view_deg(geometry.field_of_view_deg);
    proto.mutable_part()->set_begin(geometry.part.begin);
    proto.mutable_part()->set_end(geometry.part.end);
  }
  proto.set_mirrored(geometry.mirrored);
  proto.set_boresight_roll_deg(geometry.boresight_deg[0]);
  proto.set_boresight_pitch_deg(geometry.boresight_deg[1]);
  proto.set_boresight_yaw_deg(geometry.boresight_deg[2]);
  proto.set_terrain_m(geometry.terrain_m);
  if (geometry.lever_arm_m == hal::Geometry{}.lever_arm_m) return;
  for (const double metres : geometry.lever_arm_m) proto.add_lever_arm_m(metres);
}

hal::Geometry read(const wire::Manifest::Geometry& proto) {
  const wire::Manifest::Geometry::Part& part = proto.part();
  std::array<double, 3> lever_arm_m{};
  kernels::require(
      proto.lever_arm_m().empty() || proto.lever_arm_m_size() == std::ssize(lever_arm_m),
      "a lever arm must have three terms");
  std::copy(proto.lever_arm_m().begin(), proto.lever_arm_m().end(), lever_arm_m.begin());
  return {proto.has_part() ? part.field_of_view_deg() : proto.field_of_view_deg(),
          proto.mirrored(),
          {proto.boresight_roll_deg(), proto.boresight_pitch_deg(), proto.boresight_yaw_deg()},
          proto.terrain_m(),
          proto.has_part() ? hal::LinePart{part.begin(), part.end()} : hal::LinePart{},
          lever_arm_m};
}

void write(const hal::Place& place, wire::Manifest::Place& proto) {
  for (const double term : place.transform.terms) proto.add_transform(term);
  proto.set_wkt(place.system.wkt);
  proto.set_projection(place.system.projection);
  proto.set_projection_info(place.system.projection_info);
}

hal::Place read(const wire::Manifest::Place& proto) {
  hal::Place place{.system = {proto.wkt(), proto.projection(), proto.projection_info()}};
  kernels::require(proto.transform_size() == std::ssize(place.transform.terms),
                   "a place must have six terms");
  std::copy(proto.transform().begin(), proto.transform().end(), place.transform.terms.begin());
  return place;
}

void write(const Manifest& manifest, wire::Message& out) {
  wire::Manifest& proto = *out.mutable_manifest();
  proto.set_samples(manifest.samples);
  proto.set_bands(manifest.bands);
  proto.set_tile_lines(manifest.tile_lines);
  proto.set_expected_lines(manifest.expected_lines);
  proto.set_start_unix_us(manifest.start.time_since_epoch().count());
  for (const auto& [name, rgb] : manifest.legend) {
    wire::Manifest::Class& entry = *proto.add_legend();
    entry.set_name(name);
    entry.set_rgb(product_codec::packed_rgb(rgb));
  }
  for (const std::string& tier : manifest.tiers) proto.add_tiers(tier);
  proto.set_map_info(manifest.map_info);
  proto.set_coordinate_system(manifest.coordinate_system);
  proto.set_projection_info(manifest.projection_info);
  if (manifest.geometry != hal::Geometry{}) write(manifest.geometry, *proto.mutable_geometry());
  if (manifest.place) write(*manifest.place, *proto.mutable_place());
}

Manifest read(const wire::Manifest& proto) {
  Manifest manifest{.samples = proto.samples(),
                    .bands = proto.bands(),
                    .tile_lines = proto.tile_lines(),
                    .expected_lines = proto.expected_lines(),
                    .start = UnixTime(microseconds(proto.start_unix_us())),
                    .tiers = {proto.tiers().begin(), proto.tiers().end()},
                    .map_info = proto.map_info(),
                    .coordinate_system = proto.coordinate_system(),
                    .projection_info = proto.projection_info(),
                    .geometry = read(proto.geometry())};
  if (proto.has_place()) manifest.place = read(proto.place());
  for (const wire::Manifest::Class& entry : proto.legend()) {
    manifest.legend.push_back({entry.name(), product_codec::unpacked_rgb(entry.rgb())});
  }
  return manifest;
}

/// Writes, or reads, a tile's poses as whole steps from one to the next.
class PoseSteps {
 public:
  void write(const hal::Pose& pose, wire::ClassTile::Pose& proto) {
    proto.set_latitude(step_to(0, pose.latitude_deg));
    proto.set_longitude(step_to(1, pose.longitude_deg));
    proto.set_altitude_mm(step_to(2, pose.altitude_m));
    proto.set_roll(step_to(3, pose.roll_rad));
    proto.set_pitch(step_to(4, pose.pitch_rad));
    proto.set_yaw(step_to(5, pose.yaw_rad));
    proto.set_stale(pose.stale);
  }

  hal::Pose read(const wire::ClassTile::Pose& proto) {
    return {after(0, proto.latitude()),
            after(1, proto.longitude()),
            static_cast<float>(after(2, proto.altitude_mm())),
            static_cast<float>(after(3, proto.roll())),
            static_cast<float>(after(4, proto.pitch())),
            static_cast<float>(after(5, proto.yaw())),
            proto.stale()};
  }

 private:
  static constexpr std::array kStepsPerUnit{1e8, 1e8, 1e3, 1e5, 1e5, 1e5};

  std::int64_t step_to(std::size_t field, double value) {
    const auto steps = static_cast<std::uint64_t>(std::llround(value * kStepsPerUnit[field]));
    return static_cast<std::int64_t>(steps - std::exchange(last_[field], steps));
  }

  double after(std::size_t field, std::int64_t step) {
    last_[field] += static_cast<std::uint64_t>(step);
    return static_cast<double>(static_cast<std::int64_t>(last_[field])) / kStepsPerUnit[field];
  }

  std::array<std::uint64_t, 6> last_{};  // Unsigned, so that absurd steps wrap.
};

void write(const ClassTile& tile, wire::Message& out) {
  wire::ClassTile& proto = *out.mutable_class_tile();
  proto.set_first_line(tile.first_line);
  proto.set_lines(tile.lines);
  proto.set_samples(tile.samples);
  proto.set_labels(tile.labels);
  proto.mutable_lost_lines()->Add(tile.lost_lines.begin(), tile.lost_lines.end());
  proto.mutable_paused_lines()->Add(tile.paused_lines.begin(), tile.paused_lines.end());
  proto.set_remapped(tile.remapped);
  if (tile.drift_share) proto.set_drift_share(*tile.drift_share);
  UnixTime before{};
  PoseSteps poses;
  for (const ClassTile::Fix& fix : tile.fixes) {
    wire::ClassTile::Fix& entry = *proto.add_fixes();
    entry.set_line(fix.line);
    entry.set_time_us((fix.time - before).count());
    if (fix.pose) poses.write(*fix.pose, *entry.mutable_pose());
    before = fix.time;
  }
}

ClassTile read(const wire::ClassTile& proto) {
  check_list(proto.lost_lines_size(), "lost lines");
  ClassTile tile{.first_line = proto.first_line(),
                 .lines = proto.lines(),
                 .samples = proto.samples(),
                 .labels = proto.labels(),
                 .lost_lines = {proto.lost_lines().begin(), proto.lost_lines().end()},
                 .paused_lines = {proto.paused_lines().begin(), proto.paused_lines().end()},
                 .remapped = proto.remapped()};
  if (proto.drift_case() == wire::ClassTile::kDriftShare) tile.drift_share = proto.drift_share();
  std::uint64_t time_us = 0;  // Unsigned, so that absurd steps wrap instead of overflowing.
  PoseSteps poses;
  for (const wire::ClassTile::Fix& entry : proto.fixes()) {
    time_us += static_cast<std::uint64_t>(entry.time_us());
    tile.fixes.push_back({entry.line(), UnixTime(microseconds(time_us))});
    if (entry.has_pose()) tile.fixes.back().pose = poses.read(entry.pose());
  }
  return tile;
}

void write(const FlightEnd& end, wire::Message& out) {
  out.mutable_flight_end()->set_lines(end.lines);
  out.mutable_flight_end()->set_lines_lost(end.lines_lost);
  out.mutable_flight_end()->set_lines_paused(end.lines_paused);
  control_codec::write(end.losses, *out.mutable_flight_end()->mutable_losses());
}

FlightEnd read(const wire::FlightEnd& proto) {
  return {proto.lines(), proto.lines_lost(), proto.lines_paused(),
          control_codec::read(proto.losses())};
}

void write(const Event& event, wire::Message& out) {
  wire::Event& proto = *out.mutable_event();
  proto.set_unix_us(event.time.time_since_epoch().count());
  proto.set_line(event.line);
  proto.set_kind(event.kind);
  proto.set_reason(event.reason);
  proto.set_text(event.text);
}

Event read(const wire::Event& proto) {
  return {UnixTime(microseconds(proto.unix_us())), proto.line(), proto.kind(), proto.reason(),
          proto.text()};
}

void write(const Ack& ack, wire::Message& out) {
  out.mutable_ack()->mutable_sequences()->Add(ack.sequences.begin(), ack.sequences.end());
  out.mutable_ack()->set_wants_preamble(ack.wants_preamble);
  for (const auto& [sequence, fragment] : ack.fragments) {
    wire::Ack::Fragment& entry = *out.mutable_ack()->add_fragments();
    entry.set_sequence(sequence);
    entry.set_fragment(fragment);
  }
}

Ack read(const wire::Ack& proto) {
  check_list(proto.sequences_size(), "acknowledgements");
  Ack ack{{proto.sequences().begin(), proto.sequences().end()}};
  ack.wants_preamble = proto.wants_preamble();
  for (const wire::Ack::Fragment& entry : proto.fragments()) {
    ack.fragments.push_back({entry.sequence(), entry.fragment()});
  }
  return ack;
}

AnyMessage read(const wire::Message& proto) {
  switch (proto.kind_case()) {
    case wire::Message::kManifest:
      return read(proto.manifest());
    case wire::Message::kClassTile:
      return read(proto.class_tile());
    case wire::Message::kFlightEnd:
      return read(proto.flight_end());
    case wire::Message::kEvent:
      return read(proto.event());
    case wire::Message::kAck:
      return read(proto.ack());
    case wire::Message::kHealth:
      return read(proto.health());
    case wire::Message::kDropped:
      return read(proto.dropped());
    case wire::Message::kCommand:
      return read(proto.command());
    case wire::Message::kCommandResult:
      return read(proto.command_result());
    case wire::Message::kLayerTile:
      return read(proto.layer_tile());
    case wire::Message::kCodebook:
      return read(proto.codebook());
    case wire::Message::kAlert:
      return read(proto.alert());
    case wire::Message::kPixelPiece:
      return read(proto.pixel_piece());
    case wire::Message::kFilePiece:
      return read(proto.file_piece());
    case wire::Message::kRasterTile:
      return read(proto.raster_tile());
    case wire::Message::kDetection:
      return read(proto.detection());
    default:
      return UnknownMessage{};
  }
}

std::string encode_variant(const auto& message) {
  wire::Message proto;
  std::visit(
      [&proto](const auto& kind) {
        check(kind);
        write(kind, proto);
      },
      message);
  return proto.SerializeAsString();
}

}  // namespace

std::string encode_message(const Message& message) {
  return encode_variant(message);
}

std::string encode_any_message(const AnyMessage& message) {
  return encode_variant(message);
}

Message decode_message(std::string_view payload) {
  const auto narrow = []<class Kind>(Kind kind) -> Message {
    if constexpr (std::is_constructible_v<Message, Kind>) return kind;
    return UnknownMessage{};
  };
  return std::visit(narrow, decode_any_message(payload));
}

AnyMessage decode_any_message(std::string_view payload) {
  require(payload.size() <= kMostPacketBytes, "the message has ", payload.size(),
          " bytes; the limit is ", kMostPacketBytes);
  check_field_count(payload);
  wire::Message proto;
  require(proto.ParseFromArray(payload.data(), static_cast<int>(payload.size())),
          "the packet's message is malformed");
  AnyMessage message = read(proto);
  std::visit([](const auto& kind) { check(kind); }, message);
  return message;
}

void check_tile_size(std::size_t lines, std::size_t samples) {
  require(lines > 0 && samples > 0, "a tile of ", lines, " lines and ", samples,
          " samples is empty");
  require(lines <= kMostTileLines && samples <= kMostTilePixels / lines, "a tile has ", lines,
          " lines of ", samples, " samples; the limits are ", kMostTileLines, " lines and ",
          kMostTilePixels, " pixels");
}

void check_flight_size(std::uint64_t lines, std::size_t samples) {
  require(lines <= kMostFlightLines && (lines == 0 || samples <= kMostFlightPixels / lines),
          "a flight has ", lines, " lines of ", samples, " samples; the limits are ",
          kMostFlightLines, " lines and ", kMostFlightPixels, " pixels");
}

}  // namespace swathe::firmware
