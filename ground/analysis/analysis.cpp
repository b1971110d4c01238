#include "ground/analysis/analysis.hpp"

#include <utility>

#include "ground/cli/console.hpp"
#include "ground/formats/empty_bands.hpp"
#include "hal/formats/envi_writer.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

void Analysis::declare(Options& options) {
  options.path("CUBE", cube_path_, "An ENVI, GeoTIFF, NetCDF, HDF5, MATLAB or NumPy cube")
      .required();
  options.path("-o,--output", output_, "The ENVI header to write").required();
  declare_own(options);
  Choices<BackendChoice> backends{{"auto", BackendChoice::automatic},
                                  {"cpu", BackendChoice::cpu},
                                  {"cuda", BackendChoice::cuda}};
  if (offers_hybrid()) backends.emplace_back("hybrid", BackendChoice::hybrid);
  options.choice("--backend", backend_, backends, "Where to compute");
  options.count("--threads", threads_, 0, 1024, "CPU threads; 0: one for each core");
  options.crop(crop_);
  options.json(json_);
}

void Analysis::run() {
  cube_.emplace(with_empty_bands(inspect(cube_path_)), crop_);
  if (!cube().file().empty_bands.empty()) warn(empty_bands_warning(cube().file()));
  kernels::Backend backend = kernels::Backend::automatic;
  if (backend_ != BackendChoice::automatic)
    backend = backend_ == BackendChoice::cpu ? kernels::Backend::cpu : kernels::Backend::cuda;
  exec_.emplace(for_console({.backend = backend, .threads = threads_}));

  const Report own = analyse();
  Report report;
  report.add("backend", hybrid() ? "hybrid" : to_string(exec().backend()))
      .add("lines", header().lines)
      .add("samples", header().format.samples)
      .add("bands", header().format.bands)
      .add("pixels_with_data", pixels_with_data_)
      .add_all(own)
      .add("compute_seconds", stopwatch_.seconds())
      .add("output", output_);
  if (!picture_.empty()) report.add("picture", picture_);
  report.print(json_);
}

void Analysis::claim_output() {
  output_ = files_.output_envi(output_);
}

void Analysis::claim_output_and_picture() {
  claim_output();
  picture_ = files_.output_picture(output_);
}

LabelReader Analysis::labels_over_cube(const std::filesystem::path& path) {
  return label_input_.over(files_, path, cube().file(), crop_);
}

Pixels Analysis::read_all(double job_bytes, std::string_view advice) {
  exec().require_memory(pixels_bytes(header()) + job_bytes,
                        kernels::join_text(cube_path_.string(), ": work on all ", header().pixels(),
                                           " pixels at once"),
                        advice);
  Pixels pixels = read_all_pixels(cube());
  pixels_with_data_ = pixels.count_with_data();
  return pixels;
}

void Analysis::stream(const std::string& task, const std::function<void(Pixels&)>& visit) {
  pixels_with_data_ = stream_pixels(cube(), task, visit);
}

kernels::BandStatistics Analysis::gather_statistics(kernels::Noise noise) {
  auto sums =
      compute([&] { return kernels::StatisticsAccumulator(exec(), header().format.bands, noise); });
  stream("gathering statistics",
         [&](const Pixels& pixels) { compute([&] { sums.add(pixels.image()); }); });
  return compute([&] { return sums.result(); });
}

hal::CubeHeader Analysis::values_header(std::size_t bands, std::string description) const {
  return {.lines = header().lines,
          .format = {header().format.samples, bands, hal::SampleType::float32,
                     hal::Orientation::pixel_rows},
          .description = std::move(description),
          .no_data = kNoValue,
          .georeference = header().georeference};
}

hal::CubeHeader Analysis::labels_header(Legend legend, std::string description) const {
  hal::CubeHeader labels = hal::classification_header(header().lines, header().format.samples,
                                                      std::move(legend), header().georeference);
  labels.description = std::move(description);
  return labels;
}

}  // namespace swathe::ground
