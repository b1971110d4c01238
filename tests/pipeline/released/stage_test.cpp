#include "pipeline/released/stage.hpp"

#include <algorithm>

#include "pipeline/released/chain.hpp"
#include "pipeline/released/product_buffers.hpp"
#include "pipeline/released/tile_processor.hpp"
#include "tests/pipeline/striped_scene.hpp"
#include "tests/support/backends.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using test::StripedScene;

/// A stage of the released kind that hands everything to one of Swathe's own.
class Delegate final : public Stage {
 public:
  explicit Delegate(const Stage& inner) : inner_(inner) {}

  FittedStage fit(const Training& training) const override { return inner_.fit(training); }
  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    return inner_.declare(exec, fitted, layout);
  }
  bool is_wanted(const FittedStage& fitted, const ProductOptions& products) const override {
    return inner_.is_wanted(fitted, products);
  }
  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    inner_.run(exec, stage, tile);
  }

 private:
  const Stage& inner_;
};

FittedStage delegated(FittedStage stage) {
  const std::string name = "released-" + stage.name;
  if (!stage_types().contains(name))
    register_stage(name, std::make_unique<Delegate>(find_stage(stage.name)));
  stage.name = name;
  return stage;
}

const Model& every_tier() {
  static const Model model = [] {
    Executor exec({.backend = kernels::Backend::cpu});
    TrainOptions options = test::small_options();
    options.cheaper_tiers = options.unknown = options.repair_bands = true;
    options.embedding = "lle";
    options.smoothing = 1;
    return test::train_on(exec, StripedScene(30, 60, 9), options);
  }();
  return model;
}

std::vector<double> everything_in(const TileProducts& made) {
  std::vector<double> values{made.drift.value_or(-1)};
  const auto add = [&](auto view) {
    values.push_back(static_cast<double>(view.size()));
    values.insert(values.end(), view.flat().begin(), view.flat().end());
  };
  add(made.classes), add(made.confidence), add(made.band_faults), add(made.anomaly);
  add(made.background), add(made.preview), add(made.regions), add(made.region_spectra);
  return values;
}

SWATHE_BACKEND_SUITE(ReleasedStages);

TEST_P(ReleasedStages, any_stage_of_any_tier_gives_the_same_through_the_adapter) {
  StripedScene scene(13, 70, 9);
  scene.line_infos[4].valid = false;
  const TileFormat format{scene.format.line, 20};
  for (const ProductOptions& products : {ProductOptions{}, ProductOptions::all()}) {
    const auto made_by = [&](const Tier& tier) {
      const Model model{every_tier().bands, every_tier().legend, {tier}};
      TileProcessor processor(exec(), model, format, products);
      processor.start(scene.tile());
      return everything_in(processor.finish());
    };
    for (const Tier& tier : every_tier().tiers) {
      const std::vector<double> expected = made_by(tier);
      Tier all = tier;
      for (std::size_t index = 0; index < tier.stages.size(); ++index) {
        Tier one = tier;
        all.stages[index] = one.stages[index] = delegated(tier.stages[index]);
        EXPECT_TRUE(made_by(one) == expected) << tier.name << ": " << tier.stages[index].name;
      }
      EXPECT_TRUE(made_by(all) == expected) << tier.name;
    }
  }
}

TEST(ReleasedChain, gives_what_the_processor_does) {
  const StripedScene scene(13, 70, 9);
  Executor exec({.backend = kernels::Backend::cpu});
  const ProductOptions products = ProductOptions::all();
  const Chain chain(exec, every_tier().tiers.back().stages, {13, 70, 9, 3}, products);
  const TileLayout& layout = chain.plan().layout;
  const auto memory = exec.allocate<std::byte>(layout.output_bytes);
  kernels::Matrix<double> background(layout.bins + 1, layout.bins + 1);
  ProductBuffers buffers(exec.allocate_pinned<std::byte>(ProductBuffers::bytes(layout)));
  buffers.fetch(exec,
                chain.run(exec, raw_lines(scene.format, 13, scene.tile().bytes.data(), nullptr),
                          memory.data(), nullptr, background.view()),
                products);

  TileProcessor processor(exec, every_tier(), scene.format, products);
  processor.start(scene.tile(), every_tier().tiers.size() - 1);
  EXPECT_TRUE(everything_in(buffers.products()) == everything_in(processor.finish()));
}

/// Takes memory that it never reserved.
class Greedy final : public Stage {
 public:
  FittedStage fit(const Training&) const override { return {}; }
  std::size_t declare(const Executor&, const FittedStage&, TileLayout&) const override { return 0; }
  void run(Executor&, const LoadedStage&, TileData& tile) const override {
    std::ranges::fill(tile.take<float>(1U << 20U).flat(), 1.0F);
  }
};

TEST(ReleasedChain, a_stage_that_takes_too_much_is_stopped_before_it_writes) {
  register_stage("greedy", std::make_unique<Greedy>());
  Model model = every_tier();
  model.tiers.front().stages.push_back({"greedy"});
  Executor exec({.backend = kernels::Backend::cpu});
  EXPECT_THROW(test::process(exec, model, StripedScene(2, 9, 9)), std::logic_error);
}

}  // namespace
}  // namespace swathe::pipeline
