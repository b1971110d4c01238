#include "kernels/spectral/edge_means.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/require.hpp"
#include "kernels/spectral/edge_means_backends.hpp"

namespace swathe::kernels {
namespace {

struct Workspace {
  MatrixView<Pulls> along_rows;
  MatrixView<Pulls> along_columns;

  Workspace(BumpAllocator& allocator, std::size_t pixels, std::size_t reaches)
      : along_rows(allocator.take<Pulls>(reaches, pixels)),
        along_columns(allocator.take<Pulls>(reaches, pixels)) {}
};

void require_links(std::size_t pixels, std::size_t lines, std::size_t samples,
                   MatrixView<const float> links) {
  require(
      pixels == lines * samples && pixels <= INT32_MAX && links.rows == pixels && links.cols == 2,
      "the image needs a row of values and two links for each pixel");
}

}  // namespace

void link_pixels(Executor& exec, const ImageView& image, float usual_step,
                 MatrixView<float> links) {
  require_links(image.pixels.rows, image.lines, image.samples, links);
  require(image.mask.size() == links.rows, "the image needs a mask entry for each pixel");
  require(usual_step > 0, "the usual step between pixels must be above 0");
  for_each(exec, links.size(),
           LinkStep{image.pixels, image.mask.data(), static_cast<unsigned>(image.samples),
                    1 / usual_step, links.data});
}

std::size_t edge_means_scratch_bytes(std::size_t pixels, std::size_t reaches) {
  return workspace_bytes<Workspace>(pixels, reaches);
}

void edge_means(Executor& exec, const LinkedImage& image, std::span<const float> reaches,
                MatrixView<float> out) {
  require_links(image.pixels.rows, image.lines, image.samples, image.links);
  require(!reaches.empty() && reaches.size() <= kMostReaches, "there are ", reaches.size(),
          " reaches; the limits are 1 and ", kMostReaches);
  const std::size_t cols = (1 + reaches.size()) * image.pixels.cols;
  require(out.rows == image.pixels.rows && out.cols == cols, "the output needs ", image.pixels.rows,
          " rows of ", cols);
  std::array<float, kMostReaches> fading{};
  for (std::size_t i = 0; i < reaches.size(); ++i) {
    require(reaches[i] > 0, "a reach must be above 0");
    fading[i] = decay(-kLog2OfE / reaches[i]);
  }

  const Borrowed<Workspace> pulls(exec.scratch(), out.rows, reaches.size());
  const auto lines = static_cast<unsigned>(image.lines);
  const auto samples = static_cast<unsigned>(image.samples);
  const auto pass_along = [&](Paths paths, MatrixView<Pulls> own) {
    return MeanPass{
        paths, image.links, fading, own, {}, out, static_cast<unsigned>(image.pixels.cols)};
  };
  const MeanPass rows = pass_along({lines, samples, samples, 1, 0}, pulls->along_rows);
  const MeanPass columns = pass_along({samples, lines, 1, samples, 1}, pulls->along_columns);
  MeanPass first = rows;
  first.source = image.pixels;
  dispatch(exec, [&](auto on) {
    for (const MeanPass& pass : {rows, columns}) find_pulls(on, exec, pass);
    for (const MeanPass& pass : {first, columns, rows, columns}) run_pass(on, exec, pass);
  });
}

}  // namespace swathe::kernels
