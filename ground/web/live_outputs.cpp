#include "ground/web/live_outputs.hpp"

#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

std::optional<Underlay> underlay_of(const LiveOutputArguments& arguments) {
  if (arguments.underlay.empty()) return {};
  kernels::require(arguments.http.has_value(), "--underlay needs --http");
  return load_underlay(arguments.underlay);
}

}  // namespace

void LiveOutputArguments::declare(Options& options) {
  options.custom("--http", "[HOST:]PORT", "Serve the live page, on loopback unless a host is given",
                 "PORT or HOST:PORT, with a port up to 65535, or * for a free one",
                 [this](const std::string& text) {
                   http = parse_web_address(text);
                   return http.has_value();
                 });
  options.flag("--http-commands", takes_commands,
               "Let the live page command the vehicles, with a token that is printed");
  options.path("--underlay", underlay, "A GeoTIFF to lie under the live page's map");
  options.text("--publish", publish, "Republish decoded products on a ZeroMQ PUB socket")
      .value_name = "ENDPOINT";
}

LiveOutputs::LiveOutputs(const LiveOutputArguments& arguments, const std::filesystem::path& folder)
    : token_(arguments.takes_commands ? random_token() : ""),
      page_(folder, hal::monotonic_clock(), underlay_of(arguments), arguments.takes_commands) {
  kernels::require(arguments.http || !arguments.takes_commands, "--http-commands needs --http");
  if (!arguments.publish.empty()) publisher_.emplace(arguments.publish);
  if (arguments.http) {
    server_.emplace(*arguments.http, token_,
                    [this](const WebRequest& request) { return page_.answer(request); });
  }
}

std::string LiveOutputs::addresses() const {
  return (server_ ? "live page at " + server_->url() + "\n" : "") +
         (token_.empty() ? ""
                         : "to give commands, open " + server_->url() + "#token=" + token_ + "\n") +
         (publisher_ ? "publishing on " + publisher_->endpoint() + "\n" : "");
}

void LiveOutputs::attach(StationOptions& options) {
  if (!server_ && !publisher_) return;
  options.on_product = [this, earlier = options.on_product](const auto&... arrived) {
    if (earlier) earlier(arrived...);
    show(arrived...);
  };
  options.on_status = [this, earlier = options.on_status](const StationStatus& status) {
    if (earlier) earlier(status);
    page_.set_status(status);
  };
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
