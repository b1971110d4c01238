#include "pipeline/runtime/processor.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "kernels/core/device.hpp"
#include "pipeline/training/recipe.hpp"
#include "tests/pipeline/allocation_counter.hpp"
#include "tests/pipeline/striped_scene.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Backend;
using kernels::Executor;
using test::process;
using test::StripedScene;

constexpr std::size_t kBands = 9;

/// The default chain and its cheaper tiers, and then a tier for each embedding and classifier.
const Model& model_of_every_stage() {
  static const Model model = [] {
    Executor exec({.backend = Backend::cpu});
    const StripedScene scene(30, 60, kBands);
    TrainOptions with_everything = test::small_options();
    with_everything.cheaper_tiers = true;
    with_everything.anchors = 256;
    Model all = train_on(exec, scene, with_everything);
    for (const auto& [embedding, classifier] :
         std::vector<std::pair<std::string, std::string>>{{"isomap", "knn"},
                                                          {"lle", "opf"},
                                                          {"laplacian", "knn"},
                                                          {"pca", "dann"},
                                                          {"mnf", "opf"},
                                                          {"none", "dann"}}) {
      TrainOptions options = test::small_options();
      options.embedding = embedding;
      options.classifier = classifier;
      options.region_pixels = embedding == "mnf" ? 0 : 64;
      options.smoothing = embedding == "mnf" ? 1 : 0;
      options.spectral_weight = embedding == "pca" ? 0.3 : 0;
      all.tiers.push_back({embedding, train_on(exec, scene, options).tiers.front().stages});
    }
    for (const auto& [embedding, classifier] : std::vector<std::pair<std::string, std::string>>{
             {"none", "kernel-ridge"}, {"landmark-isomap", "kernel-ridge"}, {"none", "opf"}}) {
      TrainOptions options = with_context_chain(test::small_options());
      options.embedding = embedding;
      options.classifier = classifier;
      options.centres = 40;
      options.region_pixels = classifier == "opf" ? 16 : 0;
      all.tiers.push_back(
          {embedding + classifier, train_on(exec, scene, options).tiers.front().stages});
    }
    return all;
  }();
  return model;
}

Request map_alone() {
  Request request;
  request.fetch<Label>(channels::kLabels);
  return request;
}

SWATHE_BACKEND_SUITE(Processing);

TEST_P(Processing, every_chain_maps_an_unseen_scene_as_one_cpu_thread_does) {
  const Model& model = model_of_every_stage();
  const StripedScene scene(21, 131, kBands);
  Executor plain({.backend = Backend::cpu, .threads = 1});
  Processor reference(plain, model, scene.format, map_alone());
  Processor processor(exec(), model, scene.format, map_alone());
  for (std::size_t tier = 0; tier < model.tiers.size(); ++tier) {
    const std::vector<Label> map = process(processor, scene.tile(), tier);
    EXPECT_GE(scene.accuracy(map), 0.96) << model.tiers[tier].name;
    EXPECT_TRUE(map == process(reference, scene.tile(), tier)) << model.tiers[tier].name;
  }
}

TEST_P(Processing, exactly_the_lost_lines_are_no_data) {
  StripedScene scene(8, 70, kBands);
  for (const std::set<std::size_t>& lost :
       {std::set<std::size_t>{0, 4, 5}, {0, 1, 2, 3, 4, 5, 6, 7}}) {
    for (const std::size_t line : lost) scene.line_infos[line].valid = false;
    const std::vector<Label> map = process(exec(), model_of_every_stage(), scene);
    for (std::size_t p = 0; p < map.size(); ++p)
      ASSERT_EQ(map[p] == kNoData, lost.contains(p / 70));
  }
}

TEST_P(Processing, a_short_tile_maps_as_if_it_had_been_planned) {
  for (const std::size_t samples : {1U, 65U}) {
    const StripedScene one_line(1, samples, kBands);
    Processor processor(exec(), model_of_every_stage(), {one_line.format.line, 200}, map_alone());
    Executor plain({.backend = Backend::cpu});
    const std::vector<Label> map = process(processor, one_line.tile());
    EXPECT_EQ(map, process(plain, model_of_every_stage(), one_line));
    EXPECT_EQ(std::ranges::count(map, kNoData), 0);
  }
}

TEST_P(Processing, a_constant_tile_gets_one_class_from_every_chain) {
  StripedScene scene(10, 66, kBands);
  Processor processor(exec(), model_of_every_stage(), scene.format, map_alone());
  for (const std::uint16_t value : {0, 65535}) {
    std::ranges::fill(scene.values, value);
    for (std::size_t tier = 0; tier < model_of_every_stage().tiers.size(); ++tier) {
      const std::vector<Label> map = process(processor, scene.tile(), tier);
      EXPECT_TRUE(map.front() >= 1 && map.front() <= 3);
      EXPECT_EQ(std::ranges::count(map, map.front()), std::ssize(map));
    }
  }
}

TEST_P(Processing, tiles_in_flight_together_finish_in_order_and_apart) {
  const StripedScene whole(9, 40, kBands);
  StripedScene lost(9, 40, kBands);
  for (hal::LineInfo& line : lost.line_infos)
    line = {.sequence = line.sequence + 9, .valid = false};
  Processor processor(exec(), model_of_every_stage(), whole.format, map_alone());
  const std::vector<Label> expected = process(processor, whole.tile());
  for (std::size_t started = 0, finished = 0; finished < 6; ++finished) {
    for (; started - finished < processor.depth(); ++started)
      processor.start((started % 2 == 0 ? whole : lost).tile());
    const TileOutputs outputs = processor.finish();
    EXPECT_EQ(outputs.first_line, finished % 2 * 9);
    EXPECT_TRUE(
        std::ranges::equal(class_labels(outputs).flat(),
                           finished % 2 == 0 ? expected : std::vector<Label>(360, kNoData)));
  }
}

TEST_P(Processing, a_tile_read_in_place_maps_as_an_uploaded_one_and_needs_no_copy) {
  const Model& model = model_of_every_stage();
  const StripedScene scene(21, 131, kBands);
  const std::vector<Label> expected = process(exec(), model, scene);
  Tile tile = scene.tile();
  const auto pinned = exec().allocate_pinned<std::byte>(1 + tile.bytes.size() / 256, 512);
  const std::span<std::byte> inside = pinned.flat().subspan(256, tile.bytes.size());
  std::ranges::copy(tile.bytes, inside.begin());
  tile.bytes = inside;
  EXPECT_EQ(exec().device().address_of(inside.data()), inside.data());

  Processor processor(exec(), model, scene.format, map_alone(), {TileAccess::in_place});
  EXPECT_EQ(process(processor, tile), expected);
  EXPECT_EQ(process(processor, scene.tile()), expected) << "not pinned";
  const auto planned = [&](TileAccess access) {
    return Processor::plan(exec(), model, scene.format, map_alone(), {access}).memory.total_bytes();
  };
  TileFormat format = scene.format;
  format.halo_lines = Processor::plan(exec(), model, format, map_alone()).halo_lines;
  EXPECT_EQ(planned(TileAccess::uploaded) - planned(TileAccess::in_place),
            exec().on_gpu() ? processor.depth() * format.bytes_with_halo() : 0);
}

/// Other processes move a GPU's free memory now and then, and a leak would every time.
template <class Work>
bool leaks_device_memory(const Executor& exec, const Work& work) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    const std::size_t available_bytes = exec.device().available_bytes();
    work();
    if (exec.device().available_bytes() == available_bytes) return false;
  }
  return true;
}

void expect_no_allocation_after_start_up(Executor& exec) {
  const Model& model = model_of_every_stage();
  const StripedScene scene(20, 70, kBands);
  const StripedScene shorter(3, 70, kBands);
  Processor processor(exec, model, scene.format,
                      test::request_for(model, scene.format, ProductOptions::all()));
  const auto run_every_tier = [&](const Tile& tile) {
    for (std::size_t tier = 0; tier < model.tiers.size(); ++tier) {
      processor.start(tile, tier);
      processor.finish();
    }
  };
  // OpenMP starts its threads, and CUDA loads its kernels, on first use.
  run_every_tier(scene.tile());

  const std::size_t allocations = test::allocations_so_far().count;
  const bool leaks = leaks_device_memory(exec, [&] {
    run_every_tier(shorter.tile());
    run_every_tier(scene.tile());
  });
  EXPECT_FALSE(leaks);
  // The CUDA driver keeps its own books on the host's heap.
  if (!exec.on_gpu()) {
    EXPECT_EQ(test::allocations_so_far().count, allocations);
  }
}

TEST_P(Processing, stages_allocate_nothing_after_start_up) {
  expect_no_allocation_after_start_up(exec());
}

/// Whatever GPU there is, made to behave as a Jetson's.
class IntegratedGpu : public test::BackendTest {
 protected:
  void SetUp() override {
    const bool was_forced = std::getenv(kVariable) != nullptr;
    setenv(kVariable, "1", 1);
    BackendTest::SetUp();
    if (!was_forced) unsetenv(kVariable);
  }

 private:
  static constexpr const char* kVariable = "SWATHE_INTEGRATED_GPU";
};
INSTANTIATE_TEST_SUITE_P(, IntegratedGpu, testing::Values(Backend::cuda), test::backend_name);

TEST_P(IntegratedGpu, every_chain_reads_a_pinned_tile_in_place_and_maps_as_the_cpu_does) {
  ASSERT_TRUE(exec().device().is_integrated());
  const Model& model = model_of_every_stage();
  const StripedScene scene(21, 131, kBands);
  Tile tile = scene.tile();
  const auto pinned = exec().allocate_pinned<std::byte>(tile.bytes.size());
  std::ranges::copy(tile.bytes, pinned.data());
  tile.bytes = pinned.flat();

  Executor plain({.backend = Backend::cpu});
  Processor reference(plain, model, scene.format, map_alone());
  Processor processor(exec(), model, scene.format, map_alone());
  const std::size_t available_bytes = exec().device().available_bytes();
  for (std::size_t tier = 0; tier < model.tiers.size(); ++tier) {
    EXPECT_TRUE(process(processor, tile, tier) == process(reference, tile, tier))
        << model.tiers[tier].name;
  }
  EXPECT_EQ(exec().device().available_bytes(), available_bytes);
  // Only a tile that is not pinned needs a copy on the device.
  EXPECT_TRUE(process(processor, scene.tile()) == process(reference, tile));
  EXPECT_LE(exec().device().available_bytes(), available_bytes - scene.format.bytes());
}

TEST_P(IntegratedGpu, only_band_rows_are_planned_without_a_copy) {
  TileFormat format{{131, kBands}};
  const auto planned = [&](TileAccess access) {
    return Processor::plan(exec(), model_of_every_stage(), format, map_alone(), {access})
        .memory.total_bytes();
  };
  EXPECT_EQ(planned(TileAccess::automatic), planned(TileAccess::in_place));
  EXPECT_LT(planned(TileAccess::automatic), planned(TileAccess::uploaded));
  format.line.orientation = hal::Orientation::pixel_rows;
  EXPECT_EQ(planned(TileAccess::automatic), planned(TileAccess::uploaded));
}

TEST_P(IntegratedGpu, stages_allocate_nothing_after_start_up) {
  expect_no_allocation_after_start_up(exec());
}

TEST_P(IntegratedGpu, a_leak_of_one_byte_is_seen) {
  std::vector<kernels::Buffer<std::byte>> kept;
  const std::size_t available_bytes = exec().device().available_bytes();
  EXPECT_TRUE(leaks_device_memory(exec(), [&] { kept.push_back(exec().allocate<std::byte>(1)); }));
  EXPECT_TRUE(
      leaks_device_memory(exec(), [&] { kept.push_back(exec().allocate_pinned<std::byte>(1)); }));
  kept.clear();
  EXPECT_EQ(exec().device().available_bytes(), available_bytes);
}

TEST(MemoryPlan, is_what_the_processor_allocates) {
  Executor exec({.backend = Backend::cpu});
  const Model& model = model_of_every_stage();
  const TileFormat format{{1000, kBands}};
  const MemoryPlan plan = Processor::plan(exec, model, format, map_alone()).memory;
  const std::size_t before = test::allocations_so_far().bytes;
  const Processor processor(exec, model, format, map_alone());
  const auto planned = static_cast<double>(plan.total_bytes() - plan.items.front().host_bytes);
  EXPECT_NEAR(static_cast<double>(test::allocations_so_far().bytes - before), planned,
              planned / 100);
}

TEST(MemoryPlan, refuses_a_model_for_another_band_count) {
  const Executor exec({.backend = Backend::cpu});
  EXPECT_TRUE(test::refuses(
      [&] { Processor::plan(exec, model_of_every_stage(), {{10, 224}}, map_alone()); },
      {"9 bands", "224"}));
}

}  // namespace
}  // namespace swathe::pipeline
