// GDAL's own rasteriser cannot write to lines that a track places, and hides overlaps.

#include "ground/converters/gdal/rasterize.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <memory>
#include <numeric>
#include <set>
#include <utility>

#include <cpl_conv.h>
#include <cpl_quad_tree.h>

#include "ground/converters/gdal/place_shapes.hpp"
#include "ground/converters/gdal/reprojection.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

CPLRectObj rectangle_of(const OGREnvelope& envelope) {
  return {envelope.MinX, envelope.MinY, envelope.MaxX, envelope.MaxY};
}

/// Finds the shapes near a line.
class ShapeIndex {
 public:
  ShapeIndex(std::vector<Shape> shapes, const OGREnvelope& extent) : shapes_(std::move(shapes)) {
    constexpr int kDepth = 12;
    const CPLRectObj bounds = rectangle_of(extent);
    tree_.reset(CPLQuadTreeCreate(&bounds, nullptr));
    CPLQuadTreeSetMaxDepth(tree_.get(), kDepth);
    for (Shape& shape : shapes_) {
      const CPLRectObj box = rectangle_of(envelope_of(shape));
      CPLQuadTreeInsertWithBounds(tree_.get(), &shape, &box);
    }
  }

  bool is_empty() const { return shapes_.empty(); }

  std::vector<const Shape*> near(const OGREnvelope& envelope) const {
    const CPLRectObj box = rectangle_of(envelope);
    int count = 0;
    const std::unique_ptr<void*, decltype(&VSIFree)> found(
        CPLQuadTreeSearch(tree_.get(), &box, &count), VSIFree);
    std::vector<const Shape*> shapes(count);
    for (int i = 0; i < count; ++i) shapes[i] = static_cast<const Shape*>(found.get()[i]);
    return shapes;
  }

 private:
  std::vector<Shape> shapes_;
  std::unique_ptr<CPLQuadTree, decltype(&CPLQuadTreeDestroy)> tree_{nullptr, CPLQuadTreeDestroy};
};

/// The straight line through the centres of one line's pixels.
class Scanline {
 public:
  explicit Scanline(LineOutline outline)
      : outline_(std::move(outline)),
        start_{std::midpoint(outline_.begin.front().x, outline_.end.front().x),
               std::midpoint(outline_.begin.front().y, outline_.end.front().y)},
        way_{std::midpoint(outline_.begin.back().x, outline_.end.back().x) - start_.x,
             std::midpoint(outline_.begin.back().y, outline_.end.back().y) - start_.y} {
    for (std::size_t sample = 0; sample + 1 < outline_.begin.size(); ++sample)
      centres_.push_back(along(outline_.centre(sample)));
  }

  OGREnvelope envelope() const {
    OGREnvelope envelope;
    for (const hal::Point& corner : corners(0, centres_.size())) envelope.Merge(corner.x, corner.y);
    return envelope;
  }

  /// The runs of samples that a shape labels, each as its first and one past its last.
  std::vector<std::pair<std::size_t, std::size_t>> runs_in(const Shape& shape) const {
    std::vector<std::pair<std::size_t, std::size_t>> runs;
    if (shape.is_point()) {
      const hal::Point point = shape.rings.front().front();
      if (!holds(0, centres_.size(), point)) return runs;
      for (std::size_t sample = 0; sample < centres_.size() && runs.empty(); ++sample) {
        if (holds(sample, sample + 1, point)) runs.emplace_back(sample, sample + 1);
      }
      return runs;
    }
    const std::vector<double> edges = crossings(shape);
    const auto sample_at = [&](double at) {
      return static_cast<std::size_t>(std::ranges::lower_bound(centres_, at) - centres_.begin());
    };
    for (std::size_t i = 0; i + 1 < edges.size(); i += 2)
      runs.emplace_back(sample_at(edges[i]), sample_at(edges[i + 1]));
    return runs;
  }

 private:
  double along(hal::Point p) const { return (p.x - start_.x) * way_.x + (p.y - start_.y) * way_.y; }
  double aside(hal::Point p) const { return (p.y - start_.y) * way_.x - (p.x - start_.x) * way_.y; }

  std::array<hal::Point, 4> corners(std::size_t first, std::size_t end) const {
    return {outline_.begin[first], outline_.begin[end], outline_.end[end], outline_.end[first]};
  }

  /// Whether the pixels from `first` to before `end` hold a point, by the crossings of a ray.
  bool holds(std::size_t first, std::size_t end, hal::Point p) const {
    const std::array<hal::Point, 4> quad = corners(first, end);
    bool inside = false;
    for (std::size_t i = 0; i < quad.size(); ++i) {
      const hal::Point a = quad[i];
      const hal::Point b = quad[(i + 1) % quad.size()];
      if ((a.y > p.y) != (b.y > p.y) && p.x < std::lerp(a.x, b.x, (p.y - a.y) / (b.y - a.y)))
        inside = !inside;
    }
    return inside;
  }

  /// Where the line enters and leaves a polygon, in order.
  std::vector<double> crossings(const Shape& polygon) const {
    std::vector<double> all;
    for (const Ring& ring : polygon.rings) {
      for (std::size_t i = 0; i < ring.size(); ++i) {
        hal::Point a = ring[i];
        hal::Point b = ring[(i + 1) % ring.size()];
        if ((aside(a) > 0) == (aside(b) > 0)) continue;
        // Neighbours run along their common edge in opposite ways, and must round alike.
        if (aside(a) > 0) std::swap(a, b);
        all.push_back(std::lerp(along(a), along(b), aside(a) / (aside(a) - aside(b))));
      }
    }
    std::ranges::sort(all);
    return all;
  }

  LineOutline outline_;
  hal::Point start_;
  hal::Point way_;
  std::vector<double> centres_;  ///< How far along each is.
};

/// Writes the map line by line, and notes what the user must know about it.
class Rasterizer {
 public:
  Rasterizer(const Features& features, const ClassNumbers& numbers, const Footprints& image)
      : features_(features),
        numbers_(numbers),
        image_(image),
        has_pixel_(features.class_indices.size()) {}

  /// False, with nothing written, if no shape labels a pixel.
  bool write(const ShapeIndex& shapes, const std::filesystem::path& output) {
    if (shapes.is_empty()) return false;
    hal::EnviWriter writer(output, numbers_.header_like(image_.header()));
    for (std::size_t line = 0; line < image_.header().lines; ++line) {
      const std::vector<Label> labels = label_line(line, shapes);
      writer.write(std::as_bytes(std::span(labels)));
    }
    if (std::ranges::count(has_pixel_, true) == 0) return false;
    writer.commit();
    return true;
  }

  void report() const {
    std::size_t idle = 0;
    std::set<std::size_t> lost_classes;
    for (std::size_t feature = 0; feature < has_pixel_.size(); ++feature) {
      if (label_of(feature) == kernels::kNoData) continue;
      if (!has_pixel_[feature]) ++idle;
      if (!written_[label_of(feature)]) lost_classes.insert(features_.class_indices[feature]);
    }
    if (idle > 0) {
      std::cout << idle << " of its " << has_pixel_.size()
                << " features lie outside the image, or between the centres of its pixels\n";
    }
    if (contested_ > 0) {
      std::cout << contested_ << " pixels stay unlabelled, since classes overlap there; the first, "
                << first_contested_ << '\n';
    }
    if (!lost_classes.empty()) {
      std::cout << lost_classes.size() << " of its classes have no pixel, such as "
                << hal::in_quotes(features_.classes.name(*lost_classes.begin())) << '\n';
    }
    image_.report_unplaced(unplaced_lines_);
  }

 private:
  Label label_of(std::size_t feature) const {
    return numbers_.labels[features_.class_indices[feature]];
  }

  std::string class_of(std::size_t feature) const {
    return hal::in_quotes(features_.classes.name(features_.class_indices[feature]));
  }

  std::vector<Label> label_line(std::size_t line, const ShapeIndex& shapes) {
    std::vector<Label> labels(image_.header().format.samples);
    std::optional<LineOutline> outline = image_.outline(line);
    if (!outline) {
      ++unplaced_lines_;
      return labels;
    }
    const Scanline scanline(std::move(*outline));
    std::vector<std::optional<std::size_t>> owners(labels.size());
    std::vector<bool> is_contested(labels.size());
    for (const Shape* shape : shapes.near(scanline.envelope())) {
      for (const auto& [first, end] : scanline.runs_in(*shape)) {
        for (std::size_t sample = first; sample < end; ++sample) {
          has_pixel_[shape->feature] = true;
          const std::size_t owner = *(owners[sample] = owners[sample].value_or(shape->feature));
          if (is_contested[sample] || label_of(owner) == label_of(shape->feature)) continue;
          is_contested[sample] = true;
          if (contested_++ > 0) continue;
          first_contested_ = kernels::join_text("at line ", line, ", sample ", sample, ", is both ",
                                                class_of(owner), " and ", class_of(shape->feature));
        }
      }
    }
    for (std::size_t sample = 0; sample < labels.size(); ++sample) {
      if (owners[sample] && !is_contested[sample]) labels[sample] = label_of(*owners[sample]);
      written_[labels[sample]] = true;
    }
    return labels;
  }

  const Features& features_;
  const ClassNumbers& numbers_;
  const Footprints& image_;
  std::vector<bool> has_pixel_;                                           ///< For each feature.
  std::vector<bool> written_ = std::vector<bool>(kernels::kUnknown + 1);  ///< For each label.
  std::size_t contested_ = 0;
  std::string first_contested_;
  std::size_t unplaced_lines_ = 0;
};

}  // namespace

void rasterize_labels(const LabelJob& job, Features features, const Footprints& image) {
  const ClassNumbers numbers = features.classes.number();
  std::erase_if(features.shapes, [&](const Shape& shape) {
    return numbers.labels[features.class_indices[shape.feature]] == kernels::kNoData;
  });
  if (features.shapes.empty()) {
    hal::refuse_file(job.source_name,
                     "has no polygon or point with a class, which is a name or a number from 1");
  }
  const ShapeFile file{job.source_name, features.system, job.system, kLabelsSystemOption};
  const ShapePlane plane{job.image_name, image.system(), image.plane_to_map(), image.middle(),
                         image.extent()};
  const std::vector<Interpretation> choices = interpretations(file, features.shapes, plane);
  for (const Interpretation& choice : choices) {
    const ShapeIndex shapes(place_shapes(file, features.shapes, choice, plane), image.extent());
    Rasterizer rasterizer(features, numbers, image);
    if (!rasterizer.write(shapes, job.output)) continue;
    if (!choice.warning.empty()) std::cout << choice.warning << '\n';
    for (const std::string& warning : numbers.warnings) std::cout << warning << '\n';
    return rasterizer.report();
  }
  const Interpretation& stated = choices.front();
  image.refuse_apart("does not overlap the image, or holds no pixel's centre",
                     describe_point(features.shapes.front().rings.front().front(),
                                    stated.warning.empty() ? stated.system : features.system));
}

}  // namespace swathe::ground
