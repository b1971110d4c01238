#include "pipeline/released/tile_processor.hpp"

#include "pipeline/products/drift.hpp"
#include "pipeline/products/product_module.hpp"
#include "pipeline/released/tile_fields.hpp"

namespace swathe::pipeline {
namespace {

Request request_for_tiles(const ProductOptions& products) {
  Request request = released::request_of(products);
  request.fetch<Label>(channels::kLabels);
  return request;
}

}  // namespace

MemoryPlan plan_memory(const kernels::Executor& exec, const Model& model, const TileFormat& format,
                       const ProductOptions& products, TileAccess access) {
  return Processor::plan(exec, model, format, request_for_tiles(products), {access}).memory;
}

std::vector<StageMemory> plan_stages(const kernels::Executor& exec, const Model& model,
                                     const TileFormat& format, std::size_t tier,
                                     const ProductOptions& products) {
  return Processor::plan(exec, model, format, request_for_tiles(products)).stages.at(tier);
}

TileProcessor::TileProcessor(kernels::Executor& exec, const Model& model, const TileFormat& format,
                             const ProductOptions& products, TileAccess access)
    : Processor(exec, model, format, request_for_tiles(products), {access}) {}

bool TileProcessor::set_background(std::span<const double> moments) {
  const auto saved = [moments](const std::string& name) {
    return std::as_bytes(moments.first(name == channels::kBackground ? moments.size() : 0));
  };
  return !restore_state(saved).empty();
}

TileProducts TileProcessor::finish() {
  const TileOutputs outputs = Processor::finish();
  const auto get = [&]<class T>(std::string_view name, T /*type*/) {
    return outputs[Fetched<T>{std::string(name)}];
  };
  return {.first_line = outputs.first_line,
          .tier = outputs.tier,
          .classes = class_labels(outputs),
          .confidence = get(channels::kConfidence, std::uint8_t{}),
          .band_faults = get(channels::kBandFaults, std::uint8_t{}),
          .drift = drift_share(outputs),
          .anomaly = get(channels::kAnomaly, float{}),
          .background = get(channels::kBackground, double{}),
          .preview = get(channels::kPreview, Label{}),
          .regions = get(channels::kRegions, Label{}),
          .region_spectra = get(channels::kRegionSpectra, float{})};
}

}  // namespace swathe::pipeline
