#include "firmware/wire/control_codec.hpp"

#include <algorithm>
#include <cmath>

#include "firmware/wire/limits.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware::control_codec {
namespace {

using kernels::require;

void fill(const Exposure& exposure, wire::Health::Exposure& proto) {
  for (const std::uint32_t thousandths : exposure.histogram) proto.add_histogram(thousandths);
  proto.set_full_scale(exposure.full_scale);
  proto.set_saturated_share(exposure.saturated_share);
  proto.set_exposure_us(exposure.exposure_us.value_or(0));
}

void fill(const Health& health, wire::Health& proto) {
  proto.set_unix_us(health.time.time_since_epoch().count());
  proto.set_capturing(health.capturing);
  proto.set_lines_seen(health.lines_seen);
  proto.set_lines_lost(health.lines_lost);
  proto.set_waiting_tiles(health.waiting_tiles);
  proto.set_deferred_tiles(health.deferred_tiles);
  proto.set_outbox_messages(health.outbox_messages);
  proto.set_outbox_bytes(health.outbox_bytes);
  proto.set_tier(health.tier);
  if (health.latency_ms) proto.set_latency_ms(*health.latency_ms);
  if (health.power_w) proto.set_power_w(*health.power_w);
  proto.set_power_measured(health.power_measured);
  if (health.temperature_c) proto.set_temperature_c(*health.temperature_c);
  proto.set_memory_kib(health.memory_kib);
  proto.set_disk_free_mib(health.disk_free_mib);
  proto.set_bytes_sent(health.bytes_sent);
  proto.set_packets_refused(health.packets_refused);
  proto.set_commands_repeated(health.commands_repeated);
  proto.set_packet_bytes(health.packet_bytes);
  for (const hal::Condition& condition : health.parts) {
    wire::Health::Part& part = *proto.add_parts();
    part.set_name(condition.part);
    part.set_state(static_cast<std::uint32_t>(condition.state));
    part.set_reason(condition.reason);
    part.set_text(condition.text);
  }
  proto.set_backend(health.backend);
  proto.set_lines_mapped(health.lines_mapped);
  proto.set_lines_waiting(health.lines_waiting);
  proto.set_lines_paused(health.lines_paused);
  write(health.losses, *proto.mutable_losses());
  if (health.exposure) fill(*health.exposure, *proto.mutable_exposure());
}

void check_entries(std::size_t count, std::string_view what) {
  require(count <= kMostHealthEntries, "the message lists ", count, " ", what, "; the limit is ",
          kMostHealthEntries);
}

std::vector<hal::Condition> read_parts(const wire::Health& proto) {
  check_entries(proto.parts_size(), "parts");
  std::vector<hal::Condition> parts;
  for (const wire::Health::Part& part : proto.parts()) {
    // A state that a later release added must not pass for a good one.
    const auto state = std::min(hal::PartState{part.state()}, hal::PartState::failed);
    parts.push_back({part.name(), state, part.reason(), part.text()});
  }
  return parts;
}

std::optional<float> reading(bool is_set, float value) {
  return is_set && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

/// One that makes no sense is left out, and the rest of the health still counts.
std::optional<Exposure> read_exposure(const wire::Health& health) {
  constexpr int kMostSteps = 256;
  const wire::Health::Exposure& proto = health.exposure();
  const auto& steps = proto.histogram();
  const bool is_sound = steps.size() <= kMostSteps &&
                        std::ranges::all_of(steps, [](auto step) { return step <= 1000; }) &&
                        proto.full_scale() > 0 && std::isfinite(proto.full_scale()) &&
                        proto.saturated_share() >= 0 && proto.saturated_share() <= 1;
  if (!is_sound) return {};
  return Exposure{{steps.begin(), steps.end()},
                  proto.full_scale(),
                  proto.saturated_share(),
                  reading(proto.exposure_us() > 0, proto.exposure_us())};
}

}  // namespace

void check(const Health& health) {
  check_entries(health.parts.size(), "parts");
}

void check(const CommandResult& /*result*/) {}

void check(const Dropped& dropped) {
  std::uint64_t messages = 0;
  for (const Dropped::Run& run : dropped.runs) {
    messages += run.messages;
    require(run.messages > 0 && run.first_sequence <= kMostSequence - run.messages,
            "the notice has an impossible run of ", run.messages, " messages from ",
            run.first_sequence);
  }
  require(messages <= kMostDroppedMessages, "the notice lists ", messages,
          " dropped messages; the limit is ", kMostDroppedMessages);
}

void check(const Command& command) {
  std::size_t bytes = command.name.size();
  for (const std::string& argument : command.arguments) bytes += 1 + argument.size();
  require(bytes <= kMostCommandTextBytes, "the command's words have ", bytes,
          " bytes; the limit is ", kMostCommandTextBytes);
}

void write(const Health& health, wire::Message& out) {
  fill(health, *out.mutable_health());
}

Health read(const wire::Health& proto) {
  return {.time = UnixTime(std::chrono::microseconds(proto.unix_us())),
          .capturing = proto.capturing(),
          .lines_seen = proto.lines_seen(),
          .lines_lost = proto.lines_lost(),
          .waiting_tiles = proto.waiting_tiles(),
          .deferred_tiles = proto.deferred_tiles(),
          .outbox_messages = proto.outbox_messages(),
          .outbox_bytes = proto.outbox_bytes(),
          .tier = proto.tier(),
          .latency_ms = reading(proto.latency_case() != 0, proto.latency_ms()),
          .power_w = reading(proto.power_case() != 0, proto.power_w()),
          .power_measured = proto.power_measured(),
          .temperature_c = reading(proto.temperature_case() != 0, proto.temperature_c()),
          .memory_kib = proto.memory_kib(),
          .disk_free_mib = proto.disk_free_mib(),
          .bytes_sent = proto.bytes_sent(),
          .packets_refused = proto.packets_refused(),
          .commands_repeated = proto.commands_repeated(),
          .packet_bytes = proto.packet_bytes(),
          .parts = read_parts(proto),
          .backend = proto.backend(),
          .lines_mapped = proto.lines_mapped(),
          .lines_waiting = proto.lines_waiting(),
          .lines_paused = proto.lines_paused(),
          .losses = read(proto.losses()),
          .exposure = read_exposure(proto)};
}

void write(const std::vector<Loss>& losses, WireLosses& out) {
  for (const Loss& loss : losses) {
    wire::Loss& proto = *out.Add();
    proto.set_reason(loss.reason);
    proto.set_lines(loss.lines);
  }
}

std::vector<Loss> read(const WireLosses& proto) {
  check_entries(proto.size(), "reasons for lost lines");
  std::vector<Loss> losses;
  for (const wire::Loss& loss : proto) losses.push_back({loss.reason(), loss.lines()});
  return losses;
}

void write(const Dropped& dropped, wire::Message& out) {
  out.mutable_dropped()->set_reason(dropped.reason);
  for (const Dropped::Run& run : dropped.runs) {
    wire::Dropped::Run& proto = *out.mutable_dropped()->add_runs();
    proto.set_flight(run.flight);
    proto.set_first_sequence(run.first_sequence);
    proto.set_messages(run.messages);
    proto.set_priority(static_cast<std::uint32_t>(run.priority));
    proto.set_first_line(run.first_line);
    proto.set_lines(run.lines);
  }
}

Dropped read(const wire::Dropped& proto) {
  Dropped dropped{proto.reason()};
  for (const wire::Dropped::Run& run : proto.runs()) {
    dropped.runs.push_back({run.flight(), run.first_sequence(), run.messages(),
                            static_cast<Priority>(run.priority()), run.first_line(), run.lines()});
  }
  return dropped;
}

void write(const Command& command, wire::Message& out) {
  wire::Command& proto = *out.mutable_command();
  proto.set_name(command.name);
  for (const std::string& argument : command.arguments) proto.add_arguments(argument);
  proto.set_data(command.data);
}

Command read(const wire::Command& proto) {
  return {proto.name(), {proto.arguments().begin(), proto.arguments().end()}, proto.data()};
}

void write(const CommandResult& result, wire::Message& out) {
  wire::CommandResult& proto = *out.mutable_command_result();
  proto.set_id(result.id);
  proto.set_done(result.done);
  proto.set_text(result.text);
  if (result.health) fill(*result.health, *proto.mutable_health());
}

CommandResult read(const wire::CommandResult& proto) {
  CommandResult result{proto.id(), proto.done(), proto.text()};
  if (proto.has_health()) result.health = read(proto.health());
  return result;
}

}  // namespace swathe::firmware::control_codec
