#include "kernels/spectral/spatial.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/require.hpp"
#include "kernels/spectral/spatial_steps.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kWidestWindow = 64;

WindowMeans window_means(const ImageView& image, MatrixView<float> out, std::size_t out_rows) {
  require(image.pixels.rows == image.lines * image.samples &&
              image.mask.size() == image.pixels.rows && image.pixels.rows <= INT32_MAX,
          "the image needs a row and a mask entry for each pixel");
  require(out.rows == out_rows && out.cols == image.pixels.cols, "the output needs ", out_rows,
          " rows of ", image.pixels.cols);
  return {image.pixels, image.mask.data(), static_cast<int>(image.lines),
          static_cast<int>(image.samples), out};
}

}  // namespace

void smooth(Executor& exec, const ImageView& image, std::size_t radius, MatrixView<float> out) {
  require(radius < kWidestWindow / 2, "the radius is ", radius, "; it must be below ",
          kWidestWindow / 2);
  const WindowMeans means = window_means(image, out, image.pixels.rows);
  for_each(exec, out.rows * means.parts(), SmoothStep{means, static_cast<int>(radius)});
}

void bin_pixels(Executor& exec, const ImageView& image, std::size_t side, Pooled pooled) {
  require(side >= 1 && side <= kWidestWindow, "a bin's side is ", side, "; the limits are 1 and ",
          kWidestWindow);
  require(pooled.rows.size() == image.pixels.rows, "each pixel needs a place for its row");
  const WindowMeans means =
      window_means(image, pooled.means, bin_count(image.lines, image.samples, side));
  for_each(exec, pooled.means.rows * means.parts(),
           BinStep{means, static_cast<int>(side), pooled.rows.data()});
}

}  // namespace swathe::kernels
