#include <csignal>
#include <iostream>
#include <stdexcept>

#include <CLI/CLI.hpp>

#include "firmware/supervision/log.hpp"
#include "firmware/swathed/program.hpp"
#include "hal/process/stop_signals.hpp"

namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

int fail(int status, const std::exception& error) {
  std::cerr << "swathed: " << error.what() << '\n';
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace swathe;
  // A flight goes on when whoever read its log has gone.
  std::signal(SIGPIPE, SIG_IGN);
  // A limit on the size of files is then one more kind of full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  const hal::StopSignals signals;

  firmware::Arguments arguments;
  bool quiet = false;
  CLI::App app("Turns a hyperspectral camera's lines into maps, and sends them to the ground.",
               "swathed");
  app.add_option("MISSION", arguments.mission, "The mission's YAML file")->required();
  app.add_option("--set", arguments.overrides, "Change one key of the mission")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_flag("--check", arguments.check, "Try every part, and say go or no-go; do not fly");
  app.add_flag("--json", arguments.json, "Print the outcome as JSON on standard output");
  app.add_flag("--quiet", quiet, "Log only warnings");
  app.set_version_flag("--version", "swathed " SWATHE_VERSION);

  try {
    app.parse(argc, argv);
    if (!quiet) firmware::log_everything();
    firmware::run_program(arguments, signals.token());
    return 0;
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return fail(kBadInput, error);
  } catch (const std::invalid_argument& error) {
    return fail(kBadInput, error);
  } catch (const std::exception& error) {
    return fail(kFailure, error);
  }
}
