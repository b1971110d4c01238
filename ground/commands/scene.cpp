#include "sim/scene.hpp"

#include "ground/cli/console.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/maps/legend.hpp"
#include "ground/maps/picture.hpp"
#include "hal/formats/envi_writer.hpp"

namespace swathe::ground {
namespace {

class SceneCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("-o,--output", folder_, "The folder for cube.hdr, truth.hdr and truth.png")
        .required();
    options.count("--lines", scene_.lines, 1, hal::kMostLines, "Length");
    options.count("--samples", scene_.samples, 1, hal::kMostSamples, "Width");
    options.count("--bands", scene_.bands, 1, hal::kMostBands, "Bands, from 400 to 1000 nm");
    options.count("--classes", scene_.classes, 1, sim::kMostSceneClasses, "Kinds of field");
    options.number("--noise", scene_.noise_counts, 0, 10000, "Standard deviation, in counts");
    options.number("--cloud", scene_.cloud_share, 0, 0.99,
                   "The share under cloud, which is one more class");
    options.flag("--water", scene_.has_water, "Make the first class water");
    options.seed(scene_.seed);
    options.json(json_);
  }

  void run() override {
    const sim::Scene scene(scene_);
    hal::EnviWriter cube(folder_ / "cube.hdr", scene.header());
    Legend legend = completed({}, scene_.classes);
    if (scene_.has_water) legend.front() = {"Water", {{30, 90, 190}}};
    if (scene_.cloud_share > 0) legend.push_back({"Cloud", {{225, 225, 230}}});
    hal::EnviWriter truth(folder_ / "truth.hdr",
                          hal::classification_header(scene_.lines, scene_.samples, legend));
    std::vector<std::uint16_t> counts(scene_.samples * scene_.bands);
    std::vector<kernels::Label> labels(scene_.samples);
    for (std::size_t line = 0; line < scene_.lines; ++line) {
      scene.draw_line(line, counts, labels);
      cube.write(std::as_bytes(std::span(counts)));
      truth.write(std::as_bytes(std::span(labels)));
      show_progress("generating", static_cast<double>(line) / static_cast<double>(scene_.lines));
    }
    cube.commit();
    truth.commit();
    draw_labels(folder_ / "truth.hdr", folder_ / "truth.png");
    Report()
        .add("cube", folder_ / "cube.hdr")
        .add("truth", folder_ / "truth.hdr")
        .add("picture", folder_ / "truth.png")
        .print(json_);
  }

 private:
  std::filesystem::path folder_;
  sim::SceneOptions scene_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> scene_command() {
  return std::make_unique<SceneCommand>();
}

}  // namespace swathe::ground
