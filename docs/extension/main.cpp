// survey train MODEL [KEY=VALUE...]   fits a model that uses this program's own stages
// survey check MISSION [KEY=VALUE...] gives the preflight verdict
// survey fly MISSION [KEY=VALUE...]   flies it on this program's own camera

#include <csignal>
#include <iostream>

#include "edges.hpp"
#include "firmware/swathed/program.hpp"
#include "hal/process/stop_signals.hpp"
#include "nearest_mean.hpp"
#include "pattern_camera.hpp"
#include "pipeline/training/train.hpp"

namespace {

using namespace survey;

void train(const std::string& model_file, std::vector<std::string> settings) {
  settings.insert(settings.begin(), {"train.first_stages=edges", "train.embedding=none",
                                     "train.classifier=nearest-mean"});
  pipeline::TrainingScene scene{.open = [] { return std::make_unique<PatternCamera>(1); }};
  for (std::size_t pixel = 0; pixel < kLines * kSamples; ++pixel) {
    scene.labels.push_back(crop_at(pixel / kSamples, pixel % kSamples));
  }
  kernels::Executor exec;
  const pipeline::Model model = pipeline::train(
      exec, {&scene, 1},
      {{"wheat", {230, 190, 80}}, {"maize", {60, 160, 70}}, {"flax", {90, 120, 220}}},
      config::load_mission({}, settings).train);
  pipeline::save_model(model, model_file);
}

void fly(const std::string& mission_file, std::vector<std::string> settings, bool only_check) {
  // Neither a closed log nor a limit on the size of files should end a flight.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const hal::StopSignals signals;
  firmware::Arguments arguments;
  arguments.mission = mission_file;
  arguments.overrides = std::move(settings);
  arguments.check = only_check;
  arguments.driver = [](const config::Mission&) {
    firmware::Sensors sensors;
    sensors.lines = std::make_unique<PatternCamera>(2);
    sensors.name = "the pattern camera";
    return sensors;
  };
  firmware::run_program(arguments, signals.token());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    kernels::require(
        words.size() >= 2 && (words[0] == "train" || words[0] == "check" || words[0] == "fly"),
        "usage: survey train MODEL, or survey check|fly MISSION; then any KEY=VALUE");
    pipeline::register_stage<NearestMean>("nearest-mean");
    pipeline::register_stage<EdgeStage>("edges");
    pipeline::register_product<EdgeProduct>();
    const std::vector<std::string> settings(words.begin() + 2, words.end());
    if (words[0] == "train") {
      train(words[1], settings);
    } else {
      fly(words[1], settings, words[0] == "check");
    }
    return 0;
  } catch (const std::invalid_argument& error) {
    std::cerr << "survey: " << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "survey: " << error.what() << '\n';
    return 1;
  }
}
