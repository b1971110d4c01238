#include "tests/programs/desk.hpp"

#include "firmware/wire/label_codec.hpp"
#include "firmware/wire/limits.hpp"
#include "hal/link/open_link.hpp"

namespace swathe::test {

Desk::Desk(Words options) : options_(std::move(options)) {
  start();
}

void Desk::start() {
  station_.emplace(rig.station("ground") +
                   Words{"--http", std::to_string(port_), "--publish", publisher()} + options_);
  station_->wait_for_log("listening on");
  const std::string_view before_port = "live page at http://127.0.0.1:";
  const std::string log = station_->errors();
  port_ = std::stoi(log.substr(log.find(before_port) + before_port.size()));
  link_ = hal::connect_link({"ipc://" + rig.path("radio"), firmware::kMostPacketBytes});
}

void Desk::send(const firmware::Envelope& envelope, const firmware::AnyMessage& message) {
  const std::string packet = firmware::seal({envelope, firmware::encode_any_message(message)});
  wait_until([&] { return link_->connection() != 0 && link_->send(packet); });
  wait_until([&] { return link_->receive().has_value(); });
}

std::string commanding_url(const std::string& log) {
  const std::string_view before = "to give commands, open ";
  const std::string rest = log.substr(log.find(before)).substr(before.size());
  return rest.substr(0, rest.find('\n'));
}

firmware::ClassTile plain_tile(std::uint64_t first_line, std::size_t lines, std::size_t samples,
                               kernels::Label label) {
  return {first_line, lines, samples,
          firmware::encode_labels(kernels::Matrix<kernels::Label>(lines, samples, label))};
}

firmware::RasterTile depth_tile(std::uint64_t first_line, std::size_t lines, std::size_t samples,
                                float value) {
  return {{.name = "depth", .unit = "m", .ramp = {{0, {0, 0, 200}}, {10, {200, 100, 0}}}},
          first_line,
          lines,
          samples,
          firmware::encode_floats(kernels::Matrix<float>(lines, samples, value), 0)};
}

}  // namespace swathe::test
