#include "ground/cli/model_report.hpp"

#include <iomanip>
#include <sstream>

#include "pipeline/model/model_id_text.hpp"

namespace swathe::ground {
namespace {

std::string hexadecimal(std::uint32_t value, int digits) {
  std::ostringstream text;
  text << std::hex << std::setfill('0') << std::setw(digits) << value;
  return text.str();
}

std::string color_text(const std::array<std::uint8_t, 3>& rgb) {
  std::string text = "#";
  for (const std::uint8_t level : rgb) text += hexadecimal(level, 2);
  return text;
}

Report describe_stage(const pipeline::Tier& tier, const pipeline::FittedStage& stage) {
  Report settings;
  for (const auto& [key, value] : stage.settings) settings.add(key, value);
  Report arrays;
  for (const auto& [key, array] : stage.arrays) {
    const auto shape = [](const auto& matrix) {
      return std::to_string(matrix.rows()) + "x" + std::to_string(matrix.cols());
    };
    arrays.add(key, std::visit(shape, array));
  }
  return Report()
      .add("tier", tier.name)
      .add("name", stage.name)
      .add("bytes", stage.array_bytes())
      .add("settings", settings)
      .add("arrays", arrays);
}

}  // namespace

std::string model_id_text(const pipeline::Model& model) {
  return pipeline::model_id_text(pipeline::model_id(model));
}

std::vector<std::string> stage_names(const pipeline::Tier& tier) {
  std::vector<std::string> names;
  for (const pipeline::FittedStage& stage : tier.stages) names.push_back(stage.name);
  return names;
}

std::vector<Report> describe_tiers(const pipeline::Model& model) {
  std::vector<Report> rows;
  for (const pipeline::Tier& tier : model.tiers) {
    rows.push_back(Report()
                       .add("tier", rows.size())
                       .add("name", tier.name)
                       .add("held_out_accuracy",
                            tier.held_out_pixels > 0 ? Report::Value(tier.accuracy) : nullptr)
                       .add("held_out_pixels", tier.held_out_pixels));
  }
  return rows;
}

std::vector<Report> describe_tuning(const pipeline::Tuning& tuning) {
  std::vector<Report> rows;
  for (const pipeline::Trial& trial : tuning.trials) {
    rows.push_back(Report()
                       .add("components", trial.options.components)
                       .add("reaches", trial.options.reaches)
                       .add("smoothing", trial.options.smoothing)
                       .add("embedding", trial.options.embedding)
                       .add("pooling", trial.options.pooling)
                       .add("region_pixels", trial.options.region_pixels)
                       .add("discriminants", trial.options.discriminants)
                       .add("classifier", trial.options.classifier)
                       .add("score_reach", trial.options.score_reach)
                       .add("accuracy", trial.accuracy)
                       .add("error", trial.error)
                       .add("tile_ms", 1000 * trial.tile_seconds)
                       .add("memory_bytes", trial.memory_bytes)
                       .add("within_budget", trial.within_budget)
                       .add("chosen", rows.size() == tuning.chosen));
  }
  return rows;
}

Report describe_model(const pipeline::Model& model) {
  std::vector<Report> classes;
  for (const pipeline::LegendEntry& entry : model.legend) {
    classes.push_back(Report()
                          .add("label", classes.size() + 1)
                          .add("name", entry.name)
                          .add("color", color_text(entry.rgb)));
  }
  std::vector<Report> stages;
  for (const pipeline::Tier& tier : model.tiers) {
    for (const pipeline::FittedStage& stage : tier.stages)
      stages.push_back(describe_stage(tier, stage));
  }
  return Report()
      .add("kind", "model")
      .add("model_id", model_id_text(model))
      .add("bands", model.bands.count)
      .add("wavelengths_nm", model.bands.wavelengths_nm)
      .add("classes", classes)
      .add("tiers", describe_tiers(model))
      .add("stages", stages);
}

}  // namespace swathe::ground
