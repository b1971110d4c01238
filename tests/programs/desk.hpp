#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "firmware/wire/message.hpp"
#include "firmware/wire/packet.hpp"
#include "hal/link/link.hpp"
#include "tests/programs/rig.hpp"

namespace swathe::test {

/// A running `swathe ground` with its live page and publisher, and a link on which a test plays the
/// vehicles.
class Desk {
 public:
  /// `options` are added to the station's.
  explicit Desk(Words options = {});

  /// Kills the station. `start` brings it back on the same folder and port.
  void kill() { station_.reset(); }
  void start();

  /// Returns once the station has acknowledged it.
  void send(const firmware::Envelope& envelope, const firmware::AnyMessage& message);

  int port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_) + "/"; }
  std::string log() const { return station_->errors(); }
  std::string publisher() const { return "ipc://" + rig.path("products"); }

  Rig rig;

 private:
  Words options_;
  int port_ = 0;
  std::optional<Program> station_;
  std::unique_ptr<hal::VehicleLink> link_;
};

/// The address, with its token, that a station's log gives for commands from the page.
std::string commanding_url(const std::string& log);

/// A tile with one label all over.
firmware::ClassTile plain_tile(std::uint64_t first_line, std::size_t lines, std::size_t samples,
                               kernels::Label label);

/// A tile of the raster "depth", in metres, with one value all over. Its ramp runs from 0 to 10.
firmware::RasterTile depth_tile(std::uint64_t first_line, std::size_t lines, std::size_t samples,
                                float value);

}  // namespace swathe::test
