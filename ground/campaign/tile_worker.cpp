#include "ground/campaign/tile_worker.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "firmware/wire/tile_messages.hpp"
#include "ground/campaign/recipe.hpp"
#include "ground/system/memory_limit.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/runtime/tile_processor.hpp"

namespace swathe::ground {
namespace {

/// As a flight would send them, but with every alert. The lines' times are dates.
std::vector<std::string> tile_messages(const pipeline::Tile& tile,
                                       const pipeline::TileProducts& made,
                                       const pipeline::ProductOptions& options,
                                       const hal::Geometry& geometry) {
  std::vector<std::string> messages;
  for (const pipeline::AnomalyGroup& group : firmware::find_alerts(made, options))
    messages.push_back(encode_message(firmware::alert_of(tile, group, geometry, {})));
  for (const firmware::LayerTile& layer : firmware::layer_tiles(made, tile.format.lines))
    messages.push_back(encode_message(layer));
  messages.push_back(encode_message(firmware::class_tile(tile, made)));
  return messages;
}

/// In nanoseconds, a later date would not fit in 64 bits.
constexpr double kLatestUnixS = 9e9;

/// Runs the stages on the tiles of one cube.
class CubeMapper {
 public:
  CubeMapper(kernels::Executor& exec, const Recipe& recipe, const TileJob& job)
      : recipe_(recipe),
        index_(job.cube),
        cube_(job.path, recipe),
        format_{cube_.sensor().format, recipe.mission.tile.lines, cube_.sensor().no_data} {
    const pipeline::ProductOptions& products = recipe.mission.products;
    try {
      kernels::require(cube_.model_id() == job.model_id,
                       "the model or its calibration is not the same on every rank");
      const std::size_t bytes = plan_memory(exec, cube_.model(), format_, products).total_bytes();
      exec.require_memory(static_cast<double>(bytes + format_.bytes()), "a tile",
                          "use a lower tile.lines");
      processor_.emplace(exec, cube_.model(), format_, products);
    } catch (const std::invalid_argument& refusal) {
      hal::refuse_file(job.path, refusal.what());
    }
    bytes_ = exec.allocate_pinned<std::byte>(format_.bytes());
  }

  std::size_t index() const { return index_; }

  std::vector<std::string> map(std::size_t tile_index) {
    const std::size_t first_line = tile_index * format_.lines;
    if (first_line >= cube_.lines())
      hal::refuse_file(cube_.reader().file().header_path, "became shorter while it was mapped");
    const std::size_t line_bytes = format_.line.line_bytes();
    std::vector<hal::LineInfo> lines(std::min(format_.lines, cube_.lines() - first_line));
    for (std::size_t i = 0; i < lines.size(); ++i) {
      cube_.reader().read_line(first_line + i, bytes_.flat().subspan(i * line_bytes, line_bytes));
      const hal::TrackPoint point = cube_.point(first_line + i);
      const std::chrono::duration<double> date(std::clamp(point.unix_time_s, 0.0, kLatestUnixS));
      lines[i] = {.sequence = first_line + i,
                  .time = std::chrono::round<std::chrono::nanoseconds>(date),
                  .pose = point.pose,
                  .valid = point.valid};
    }
    const pipeline::Tile tile{format_, lines, bytes_.flat()};
    pipeline::TileProcessor& processor = processor_.value();
    processor.start(tile, recipe_.tier);
    return tile_messages(tile, processor.finish(), recipe_.mission.products,
                         cube_.sensor().geometry);
  }

 private:
  const Recipe& recipe_;
  std::size_t index_;
  RecordedCube cube_;
  pipeline::TileFormat format_;
  kernels::Buffer<std::byte> bytes_;
  std::optional<pipeline::TileProcessor> processor_;
};

class TileWorker final : public Worker {
 public:
  explicit TileWorker(std::function<config::Mission()> load_mission)
      : load_mission_(std::move(load_mission)) {}

  void prepare(std::string_view briefing) override {
    kernels::ExecutorOptions options = recipe_.emplace(load_mission_()).mission.compute;
    unpack(briefing, options.backend);
    options.memory_limit_bytes = memory_limit_bytes();
    exec_.emplace(options);
  }

  std::string work(std::string_view parcel) override {
    TileJob job;
    job.read(parcel);
    TileResult result{job.cube, job.tile};
    try {
      if (!mapper_ || mapper_->index() != job.cube)
        mapper_.emplace(exec_.value(), recipe_.value(), job);
      result.messages = mapper_->map(job.tile);
    } catch (const std::invalid_argument& refusal) {
      result.refusal = refusal.what();
    }
    return result.packed();
  }

 private:
  std::function<config::Mission()> load_mission_;
  std::optional<Recipe> recipe_;
  std::optional<kernels::Executor> exec_;
  std::optional<CubeMapper> mapper_;
};

}  // namespace

std::unique_ptr<Worker> tile_worker(std::function<config::Mission()> load_mission) {
  return std::make_unique<TileWorker>(std::move(load_mission));
}

}  // namespace swathe::ground
