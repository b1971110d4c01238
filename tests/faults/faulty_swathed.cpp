// Takes swathed's arguments, and flies with one more stage, which on a GPU uses a null pointer.

#include <iostream>

#include "firmware/swathed/program.hpp"
#include "kernels/classify/labels.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/runtime/stage_type.hpp"

namespace {

using namespace swathe;

class WildPointer {
 public:
  WildPointer(pipeline::Planner& plan, const pipeline::FittedStage&) { plan.keep(); }

  void run(kernels::Executor& exec, pipeline::TileView) const {
    // The self-test passes, so that the fault comes with every thread at work.
    if (!exec.on_gpu() || ++tiles_ < 20) return;
    clear_masked(exec, std::span(static_cast<const std::uint8_t*>(nullptr), 1),
                 std::span(static_cast<kernels::Label*>(nullptr), 1));
  }

 private:
  mutable int tiles_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  try {
    pipeline::register_stage<WildPointer>("wild-pointer");
    firmware::Arguments arguments{.mission = {}, .overrides = {}, .json = true};
    for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
      if (word.find('=') != std::string::npos) arguments.overrides.push_back(word);
      if (word.ends_with(".yaml")) arguments.mission = word;
    }
    const std::string file = config::load_mission(arguments.mission, arguments.overrides).model;
    pipeline::Model model = pipeline::load_model(file);
    for (pipeline::Tier& tier : model.tiers) tier.stages.push_back({"wild-pointer"});
    pipeline::save_model(model, file + ".faulty");
    arguments.overrides.push_back("model=" + file + ".faulty");
    firmware::run_program(arguments, {});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
