#include "pipeline/training.hpp"

#include <algorithm>
#include <utility>

#include "pipeline/chain.hpp"

namespace swathe::pipeline {

Training::Training(kernels::Executor& exec, const TrainingSet& set, TrainOptions options)
    : exec_(exec), set_(set), options_(std::move(options)) {}

const FittedStage& Training::fitted(std::string_view name) const {
  const auto stage = std::ranges::find(stages_, name, &FittedStage::name);
  kernels::require(stage != stages_.end(), "the stage '", name, "' must come earlier");
  return *stage;
}

void Training::add_stage(const std::string& name) {
  FittedStage stage = find_stage(name).fit(*this);
  stage.name = name;
  stages_.push_back(std::move(stage));
}

kernels::Matrix<float> Training::features_of(const kernels::Matrix<float>& spectra) const {
  const Chain chain(exec_, stages_, {1, spectra.rows(), spectra.cols(), set_.classes});
  const auto pixels = exec_.share(spectra.view());
  const auto memory = exec_.allocate<std::byte>(chain.plan().data_bytes);
  const kernels::RawLines one_line{.bytes = reinterpret_cast<const std::byte*>(pixels.data()),
                                   .lines = 1,
                                   .samples = spectra.rows(),
                                   .bands = spectra.cols()};
  return exec_.download(chain.run(exec_, one_line, memory.data()).features());
}

}  // namespace swathe::pipeline
