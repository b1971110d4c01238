#include "ground/converters/gdal/features.hpp"

#include <algorithm>
#include <array>
#include <iostream>
#include <memory>
#include <optional>
#include <span>

#include <ogrsf_frmts.h>

#include "ground/converters/gdal/reprojection.hpp"
#include "ground/formats/label_table.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using kernels::join_text;

GDALDatasetUniquePtr open_vectors(const LabelJob& job) {
  RegisterOGRGeoJSON();
  RegisterOGRGeoPackage();
  RegisterOGRShape();
  const std::array<const char*, 4> drivers{"GeoJSON", "GPKG", "ESRI Shapefile", nullptr};
  // In this form a name cannot be taken for one of GDAL's virtual files, or for an address.
  const fs::path name = "/." / fs::absolute(job.source).relative_path();
  GDALDatasetUniquePtr dataset(GDALDataset::Open(name.c_str(), GDAL_OF_VECTOR, drivers.data()));
  if (dataset) return dataset;
  hal::refuse_file(job.source_name,
                   join_text("is not a whole GeoJSON file, GeoPackage of features or shapefile "
                             "(with its .shx and .dbf). ",
                             CPLGetLastErrorMsg()));
}

OGRLayer& choose_layer(GDALDataset& dataset, const LabelJob& job) {
  std::vector<OGRLayer*> layers;
  std::vector<std::string> names;
  for (OGRLayer* layer : dataset.GetLayers()) {
    // Programs keep their styles in tables without geometry.
    if (layer->GetGeomType() == wkbNone) continue;
    if (job.layer == layer->GetName()) return *layer;
    layers.push_back(layer);
    names.emplace_back(layer->GetName());
  }
  if (layers.empty()) hal::refuse_file(job.source_name, "has no layer of polygons or points");
  if (layers.size() == 1 && job.layer.empty()) return *layers.front();
  hal::refuse_file(job.source, join_text("has the layers ", listed(names), "; name one, as in ",
                                         job.source.string(), ":", hal::printable(names.front())));
}

int choose_class_field(OGRFeatureDefn& fields, const LabelJob& job) {
  std::vector<std::string> names;
  std::vector<std::string> keys;
  std::vector<int> not_ids;
  for (int index = 0; index < fields.GetFieldCount(); ++index) {
    names.emplace_back(fields.GetFieldDefn(index)->GetNameRef());
    if (names.back() == job.class_field) return index;
    const std::string& key = keys.emplace_back(heading_key(names.back()));
    if (key != "id" && key != "fid" && key != "objectid") not_ids.push_back(index);
  }
  for (const std::string& wanted : class_column(job.class_field).headings) {
    // Beside other fields, a name is more often the feature's own than its class's.
    if (wanted == "name" && job.class_field.empty()) continue;
    const auto found = std::ranges::find(keys, wanted);
    if (found != keys.end()) return static_cast<int>(found - keys.begin());
  }
  if (job.class_field.empty() && not_ids.size() == 1) {
    std::cout << "its classes are taken from the field " << hal::in_quotes(names[not_ids[0]])
              << '\n';
    return not_ids[0];
  }
  if (names.empty()) {
    hal::refuse_file(job.source_name,
                     "has no fields to give the classes; a shapefile keeps them in its .dbf file");
  }
  hal::refuse_file(job.source_name,
                   join_text("has no field ",
                             hal::in_quotes(job.class_field.empty() ? "class" : job.class_field),
                             "; give --class-field with one of its fields: ", listed(names)));
}

void report_left_out(std::size_t count, const char* what) {
  if (count > 0) std::cout << "left out: " << count << ' ' << what << '\n';
}

}  // namespace

std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names)
    text.append(text.empty() ? "" : ", ").append(hal::in_quotes(name));
  return text.empty() ? "none" : text;
}

bool claims_latin_1(OGRLayer& layer) {
  const char* encoding = layer.GetMetadataItem("SOURCE_ENCODING", "SHAPEFILE");
  return encoding != nullptr && std::string_view(encoding) == CPL_ENC_ISO8859_1;
}

std::string field_text(const OGRFeature& feature, int field, bool was_read_as_latin_1) {
  if (feature.IsFieldSetAndNotNull(field) == 0) return {};
  if (feature.GetFieldDefnRef(field)->GetType() == OFTReal)
    return hal::format_number(feature.GetFieldAsDouble(field));
  CPLString bytes = feature.GetFieldAsString(field);
  if (was_read_as_latin_1) bytes.Recode(CPL_ENC_UTF8, CPL_ENC_ISO8859_1);
  return std::string(hal::trimmed(hal::decode_text(bytes)));
}

void add_shapes(const OGRGeometry& geometry, std::size_t feature, std::vector<Shape>& shapes) {
  if (geometry.IsEmpty() != 0) return;
  const OGRwkbGeometryType type = wkbFlatten(geometry.getGeometryType());
  if (type == wkbPoint) {
    shapes.push_back({{Ring{{geometry.toPoint()->getX(), geometry.toPoint()->getY()}}}, feature});
  } else if (OGR_GT_IsSubClassOf(type, wkbGeometryCollection) != 0) {
    for (const OGRGeometry* part : *geometry.toGeometryCollection())
      add_shapes(*part, feature, shapes);
  } else if (type == wkbCurvePolygon) {
    const std::unique_ptr<OGRGeometry> straight(geometry.getLinearGeometry());
    if (straight) add_shapes(*straight, feature, shapes);
  } else if (type == wkbPolygon) {
    Shape shape{{}, feature};
    for (const OGRLinearRing* ring : *geometry.toPolygon()) {
      if (ring->getNumPoints() < 3) continue;
      Ring& corners = shape.rings.emplace_back();
      for (const OGRPoint& corner : *ring) corners.push_back({corner.getX(), corner.getY()});
    }
    if (!shape.rings.empty()) shapes.push_back(std::move(shape));
  }
}

OGRSpatialReference stated_system(OGRLayer& layer) {
  const OGRSpatialReference* system = layer.GetSpatialRef();
  if (system == nullptr || hal::lower_case(name_of(*system)).starts_with("undefined"))
    return OGRSpatialReference();
  return *system;
}

void CornerLimit::add(std::size_t corners) {
  constexpr std::size_t kMostCorners = std::size_t{1} << 24U;
  corners_ += corners;
  if (corners_ <= kMostCorners) return;
  hal::refuse_file(file_, join_text("has over ", kMostCorners,
                                    " features and corners; cut it to the area of the cube, as "
                                    "with ogr2ogr -clipsrc"));
}

void CornerLimit::add(const Shape& shape) {
  for (const Ring& ring : shape.rings) add(ring.size());
}

Features read_layer(const LabelJob& job) {
  const GDALDatasetUniquePtr dataset = open_vectors(job);
  OGRLayer& layer = choose_layer(*dataset, job);
  const int field = choose_class_field(*layer.GetLayerDefn(), job);
  Features features{ClassList(job.source_name), stated_system(layer)};
  const bool is_latin_1 = claims_latin_1(layer);
  std::size_t without_class = 0;
  std::size_t without_shape = 0;
  CornerLimit limit(job.source_name);
  CPLErrorReset();
  for (const OGRFeatureUniquePtr& feature : layer) {
    const std::string text = field_text(*feature, field, is_latin_1);
    const std::size_t shapes_before = features.shapes.size();
    if (!text.empty() && feature->GetGeometryRef() != nullptr)
      add_shapes(*feature->GetGeometryRef(), features.class_indices.size(), features.shapes);
    limit.add(1);
    for (const Shape& shape : std::span(features.shapes).subspan(shapes_before)) limit.add(shape);
    if (features.shapes.size() > shapes_before) {
      features.class_indices.push_back(features.classes.add(text));
    } else {
      ++(text.empty() ? without_class : without_shape);
    }
  }
  if (CPLGetLastErrorType() >= CE_Failure)
    hal::refuse_file(job.source_name, join_text("is truncated or damaged: ", CPLGetLastErrorMsg()));
  report_left_out(without_class, "features that have no class");
  report_left_out(without_shape, "features that are neither polygons nor points");
  return features;
}

Features read_points(const LabelJob& job) {
  auto [axes, rows] =
      open_coordinate_table(job.source, job.class_field, !job.system.empty()).value();
  Features features{ClassList(job.source_name)};
  if (axes == CoordinateTable::Axes::longitude_latitude) features.system = system_named("4326");
  // A receiver gives each point a name of its own.
  if (job.class_field.empty() && rows.heading(CoordinateTable::kClass) == "name")
    std::cout
        << "its classes are taken from the column \"name\"; for another, give --class-field\n";
  std::size_t without_place = 0;
  CornerLimit limit(job.source_name);
  while (rows.next()) {
    limit.add(2);  // A feature and its corner.
    const std::string_view text = rows.text(CoordinateTable::kClass);
    if (text.empty()) continue;
    const std::optional<double> x = rows.number(CoordinateTable::kX);
    const std::optional<double> y = rows.number(CoordinateTable::kY);
    if (!x || !y) {
      ++without_place;
      continue;
    }
    features.shapes.push_back({{Ring{{*x, *y}}}, features.class_indices.size()});
    features.class_indices.push_back(features.classes.add(text));
  }
  report_left_out(without_place, "rows that have no coordinates");
  return features;
}

}  // namespace swathe::ground
