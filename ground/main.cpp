#include <exception>
#include <iostream>
#include <list>
#include <new>
#include <stdexcept>

#include <CLI/CLI.hpp>

#include "ground/cli/console.hpp"
#include "ground/commands/commands.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

CLI::Option* add_option(CLI::App& parser, const Option& option) {
  if (option.kind == Option::Kind::flag)
    return parser.add_flag(option.names)->description(option.help);
  CLI::Option* added = parser.add_option(option.names)
                           ->description(option.help)
                           ->type_name(option.value_name)
                           ->default_str(option.default_text)
                           ->required(option.is_required);
  if (option.kind == Option::Kind::repeated) {
    added->expected(1, -1)->take_all()->allow_extra_args(added->get_positional());
  }
  return added;
}

/// A command, with its part of the parser.
class Subcommand {
 public:
  Subcommand(CLI::App& program, const CommandEntry& entry)
      : command_(entry.make()), parser_(program.add_subcommand(entry.name, entry.summary)) {
    command_->declare(options_);
    for (const Option& option : options_.all())
      parsed_.emplace_back(&option, add_option(*parser_, option));
  }

  bool chosen() const { return parser_->parsed(); }

  void run() {
    for (const auto& [option, parsed] : parsed_) {
      for (const std::string& text : parsed->results()) option->store(text);
    }
    command_->run();
  }

 private:
  std::unique_ptr<Command> command_;
  CLI::App* parser_;
  Options options_;
  std::vector<std::pair<const Option*, CLI::Option*>> parsed_;
};

int run(int argc, char** argv) {
  CLI::App program("Trains, replays, receives and analyses hyperspectral flights.", "swathe");
  program.set_version_flag("--version", "swathe " SWATHE_VERSION);
  program.require_subcommand(0, 1);
  std::list<Subcommand> subcommands;
  for (const CommandEntry& entry : kCommands) subcommands.emplace_back(program, entry);
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string(error.what()) + "; see --help");
  }
  for (Subcommand& subcommand : subcommands) {
    if (!subcommand.chosen()) continue;
    subcommand.run();
    if (!std::cout.flush()) throw std::runtime_error("standard output cannot be written");
    return 0;
  }
  std::cerr << program.help();
  return kBadInput;
}

int fail(int status, const char* message) {
  clear_progress();
  std::cerr << "swathe: " << hal::printable(message) << '\n';
  return status;
}

}  // namespace
}  // namespace swathe::ground

int main(int argc, char** argv) {
  using namespace swathe::ground;
  try {
    return run(argc, argv);
  } catch (const std::invalid_argument& error) {
    return fail(kBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kFailure, "out of memory");
  } catch (const std::exception& error) {
    return fail(kFailure, error.what());
  }
}
