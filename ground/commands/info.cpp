#include <algorithm>
#include <iostream>

#include "config/mission.hpp"
#include "ground/cli/files.hpp"
#include "ground/cli/model_report.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/maps/labels.hpp"
#include "hal/formats/samples.hpp"
#include "hal/spectra/library.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

/// A single band with more values than this is an image, unless its header says otherwise.
constexpr std::size_t kMostLabelsOfAPlainMap = 64;

Report::Value text_or_null(const std::string& text) {
  return text.empty() ? Report::Value() : text;
}

/// The count of each label, if the file is a label map.
std::optional<std::vector<std::size_t>> label_counts(const hal::CubeFile& file) {
  if (file.header.format.bands != 1) return std::nullopt;
  try {
    std::vector<std::size_t> counts = LabelReader(file).count();
    const std::size_t distinct = counts.size() - std::ranges::count(counts, 0U);
    if (!file.header.classes.empty() || distinct <= kMostLabelsOfAPlainMap) return counts;
    return std::nullopt;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

void add_classes(Report& report, const hal::CubeHeader& header,
                 const std::vector<std::size_t>& counts) {
  const Legend legend = completed(stated_legend(header), highest_label(counts));
  std::vector<Report> classes;
  for (std::size_t label = 1; label <= legend.size(); ++label) {
    if (label >= header.classes.size() && counts[label] == 0) continue;
    classes.push_back(Report()
                          .add("label", label)
                          .add("name", legend[label - 1].name)
                          .add("pixels", counts[label]));
  }
  report.add("unlabelled_pixels", counts[kernels::kNoData])
      .add("unknown_pixels", counts[kernels::kUnknown])
      .add("classes", classes);
}

std::vector<Report> describe_spectra(const hal::SpectralLibrary& library) {
  std::vector<Report> spectra;
  for (std::size_t i = 0; i < library.names.size(); ++i) {
    const hal::Spectrum spectrum = library.spectrum(i);
    spectra.push_back(Report()
                          .add("number", i + 1)
                          .add("name", spectrum.name)
                          .add("values", std::ranges::count_if(spectrum.values, kernels::is_usable))
                          .add("reflectance", spectrum.looks_like_reflectance()));
  }
  return spectra;
}

Report describe_cube(const hal::CubeFile& cube) {
  hal::CubeReader reader(cube);
  const hal::CubeFile& file = reader.file();
  const hal::CubeHeader& header = file.header;
  reader.require_readable();
  std::vector<std::size_t> bad_bands;
  for (std::size_t band = 0; band < header.good_bands.size(); ++band) {
    if (!header.good_bands[band]) bad_bands.push_back(band);
  }
  const auto counts = label_counts(file);
  const auto place = hal::place_of(header.georeference);
  Report report;
  report.add("kind", counts ? "labels" : "cube")
      .add("header", file.header_path)
      .add("data", file.data_path)
      .add("lines", header.lines)
      .add("samples", header.format.samples)
      .add("bands", header.format.bands)
      .add("type", to_string(header.format.type))
      .add("interleave", to_string(file.storage.interleave))
      .add("byte_order", file.storage.big_endian ? "big" : "little")
      .add("compression", text_or_null(file.storage.gzip ? "gzip" : ""))
      .add("wavelengths_nm", header.wavelengths_nm)
      .add("bad_bands", bad_bands)
      .add("no_data", header.no_data)
      .add("map_info", text_or_null(header.georeference.map_info))
      .add("transform",
           place ? std::vector(place->transform.terms.begin(), place->transform.terms.end())
                 : std::vector<double>{})
      .add("description", text_or_null(header.description));
  if (counts) add_classes(report, header, *counts);
  if (cube.is_spectral_library)
    report.add("spectra", describe_spectra(hal::read_envi_library(cube)));
  return report;
}

/// A table holds labels or spectra.
Report describe_text(const std::filesystem::path& path) {
  try {
    return describe_cube(Files().input_cube(path));
  } catch (const std::invalid_argument& as_labels) {
    try {
      const hal::SpectralLibrary library = hal::read_text_library(path);
      return Report()
          .add("kind", "library")
          .add("format", library.format)
          .add("wavelengths_nm", library.wavelengths_nm)
          .add("spectra", describe_spectra(library));
    } catch (const std::invalid_argument& as_library) {
      throw std::invalid_argument(kernels::join_text(
          as_labels.what(), ". Nor is it a spectral library: ", as_library.what()));
    }
  }
}

void print_mission(const std::filesystem::path& path, bool json) {
  Report settings;
  std::vector<std::vector<std::string>> rows;
  for (const auto& [key, value] : config::describe_mission(config::load_mission(path))) {
    settings.add(key, value);
    rows.push_back({key, value});
  }
  if (json) {
    Report().add("kind", "mission").add("settings", settings).print(true);
  } else {
    std::cout << format_table(rows);
  }
}

class InfoCommand final : public Command {
 public:
  void declare(Options& options) override {
    options
        .path("FILE", file_,
              "A cube, a label map, a spectral library, a model, or a mission (.yaml)")
        .required();
    options.json(json_);
  }

  void run() override {
    const std::string extension = hal::lower_case(file_.extension().string());
    if (pipeline::is_model_file(file_) || extension == ".model") {
      describe_model(pipeline::load_model(file_)).print(json_);
    } else if (extension == ".yaml" || extension == ".yml") {
      print_mission(file_, json_);
    } else if (hal::is_text_library(file_)) {
      describe_text(file_).print(json_);
    } else {
      describe_cube(Files().input_cube(file_)).print(json_);
    }
  }

 private:
  std::filesystem::path file_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> info_command() {
  return std::make_unique<InfoCommand>();
}

}  // namespace swathe::ground
