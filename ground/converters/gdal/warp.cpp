// GDAL transforms the coordinates. Its own warper cannot write to lines that a track places.

#include "ground/converters/gdal/warp.hpp"

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <utility>

#include "ground/converters/gdal/georeference.hpp"
#include "ground/converters/gdal/reprojection.hpp"
#include "hal/formats/cube_reader.hpp"
#include "hal/formats/envi_writer.hpp"

namespace swathe::ground {
namespace {

class Warper {
 public:
  Warper(const LabelJob& job, const Footprints& image)
      : job_(job),
        image_(image),
        source_(job.source),
        place_(hal::place_of(source_.header().georeference).value()),
        system_(job.system.empty() ? spatial_reference_of(place_.system)
                                   : system_named(job.system)),
        to_source_system_(image.system(), system_, job.source_name),
        middle_(place_.transform({static_cast<double>(source_.header().format.samples) / 2,
                                  static_cast<double>(source_.header().lines) / 2})) {}

  void run() {
    constexpr std::size_t kStripPixels = std::size_t{1} << 20U;
    const hal::CubeHeader& like = image_.header();
    const hal::CubeHeader header{.lines = like.lines,
                                 .format = {like.format.samples, 1, source_.header().format.type},
                                 .no_data = source_.header().no_data,
                                 .georeference = like.georeference,
                                 .classes = source_.header().classes};
    hal::EnviWriter writer(job_.output, header);
    const std::size_t step = std::max<std::size_t>(kStripPixels / like.format.samples, 1);
    for (std::size_t first = 0; first < like.lines; first += step) {
      const std::size_t lines = std::min(step, like.lines - first);
      std::vector<Copy> copies;
      for (std::size_t line = first; line < first + lines; ++line) plan_line(line, first, copies);
      std::vector<std::byte> strip(lines * header.format.line_bytes());
      fill(strip, std::move(copies));
      writer.write(strip);
    }
    if (covered_ == 0)
      image_.refuse_apart("does not overlap the image", describe_point(middle_, system_));
    writer.commit();
    report();
  }

 private:
  /// From a pixel of the source to one of a strip of the image.
  struct Copy {
    std::uint32_t line;
    std::uint32_t sample;
    std::size_t target;
  };

  void plan_line(std::size_t line, std::size_t first_line, std::vector<Copy>& copies) {
    // A centre that lies on an edge must fall to the same side everywhere, despite rounding.
    constexpr double kNudgePixels = 1e-5;
    const std::optional<LineOutline> outline = image_.outline(line);
    if (!outline) {
      ++unplaced_lines_;
      return;
    }
    std::vector<hal::Point> centres(image_.header().format.samples);
    for (std::size_t sample = 0; sample < centres.size(); ++sample)
      centres[sample] = image_.plane_to_map()(outline->centre(sample));
    to_source_system_.apply(centres);

    const hal::Affine to_source = place_.transform.inverse();
    const bool wraps = system_.IsGeographic() != 0;
    const auto width = static_cast<double>(source_.header().format.samples);
    const auto height = static_cast<double>(source_.header().lines);
    for (std::size_t sample = 0; sample < centres.size(); ++sample) {
      if (wraps) centres[sample].x = longitude_near(centres[sample].x, middle_.x);
      const hal::Point exact = to_source(centres[sample]);
      const hal::Point at{exact.x + kNudgePixels, exact.y + kNudgePixels};
      if (!(at.x >= 0 && at.x < width && at.y >= 0 && at.y < height)) continue;
      const Copy& copy = copies.emplace_back(Copy{static_cast<std::uint32_t>(at.y),
                                                  static_cast<std::uint32_t>(at.x),
                                                  (line - first_line) * centres.size() + sample});
      ++covered_;
      if (copy.line == line && copy.sample == sample) ++unmoved_;
    }
  }

  /// In the source's order, so that each of its lines is read once.
  void fill(std::span<std::byte> strip, std::vector<Copy> copies) {
    std::ranges::sort(copies, {}, &Copy::line);
    const std::size_t size = sample_bytes(source_.header().format.type);
    std::vector<std::byte> line(source_.header().format.line_bytes());
    for (std::size_t i = 0; i < copies.size(); ++i) {
      if (i == 0 || copies[i].line != copies[i - 1].line) source_.read_line(copies[i].line, line);
      std::copy_n(&line[copies[i].sample * size], size, &strip[copies[i].target * size]);
    }
  }

  void report() const {
    const std::size_t pixels = image_.header().pixels();
    if (unmoved_ == pixels && pixels == source_.header().pixels()) return;
    std::cout << "it lies on another grid than " << job_.image_name
              << ", and was warped onto that; it covers " << covered_ << " of the " << pixels
              << " pixels\n";
    if (system_.IsEmpty() != image_.system().IsEmpty()) {
      std::cout << "only one of the two states a coordinate system, so both are taken to be in "
                << name_of(system_.IsEmpty() ? image_.system() : system_) << '\n';
    }
    image_.report_unplaced(unplaced_lines_);
  }

  const LabelJob& job_;
  const Footprints& image_;
  hal::CubeReader source_;
  hal::Place place_;
  OGRSpatialReference system_;
  Reprojection to_source_system_;
  hal::Point middle_;  ///< Of the source, on its map.
  std::size_t covered_ = 0;
  std::size_t unmoved_ = 0;
  std::size_t unplaced_lines_ = 0;
};

}  // namespace

void warp_labels(const LabelJob& job, const Footprints& image) {
  Warper(job, image).run();
}

}  // namespace swathe::ground
