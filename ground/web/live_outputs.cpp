#include "ground/web/live_outputs.hpp"

namespace swathe::ground {

void LiveOutputArguments::declare(Options& options) {
  options.custom("--http", "[HOST:]PORT", "Serve the live page, on loopback unless a host is given",
                 "PORT or HOST:PORT, with a port up to 65535, or * for a free one",
                 [this](const std::string& text) {
                   http = parse_web_address(text);
                   return http.has_value();
                 });
  options.text("--publish", publish, "Republish decoded products on a ZeroMQ PUB socket")
      .value_name = "ENDPOINT";
}

LiveOutputs::LiveOutputs(const LiveOutputArguments& arguments, const std::filesystem::path& folder)
    : page_(folder, hal::monotonic_clock()) {
  if (!arguments.publish.empty()) publisher_.emplace(arguments.publish);
  if (arguments.http) {
    server_.emplace(*arguments.http,
                    [this](const WebRequest& request) { return page_.answer(request); });
  }
}

std::string LiveOutputs::addresses() const {
  return (server_ ? "live page at " + server_->url() + "\n" : "") +
         (publisher_ ? "publishing on " + publisher_->endpoint() + "\n" : "");
}

void LiveOutputs::show(const FlightRecord& flight, const firmware::Packet& packet,
                       const DecodedProduct& product) {
  std::optional<Report> health;
  if (product.topic == "health") {
    health = readings(std::get<firmware::Health>(firmware::decode_any_message(packet.payload)));
  }
  page_.update(flight, std::move(health));
  if (!publisher_) return;
  const std::string_view pixels = product.pixels ? product.pixels->bytes : std::string_view("");
  publisher_->send({product.topic, firmware::encode_packet(packet), pixels});
}

}  // namespace swathe::ground
