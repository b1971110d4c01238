#include <csignal>
#include <functional>
#include <iostream>

#include "firmware/wire/limits.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/station/outlets.hpp"
#include "ground/station/serve.hpp"
#include "hal/link/zeromq_link.hpp"
#include "hal/process/stop_signals.hpp"
#include "hal/storage/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;

void announce(const FlightRecord& flight) {
  if (flight.lines == 0) return;
  const std::string state =
      flight.complete() ? join_text("complete, ", flight.lines - flight.lines_received, " lost")
                        : std::string("so far");
  std::cerr << join_text("flight ", firmware::flight_name(flight.id), " of ",
                         hal::in_quotes(flight.vehicle), ": ", flight.lines, " lines ", state,
                         "\n");
}

class GroundCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.text("--listen", endpoint_, "tcp://HOST:PORT or ipc://PATH; port * picks a free one")
        .required()
        .value_name = "ENDPOINT";
    options.path("-o,--output", folder_, "The folder for the maps").required();
    outlet_arguments_.declare(options);
    options.json(json_);
  }

  void run() override {
    // The station goes on when whoever read its log has gone.
    std::signal(SIGPIPE, SIG_IGN);
    const hal::StopSignals signals;
    const auto link = hal::listen_zeromq({endpoint_, firmware::kMostPacketBytes});
    Outlets outlets(outlet_arguments_, folder_);
    Station station({folder_, warn, std::bind_front(&Outlets::show, &outlets)}, *link, hal::monotonic_clock());
    std::cerr << outlets.open(station);
    std::cerr << "listening on " + link->endpoint() + "\n";
    serve(station, *link, hal::monotonic_clock(), signals.token(), announce);

    const StationCounts& counts = station.counts();
    Report()
        .add("bytes_received", counts.bytes)
        .add("packets_stored", counts.stored)
        .add("packets_repeated", counts.duplicates)
        .add("packets_refused", counts.refused)
        .print(json_);
  }

 private:
  std::string endpoint_;
  std::filesystem::path folder_;
  OutletArguments outlet_arguments_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> ground_command() {
  return std::make_unique<GroundCommand>();
}

}  // namespace swathe::ground
