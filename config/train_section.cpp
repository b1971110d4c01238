#include <algorithm>

#include "config/sections.hpp"
#include "hal/text/text.hpp"
#include "kernels/spectral/edge_means.hpp"
#include "pipeline/runtime/stage_type.hpp"
#include "pipeline/training/block_reader.hpp"

namespace swathe::config {
namespace {

/// Training sees this far around a block of the scene.
constexpr std::size_t kLongestReach = pipeline::kBlockMargin;

/// `usual` are the names that a refusal suggests. Some of them may be no stage's.
void read_stage(Settings& settings, std::string_view key, std::string& name,
                std::initializer_list<std::string_view> usual) {
  std::string rule = "one of ";
  for (const std::string_view word : usual) rule.append(word).append(", ");
  settings.custom(key, name, rule + "or another stage of this program",
                  [&](const Setting& setting) {
                    name = hal::trimmed(setting.text);
                    if (pipeline::stage_types().contains(name)) return true;
                    name = hal::lower_case(name);
                    return std::ranges::count(usual, name) > 0;
                  });
}

void read_stage_list(Settings& settings, std::string_view key, std::vector<std::string>& names) {
  std::string known;
  for (const auto& entry : pipeline::stage_types()) known += " " + entry.first;
  settings.custom(key, list_of(names, std::identity()), "a list of this program's stages:" + known,
                  [&](const Setting& setting) {
                    for (const std::string_view name : hal::split(items_of(setting.text), ",")) {
                      if (!pipeline::stage_types().contains(name)) return false;
                      names.emplace_back(name);
                    }
                    return true;
                  });
}

void read_reaches(Settings& settings, std::vector<std::size_t>& reaches) {
  settings.custom(
      "train.reaches", list_of(reaches, [](std::size_t reach) { return std::to_string(reach); }),
      kernels::join_text("a list of up to ", kernels::kMostReaches, " whole numbers from 1 to ",
                         kLongestReach, ", or none"),
      [&](const Setting& setting) {
        if (hal::lower_case(hal::trimmed(setting.text)) == "none") return true;
        for (const std::string_view item : hal::split(items_of(setting.text), ","))
          reaches.push_back(hal::parse_count(item).value_or(0));
        return reaches.size() <= kernels::kMostReaches &&
               std::ranges::all_of(reaches,
                                   [](auto reach) { return reach >= 1 && reach <= kLongestReach; });
      });
}

void read_stage_options(Settings& settings, pipeline::TrainOptions& train) {
  for (const auto& [stage, type] : pipeline::stage_types()) {
    for (const auto& [name, fallback, least, most, kind] : type.options) {
      const std::string key = kernels::join_text("train.", stage, ".", name);
      double& value = train.stage_options[stage].try_emplace(name, fallback).first->second;
      if (kind == pipeline::StageOption::Kind::real) {
        settings.number(key, value, least, most);
        continue;
      }
      auto whole = static_cast<std::size_t>(value);
      settings.count(key, whole, static_cast<std::size_t>(least), static_cast<std::size_t>(most));
      value = static_cast<double>(whole);
    }
  }
}

}  // namespace

void read_train(Settings& settings, pipeline::TrainOptions& train) {
  settings.count("train.seed", train.seed, 0, UINT64_MAX);
  settings.flag("train.cheaper_tiers", train.cheaper_tiers);
  settings.flag("train.prune_tiers", train.prune_tiers);

  settings.choice("train.normalisation", train.normalisation);
  settings.flag("train.repair_bands", train.repair_bands);

  settings.choice("train.whitening", train.whitening);
  settings.count("train.components", train.components, 1, hal::kMostBands);

  read_reaches(settings, train.reaches);
  settings.count("train.smoothing", train.smoothing, 0, 8);
  settings.choice("train.pooling", train.pooling);
  settings.count("train.bin_side", train.bin_side, 1, 64);

  read_stage(settings, "train.embedding", train.embedding,
             {"landmark-isomap", "isomap", "lle", "laplacian", "pca", "mnf", "none"});
  settings.count("train.anchors", train.anchors, 4, 32768);
  settings.count("train.landmarks", train.landmarks, 2, 4096);
  settings.count("train.neighbors", train.neighbors, 1, 1024);
  settings.count("train.dimensions", train.dimensions, 1, 256);
  settings.number("train.heat_width", train.heat_width, 0, 1e30);

  settings.count("train.discriminants", train.discriminants, 0, 1024);
  settings.number("train.shrinkage", train.shrinkage, 0, 1);

  settings.count("train.clusters", train.clusters, 0, 4096);
  read_stage(settings, "train.classifier", train.classifier,
             {"opf", "dann", "knn", "kernel-ridge"});
  settings.count("train.samples", train.samples, 1, 1U << 24U);
  settings.count("train.voters", train.voters, 1, 256);
  settings.count("train.neighborhood", train.neighborhood, 1, 1024);
  settings.number("train.epsilon", train.epsilon, 1e-6, 1e6);
  settings.count("train.centres", train.centres, 1, 8192);
  settings.number("train.ridge", train.ridge, 1e-4, 1e3);
  settings.number("train.sharpness", train.sharpness, 0.01, 100);
  settings.count("train.score_reach", train.score_reach, 0, kLongestReach);

  settings.flag("train.unknown", train.unknown);
  settings.number("train.unknown_margin", train.unknown_margin, 0.1, 100);

  settings.count("train.region_pixels", train.region_pixels, 0, 4096);
  settings.number("train.spectral_weight", train.spectral_weight, 0, 1);

  read_stage_list(settings, "train.first_stages", train.first_stages);
  read_stage_list(settings, "train.last_stages", train.last_stages);
  read_stage_options(settings, train);
}

}  // namespace swathe::config
