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

Report describe_library(const hal::SpectralLibrary& library) {
  std::vector<Report> spectra;
  for (std::size_t i = 0; i < library.names.size(); ++i) {
    const hal::Spectrum spectrum = library.spectrum(i);
    spectra.push_back(Report()
                          .add("number", i + 1)
                          .add("name", spectrum.name)
                          .add("values", std::ranges::count_if(spectrum.values, kernels::is_usable))
                          .add("reflectance", spectrum.looks_like_reflectance()));
  }
  return Report()
      .add("kind", "library")
      .add("format", library.format)
      .add("wavelengths_nm", library.wavelengths_nm)
      .add("spectra", spectra);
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
  return report;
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
      describe_library(hal::read_text_library(file_)).print(json_);
    } else {
      const hal::CubeFile file = Files().input_spectra(file_);
      (file.is_spectral_library ? describe_library(hal::read_envi_library(file))
                                : describe_cube(file))
          .print(json_);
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
