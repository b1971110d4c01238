#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "firmware/wire/packet.hpp"
#include "hal/condition/condition.hpp"

// The messages about the vehicle itself. wire.proto describes their fields.
namespace swathe::firmware {

using UnixTime = std::chrono::sys_time<std::chrono::microseconds>;

struct Loss {
  std::string reason;
  std::uint64_t lines = 0;

  bool operator==(const Loss&) const = default;
};

struct Exposure {
  std::vector<std::uint32_t> histogram = {};
  float full_scale = 0;
  float saturated_share = 0;
  std::optional<float> exposure_us = {};

  bool operator==(const Exposure&) const = default;
};

struct Health {
  UnixTime time{};
  bool capturing = false;
  std::uint64_t lines_seen = 0;
  std::uint64_t lines_lost = 0;
  std::uint64_t waiting_tiles = 0;
  std::uint64_t deferred_tiles = 0;
  std::uint64_t outbox_messages = 0;
  std::uint64_t outbox_bytes = 0;
  std::uint32_t tier = 0;
  std::optional<float> latency_ms = {};
  std::optional<float> power_w = {};
  bool power_measured = false;
  std::optional<float> temperature_c = {};
  std::uint64_t memory_kib = 0;
  std::uint64_t disk_free_mib = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t packets_refused = 0;
  std::uint64_t commands_repeated = 0;
  std::uint32_t packet_bytes = 0;
  std::vector<hal::Condition> parts = {};
  std::string backend = {};
  std::uint64_t lines_mapped = 0;
  std::uint64_t lines_waiting = 0;
  std::uint64_t lines_paused = 0;
  std::vector<Loss> losses = {};
  std::optional<Exposure> exposure = {};

  bool operator==(const Health&) const = default;
};

struct Dropped {
  struct Run {
    std::uint64_t flight = 0;
    std::uint64_t first_sequence = 0;
    std::uint32_t messages = 0;
    Priority priority = Priority::event;
    std::uint64_t first_line = 0;
    std::uint64_t lines = 0;

    bool operator==(const Run&) const = default;
  };

  std::string reason = {};
  std::vector<Run> runs = {};
};

struct Command {
  std::string name = {};
  std::vector<std::string> arguments = {};
  std::string data = {};
};

struct CommandResult {
  std::uint64_t id = 0;
  bool done = false;
  std::string text = {};
  std::optional<Health> health = {};
};

}  // namespace swathe::firmware
