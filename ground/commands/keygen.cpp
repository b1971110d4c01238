#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "hal/link/keys.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

class KeygenCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("-o,--output", name_, "Writes NAME.key, which is secret, and NAME.pub")
        .required()
        .value_name = "NAME";
    options.json(json_);
  }

  void run() override {
    kernels::require(name_.has_filename(), "--output is the folder ", name_.string(),
                     "; it must end in a name");
    if (name_.extension() == ".key" || name_.extension() == ".pub") name_.replace_extension();
    const std::filesystem::path secret_file = name_.string() + ".key";
    const std::filesystem::path public_file = name_.string() + ".pub";
    hal::save_keys(hal::generate_keys(), secret_file, public_file);
    Report().add("secret_key", secret_file).add("public_key", public_file).print(json_);
  }

 private:
  std::filesystem::path name_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> keygen_command() {
  return std::make_unique<KeygenCommand>();
}

}  // namespace swathe::ground
