#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "firmware/wire/send_window.hpp"
#include "ground/station/command_queue.hpp"
#include "ground/station/command_route.hpp"
#include "ground/station/name_keys.hpp"
#include "ground/station/troubles.hpp"
#include "hal/link/link.hpp"

namespace swathe::ground {

/// Sends each vehicle its queued commands, one at a time and in order, until it has them on disk.
/// A model takes long to send, so the commands that do not depend on it overtake it.
class Uplink {
 public:
  /// How often `advance` should be called while it is `active`.
  static constexpr std::chrono::milliseconds kInterval{200};

  struct Sender {
    std::string peer;
    std::string key;  ///< Empty on a link without keys.
  };

  /// `link` and `troubles` must outlive it.
  Uplink(const std::filesystem::path& station_folder, hal::StationLink& link, Troubles& troubles);

  /// A packet has come. Returns false if its vehicle's name belongs to another key.
  bool hear(const Sender& sender, const firmware::Envelope& envelope, std::chrono::nanoseconds now);
  /// Takes what concerns it of a whole message that `hear` has admitted. Throws
  /// std::invalid_argument for a command's result that it cannot store.
  void take(const Sender& sender, const firmware::Envelope& envelope,
            const firmware::AnyMessage& message);

  void advance(std::chrono::nanoseconds now);
  bool active() const { return !vehicles_.empty(); }

 private:
  struct Transfer {
    std::uint64_t command = 0;
    firmware::SendWindow window;
  };

  struct Vehicle {
    CommandRoute route;
    std::string peer;  ///< Where the transfers' packets have gone.
    std::size_t packet_bytes = firmware::kLeastLinkPacketBytes;
    std::optional<Transfer> model = {};
    std::optional<Transfer> command = {};
    std::string doubt = {};  ///< For whoever commands it, if another vehicle has used its name.

    std::array<std::optional<Transfer>*, 2> transfers() { return {&command, &model}; }
  };

  struct Queued {
    std::string vehicle;
    std::string name;
    bool has_warning = false;
  };

  Vehicle& vehicle_of(const std::string& name);
  void review_route(const std::string& name, Vehicle& vehicle, std::chrono::nanoseconds now);
  void update_files(std::chrono::nanoseconds now);
  void look_at_queue();
  void begin(std::uint64_t id, Queued& command);

  CommandQueue queue_;
  NameKeys names_;
  hal::StationLink& link_;
  Troubles& troubles_;
  std::map<std::string, Vehicle> vehicles_;
  /// Of the queued commands read so far. A damaged one has nothing.
  std::map<std::uint64_t, std::optional<Queued>> queued_;
  /// Commands that were on their way to a vehicle when its name passed to another.
  std::vector<std::uint64_t> abandoned_;
  std::chrono::nanoseconds look_due_{};
};

}  // namespace swathe::ground
