#include <array>
#include <cstring>

#include "firmware/wire/packet.hpp"
#include "hal/storage/file.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/pipeline/striped_scene.hpp"

namespace swathe::fuzz {
namespace {

constexpr std::size_t kBands = 4;
constexpr std::size_t kChecksumOffset = 12;
constexpr std::size_t kBodyOffset = 24;

kernels::Executor& cpu() {
  static kernels::Executor exec({.backend = kernels::Backend::cpu, .threads = 1});
  return exec;
}

/// Otherwise no change would get past the checksum.
std::string with_true_header(std::string file) {
  if (file.size() < kBodyOffset) return file;
  const std::uint32_t crc = firmware::checksum(file.substr(kBodyOffset));
  const std::uint64_t bytes = file.size() - kBodyOffset;
  std::memcpy(&file[kChecksumOffset], &crc, sizeof crc);
  std::memcpy(&file[kChecksumOffset + sizeof crc], &bytes, sizeof bytes);
  return file;
}

}  // namespace

/// A model that loads must also fly.
void parse(std::string_view input) {
  const pipeline::Model model =
      pipeline::load_model(put_file("model", with_true_header(std::string(input))));
  static const test::StripedScene scene(3, 6, kBands);
  if (model.bands.count != kBands) return;
  const pipeline::Request request =
      test::request_for(model, scene.format, pipeline::ProductOptions::all());
  const auto plan = pipeline::Processor::plan(cpu(), model, scene.format, request);
  if (plan.memory.total_bytes() > std::size_t{64} << 20U) return;
  pipeline::Processor processor(cpu(), model, scene.format, request);
  for (std::size_t tier = 0; tier < model.tiers.size(); ++tier) {
    test::process(processor, scene.tile(), tier);
  }
}

std::vector<std::string> seeds() {
  std::vector<std::string> files;
  const test::StripedScene scene(4, 9, kBands);
  for (const auto& [embedding, classifier] :
       std::array<std::array<const char*, 2>, 5>{{{"landmark-isomap", "opf"},
                                                  {"isomap", "knn"},
                                                  {"lle", "dann"},
                                                  {"laplacian", "opf"},
                                                  {"none", "opf"}}}) {
    pipeline::TrainOptions options;
    options.cheaper_tiers = files.size() == 4;
    options.repair_bands = options.unknown = files.size() % 2 == 1;
    options.smoothing = files.size() % 2;
    options.embedding = embedding;
    options.classifier = classifier;
    options.anchors = options.samples = 12;
    options.landmarks = 6;
    options.neighbors = 4;
    options.dimensions = 2;
    const std::filesystem::path path = put_file("seed", "");
    save_model(test::train_on(cpu(), scene, options), path);
    files.push_back(hal::InputFile(path).contents(1U << 20U));
  }
  return files;
}

}  // namespace swathe::fuzz
