#include "pipeline/runtime/tile_processor.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "kernels/core/device.hpp"
#include "pipeline/runtime/chain.hpp"
#include "pipeline/runtime/product_buffers.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Buffer;
using kernels::Executor;
using kernels::require;

constexpr std::size_t kMostTilePixels = std::size_t{1} << 26U;

std::size_t depth_on(const Executor& exec) {
  return exec.on_gpu() ? 2 : 1;
}

bool reads_in_place(const Executor& exec, const TileFormat& format, TileAccess access) {
  if (!exec.on_gpu()) return true;
  if (access != TileAccess::automatic) return access == TileAccess::in_place;
  // A Jetson's GPU does not cache pinned memory, so neighbouring threads must read neighbouring
  // bytes.
  return exec.device().is_integrated() && format.line.orientation == hal::Orientation::band_rows;
}

TileLayout input_layout(const Model& model, const TileFormat& format) {
  require_same_bands(model.bands, {.format = format.line});
  require(format.pixels() >= 1 && format.pixels() <= kMostTilePixels, "a tile has ",
          format.pixels(), " pixels; the limits are 1 and ", kMostTilePixels);
  return {format.lines, format.line.samples, format.line.bands, model.legend.size()};
}

/// Tiers run one at a time, so they share all but their own arrays.
struct Needs {
  std::size_t loaded_bytes = 0;
  std::size_t output_bytes = 0;
  std::size_t scratch_bytes = 0;
  std::size_t product_bytes = 0;
  std::size_t background_side = 0;

  Needs(const Executor& exec, const Model& model, const TileFormat& format,
        const ProductOptions& products) {
    require_flyable(model);
    for (const Tier& tier : model.tiers) {
      const ChainPlan plan = plan_chain(exec, tier.stages, input_layout(model, format), products);
      for (const StageMemory& stage : plan.stages) loaded_bytes += stage.model_bytes;
      output_bytes = std::max(output_bytes, plan.layout.output_bytes);
      scratch_bytes = std::max(scratch_bytes, plan.scratch_bytes);
      product_bytes = std::max(product_bytes, ProductBuffers::bytes(plan.layout));
      if (!plan.layout.has_anomaly) continue;
      require(background_side == 0 || background_side == plan.layout.bins + 1,
              "the tiers bin their bands differently, so they cannot share a background");
      background_side = plan.layout.bins + 1;
    }
  }
};

/// What one started tile holds until it is finished.
struct Slot {
  bool in_place;
  std::size_t tile_bytes;
  Buffer<std::uint8_t> valid_lines;
  Buffer<std::byte> uploaded_bytes;
  Buffer<std::uint8_t> uploaded_valid_lines;
  ProductBuffers buffers;
  std::unique_ptr<kernels::Fence> done;
  std::uint64_t first_line = 0;
  std::size_t tier = 0;

  Slot(Executor& exec, const TileFormat& format, std::size_t product_bytes, TileAccess access)
      : in_place(reads_in_place(exec, format, access)),
        tile_bytes(format.bytes()),
        valid_lines(exec.allocate_pinned<std::uint8_t>(format.lines)),
        uploaded_bytes(exec.allocate<std::byte>(in_place ? 0 : tile_bytes)),
        uploaded_valid_lines(exec.allocate<std::uint8_t>(exec.on_gpu() ? format.lines : 0)),
        buffers(exec.allocate_pinned<std::byte>(product_bytes)),
        done(exec.device().make_fence()) {}

  kernels::RawLines take(Executor& exec, const Tile& tile) {
    const std::size_t lines = tile.lines.size();
    std::ranges::transform(tile.lines, valid_lines.data(), &hal::LineInfo::valid);
    if (!exec.on_gpu()) return raw_lines(tile.format, lines, tile.bytes.data(), valid_lines.data());
    exec.device().upload_ahead(valid_lines.data(), uploaded_valid_lines.data(), lines);
    const std::byte* bytes = in_place ? exec.device().address_of(tile.bytes.data()) : nullptr;
    return raw_lines(tile.format, lines, bytes != nullptr ? bytes : upload(exec, tile),
                     uploaded_valid_lines.data());
  }

  const std::byte* upload(Executor& exec, const Tile& tile) {
    if (uploaded_bytes.size() == 0) uploaded_bytes = exec.allocate<std::byte>(tile_bytes);
    exec.device().upload_ahead(tile.bytes.data(), uploaded_bytes.data(),
                               tile.lines.size() * tile.format.line.line_bytes());
    return uploaded_bytes.data();
  }
};

}  // namespace

MemoryPlan plan_memory(const Executor& exec, const Model& model, const TileFormat& format,
                       const ProductOptions& products, TileAccess access) {
  const Needs needs(exec, model, format, products);
  const std::size_t upload_bytes = reads_in_place(exec, format, access) ? 0 : format.bytes();
  std::size_t model_bytes = 0;
  for (const Tier& tier : model.tiers) {
    for (const FittedStage& stage : tier.stages) model_bytes += stage.array_bytes();
  }
  const auto on_gpu = [&](std::size_t bytes) { return exec.on_gpu() ? bytes : 0; };
  const auto on_cpu = [&](std::size_t bytes) { return exec.on_gpu() ? 0 : bytes; };
  const std::size_t output_bytes =
      needs.output_bytes + needs.background_side * needs.background_side * sizeof(double);
  return {{{"model", model_bytes, on_gpu(needs.loaded_bytes)},
           {"tiles in work", depth_on(exec) * (format.lines + needs.product_bytes),
            on_gpu(depth_on(exec) * (format.lines + upload_bytes))},
           {"stage outputs", on_cpu(output_bytes), on_gpu(output_bytes)},
           {"stage scratch", on_cpu(needs.scratch_bytes), on_gpu(needs.scratch_bytes)}}};
}

std::vector<StageMemory> plan_stages(const Executor& exec, const Model& model,
                                     const TileFormat& format, std::size_t tier,
                                     const ProductOptions& products) {
  return plan_chain(exec, model.tiers[tier].stages, input_layout(model, format), products).stages;
}

class TileProcessor::State {
 public:
  State(Executor& exec, const Model& model, const TileFormat& format,
        const ProductOptions& products, TileAccess access)
      : exec_(exec), format_(format), products_(products) {
    const Needs needs(exec, model, format, products);
    for (const Tier& tier : model.tiers)
      tiers_.emplace_back(exec, tier.stages, input_layout(model, format), products);
    for (std::size_t i = 0; i < depth_on(exec); ++i)
      slots_.emplace_back(exec, format, needs.product_bytes, access);
    outputs_ = exec.allocate<std::byte>(needs.output_bytes);
    background_ = exec.allocate<double>(needs.background_side, needs.background_side);
    set_background({});
    exec.scratch().seal(needs.scratch_bytes);
  }
  ~State() { exec_.scratch().unseal(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  std::size_t depth() const { return slots_.size(); }
  void observe(StageObserver* observer) { observer_ = observer; }

  bool set_background(std::span<const double> moments) {
    const bool fits = !moments.empty() && moments.size() == background_.size();
    if (fits) {
      exec_.copy(moments, background_.data());
    } else {
      exec_.zero(background_.flat());
    }
    exec_.wait();
    return fits;
  }

  void start(const Tile& tile, std::size_t tier) {
    const std::size_t lines = tile.lines.size();
    require(tier < tiers_.size(), "there is no tier ", tier, "; the model has ", tiers_.size());
    require(tile.format.line == format_.line && lines >= 1 && lines <= format_.lines &&
                tile.bytes.size() >= lines * format_.line.line_bytes(),
            "the tile is not of the format that was planned");
    if (started_ - finished_ == depth()) throw std::logic_error("too many tiles were started");

    Slot& slot = slots_[started_ % depth()];
    const TileData data = tiers_[tier].run(exec_, slot.take(exec_, tile), outputs_.data(),
                                           observer_, background_.view());
    slot.buffers.fetch(exec_, data, products_);
    slot.done->record();
    slot.first_line = tile.lines.front().sequence;
    slot.tier = tier;
    ++started_;
  }

  TileProducts finish() {
    if (started_ == finished_) throw std::logic_error("no tile was started");
    const Slot& slot = slots_[finished_++ % depth()];
    slot.done->wait();
    TileProducts products = slot.buffers.products();
    products.first_line = slot.first_line;
    products.tier = slot.tier;
    return products;
  }

 private:
  Executor& exec_;
  TileFormat format_;
  ProductOptions products_;
  std::vector<Chain> tiers_;
  std::vector<Slot> slots_;
  Buffer<std::byte> outputs_;
  Buffer<double> background_;
  StageObserver* observer_ = nullptr;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
};

TileProcessor::TileProcessor(Executor& exec, const Model& model, const TileFormat& format,
                             const ProductOptions& products, TileAccess access)
    : state_(std::make_unique<State>(exec, model, format, products, access)) {}

TileProcessor::~TileProcessor() = default;

std::size_t TileProcessor::depth() const {
  return state_->depth();
}

void TileProcessor::observe(StageObserver* observer) {
  state_->observe(observer);
}

bool TileProcessor::set_background(std::span<const double> moments) {
  return state_->set_background(moments);
}

void TileProcessor::start(const Tile& tile, std::size_t tier) {
  state_->start(tile, tier);
}

TileProducts TileProcessor::finish() {
  return state_->finish();
}

}  // namespace swathe::pipeline
