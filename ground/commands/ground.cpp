#include <csignal>
#include <iostream>
#include <map>
#include <stdexcept>

#include "ground/cli/console.hpp"
#include "ground/cli/listening.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/station/station.hpp"
#include "ground/web/live_outputs.hpp"
#include "hal/process/stop_signals.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;

std::string title_of(const FlightRecord& flight) {
  return join_text("flight ", firmware::flight_name(flight.id), " of ",
                   hal::in_quotes(flight.vehicle), ": ");
}

void announce_event(const FlightRecord& flight, const firmware::Packet& packet) {
  const auto event = std::get<firmware::Event>(firmware::decode_any_message(packet.payload));
  std::cerr << title_of(flight) + hal::printable(event.kind + ": " + event.text) + "\n";
}

void announce(const FlightRecord& flight) {
  if (flight.lines == 0) return;
  const std::string paused =
      flight.lines_paused > 0 ? join_text(", ", flight.lines_paused, " paused") : "";
  const std::string state = flight.complete()
                                ? join_text("complete, ", flight.lines_lost(), " lost", paused)
                                : std::string("so far");
  std::cerr << join_text(
      title_of(flight), flight.lines, " lines ", state,
      flight.dropped > 0 ? join_text("; ", flight.dropped, " messages dropped on board") : "",
      flight.missing() > 0 ? join_text("; ", flight.missing(), " messages missing") : "", "\n");
}

std::vector<Report> report_gaps(Station& station) {
  constexpr std::size_t kMostListed = 1000;
  std::vector<Report> reports;
  for (const Gap& gap : station.gaps(kMostListed)) {
    reports.emplace_back()
        .add("flight", firmware::flight_name(gap.flight))
        .add("first_sequence", gap.first_sequence)
        .add("messages", gap.messages);
  }
  return reports;
}

class GroundCommand final : public Command {
 public:
  void declare(Options& options) override {
    listening_.declare(options);
    options.path("-o,--output", folder_, "The folder for the maps").required();
    output_arguments_.declare(options);
    options.number(
        "--geotiff-timeout-s", geotiff_timeout_s_, 0.001, 1e8,
        "How long one GeoTIFF may take (default: 60, and 5 more for each million pixels)");
    options.json(json_);
  }

  void run() override {
    // The station goes on when whoever read its log has gone.
    std::signal(SIGPIPE, SIG_IGN);
    const hal::StopSignals signals;
    const auto link = listening_.open();
    LiveOutputs outputs(output_arguments_, folder_);
    std::map<std::string, hal::Condition> troubles;
    StationOptions options{
        .folder = folder_,
        .on_warning = warn,
        .on_product =
            [](const FlightRecord& flight, const firmware::Packet& packet,
               const DecodedProduct& product) {
              if (product.topic == "event") announce_event(flight, packet);
            },
        .on_trouble = [&](const hal::Condition& trouble) { troubles[trouble.reason] = trouble; }};
    outputs.attach(options);
    if (geotiff_timeout_s_ > 0) options.geotiff_timeout.emplace(geotiff_timeout_s_);
    Station station(std::move(options), *link, hal::monotonic_clock());
    std::cerr << outputs.addresses();
    std::cerr << "listening on " + link->endpoint() + "\n";
    serve(station, *link, signals.token(), announce);

    std::vector<Report> trouble_reports;
    for (const auto& [reason, trouble] : troubles)
      trouble_reports.push_back(describe_condition(trouble));
    const StationCounts& counts = station.counts();
    Report()
        .add("bytes_received", counts.bytes)
        .add("packets_stored", counts.stored)
        .add("packets_repeated", counts.duplicates)
        .add("packets_refused", counts.refused)
        .add("packets_damaged", counts.damaged)
        .add("packets_oversized", counts.oversized)
        .add("packets_of_other_version", counts.other_version)
        .add("unknown_keys", counts.unknown_keys)
        .add("gaps", report_gaps(station))
        .add("troubles", trouble_reports)
        .print(json_);
    if (link->has_ended() && counts.unstored > 0) {
      throw std::runtime_error(join_text(counts.unstored, " packets could not be stored in ",
                                         folder_.string(),
                                         "; read the file again once the folder can be written"));
    }
    if (station.has_unpublished()) {
      throw std::runtime_error("some maps in " + folder_.string() +
                               " could not be brought up to date; start the station again once "
                               "the folder can be written");
    }
  }

 private:
  ListenArguments listening_;
  std::filesystem::path folder_;
  LiveOutputArguments output_arguments_;
  double geotiff_timeout_s_ = 0;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> ground_command() {
  return std::make_unique<GroundCommand>();
}

}  // namespace swathe::ground
