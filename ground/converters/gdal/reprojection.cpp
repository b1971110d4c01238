#include "ground/converters/gdal/reprojection.hpp"

#include <cmath>
#include <vector>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

OGRSpatialReference system_named(const std::string& name, const char* option) {
  OGRSpatialReference system;
  const std::string definition = hal::parse_count(name) ? "EPSG:" + name : name;
  kernels::require(system.SetFromUserInput(definition.c_str()) == OGRERR_NONE, option, " is ",
                   hal::in_quotes(name), "; it must be a coordinate system such as EPSG:32616, ",
                   option == std::string_view(kLabelsSystemOption) ? "a .prj file, or pixels"
                                                                   : "or a .prj file");
  system.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return system;
}

std::string name_of(const OGRSpatialReference& system) {
  const char* name = system.IsEmpty() ? nullptr : system.GetName();
  return name == nullptr ? "no stated system" : hal::printable(name);
}

std::string describe_point(hal::Point point, const OGRSpatialReference& system) {
  const auto rounded = [](double value) {
    const double scale = std::abs(value) <= 360 ? 1e5 : 1;
    return CPLString().Printf("%.12g", std::round(value * scale) / scale);
  };
  return kernels::join_text("(", rounded(point.x).c_str(), ", ", rounded(point.y).c_str(), ") in ",
                            name_of(system));
}

double longitude_near(double longitude_deg, double near_deg) {
  return longitude_deg - 360 * std::round((longitude_deg - near_deg) / 360);
}

Reprojection::Reprojection(const OGRSpatialReference& from, const OGRSpatialReference& to,
                           const std::string& file, const std::string& option) {
  if (from.IsEmpty() || to.IsEmpty() || from.IsSame(&to) != 0) return;
  transformation_.reset(OGRCreateCoordinateTransformation(&from, &to));
  if (transformation_) return;
  hal::refuse_file(file, kernels::join_text("GDAL knows no way between ", name_of(from), " and ",
                                            name_of(to), option.empty() ? "" : "; give ", option));
}

void Reprojection::apply(std::span<hal::Point> points) const {
  if (is_identity() || points.empty()) return;
  std::vector<double> x;
  std::vector<double> y;
  for (const hal::Point& point : points) {
    x.push_back(point.x);
    y.push_back(point.y);
  }
  std::vector<int> done(points.size());
  transformation_->Transform(static_cast<int>(points.size()), x.data(), y.data(), nullptr,
                             done.data());
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = done[i] != 0 ? hal::Point{x[i], y[i]} : hal::Point{NAN, NAN};
}

}  // namespace swathe::ground
