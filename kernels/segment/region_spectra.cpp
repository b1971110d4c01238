#include "kernels/segment/region_spectra.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/require.hpp"
#include "kernels/segment/region_spectra_steps.hpp"

namespace swathe::kernels {
namespace {

struct LineCounts {
  std::int32_t* counts;

  LineCounts(BumpAllocator& allocator, std::size_t lines)
      : counts(allocator.take<std::int32_t>(lines).data) {}
};

}  // namespace

std::size_t number_regions_scratch_bytes(std::size_t lines) {
  return workspace_bytes<LineCounts>(lines);
}

void number_regions(Executor& exec, MatrixView<const std::int32_t> regions, std::size_t most,
                    MatrixView<Label> labels) {
  require(labels.size() == regions.size(), "the labels need an entry for each pixel");
  require(most < kUnknown, "there is room for ", most, " regions; the limit is ", kUnknown - 1);
  const Borrowed<LineCounts> work(exec.scratch(), regions.rows);
  for_each(exec, regions.rows, CountFirstsStep{regions, work->counts});
  for_each(exec, regions.rows, NumberFirstsStep{regions, work->counts, most, labels.data});
  for_each(exec, regions.size(), NumberOthersStep{regions.data, labels.data});
}

void add_to_regions(Executor& exec, MatrixView<const float> spectra, MatrixView<const Label> labels,
                    MatrixView<float> sums) {
  require(spectra.rows == labels.size() && sums.cols == spectra.cols + 1,
          "each pixel needs a label, and the sums one more column than the spectra");
  for_each(exec, divide_up(labels.cols, kBlockSide) * sums.cols,
           AddToRegionsStep{spectra, labels, sums});
}

void average_regions(Executor& exec, MatrixView<const float> sums, MatrixView<float> means) {
  require(sums.rows == means.rows && sums.cols == means.cols + 1,
          "the means need a row for each sum, and one column fewer");
  for_each(exec, means.size(), AverageRegionsStep{sums, means});
}

}  // namespace swathe::kernels
