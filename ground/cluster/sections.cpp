#include "ground/cluster/sections.hpp"

#include <utility>

#include "ground/analysis/pixels.hpp"
#include "ground/cli/console.hpp"
#include "ground/cluster/serialization.hpp"
#include "ground/formats/empty_bands.hpp"
#include "ground/formats/import.hpp"
#include "ground/system/memory_limit.hpp"

namespace swathe::ground {
namespace {

/// More would even out the ranks' loads better, but leave the leader more levels to merge alone.
constexpr std::size_t kSectionsPerRank = 4;

class SectionWorker final : public Worker {
 public:
  SectionWorker(std::filesystem::path cube, std::optional<hal::Crop> window, std::size_t threads)
      : path_(std::move(cube)), window_(window.value_or(hal::Crop{})), threads_(threads) {}

  void prepare(std::string_view setup) override {
    kernels::ExecutorOptions options{.threads = threads_,
                                     .memory_limit_bytes = memory_limit_bytes()};
    unpack(setup, options.backend);
    file_ = with_empty_bands(open_cube(path_));
    exec_.emplace(options);
  }

  std::string work(std::string_view job) override {
    std::size_t index = 0;
    kernels::Section section;
    kernels::RhsegOptions options;
    std::vector<std::int32_t> starts;
    unpack(job, index, section, options, starts);

    hal::CubeReader cube(file_,
                         hal::Crop{window_.line + section.line, window_.sample + section.sample,
                                   section.lines, section.samples});
    Pixels pixels = read_pixels(cube, 0, cube.header().lines, false);
    for (std::size_t pixel = 0; pixel < starts.size(); ++pixel) {
      if (starts[pixel] == 0) pixels.mask[pixel] = 0;
    }
    const kernels::Regions regions =
        segment_section(exec_.value(), pixels.image(), options, starts);
    return pack(index, regions.ids, regions.sizes, regions.means);
  }

 private:
  std::filesystem::path path_;
  hal::Crop window_;
  std::size_t threads_;
  hal::CubeFile file_;
  std::optional<kernels::Executor> exec_;
};

}  // namespace

std::unique_ptr<Worker> section_worker(std::filesystem::path cube, std::optional<hal::Crop> window,
                                       std::size_t threads) {
  return std::make_unique<SectionWorker>(std::move(cube), window, threads);
}

void brief_sections(Cluster& cluster, Worker& own, kernels::Backend backend) {
  cluster.prepare(own, pack(backend));
}

kernels::Hierarchy segment_on(Cluster& cluster, Worker& own, kernels::Executor& exec,
                              const kernels::SpreadJob& job) {
  const kernels::SpreadSegmentation spread(exec, job, kSectionsPerRank * cluster.size());
  std::vector<kernels::Regions> merged(spread.sections());
  std::size_t given = 0;
  std::size_t taken = 0;
  const auto next = [&](std::size_t /*rank*/) -> std::optional<std::string> {
    if (given == merged.size()) return {};
    const std::size_t index = given++;
    return pack(index, spread.section(index), spread.section_options(),
                spread.presegmentation_of(index));
  };
  cluster.distribute(own, next, [&](std::string_view result) {
    std::size_t index = 0;
    kernels::Regions regions;
    unpack(result, index, regions.ids, regions.sizes, regions.means);
    merged.at(index) = std::move(regions);
    show_progress(kernels::kSegmenting,
                  static_cast<double>(++taken) / static_cast<double>(merged.size()));
  });
  const ProgressStretch rest(std::string(kernels::kSegmenting), 1, 1);
  return spread.finish(merged);
}

}  // namespace swathe::ground
