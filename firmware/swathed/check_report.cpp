#include "firmware/swathed/check_report.hpp"

#include <iomanip>
#include <sstream>

#include <nlohmann/json.hpp>

#include "firmware/swathed/preflight_report.hpp"
#include "firmware/swathed/process_memory.hpp"
#include "hal/text/text.hpp"
#include "pipeline/model/model_id_text.hpp"

namespace swathe::firmware {
namespace {

using Json = nlohmann::ordered_json;

double mebibytes(std::size_t bytes) {
  return static_cast<double>(bytes) / kMebibyte;
}

std::string tenths_if(bool known, double value) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(1) << value;
  return known ? text.str() : "-";
}

template <class... Cells>
void write_row(std::ostream& text, std::string_view name, const Cells&... cells) {
  text << std::left << std::setw(36) << hal::printable(name) << std::right;
  ((text << std::setw(10) << cells), ...);
}

void write_stages(std::ostream& text, const CheckReport& check) {
  write_row(text, "Stages, in MiB", "model", "outputs", "scratch");
  for (std::size_t tier = 0; tier < check.plan.stages.size(); ++tier) {
    for (const pipeline::StageMemory& stage : check.plan.stages[tier]) {
      write_row(text << '\n', "  " + check.model.tiers[tier].name + ": " + stage.name,
                mebibytes(stage.model_bytes), mebibytes(stage.output_bytes),
                mebibytes(stage.scratch_bytes));
    }
  }
  text << "\n\n";
}

void write_memory(std::ostream& text, const CheckReport& check) {
  write_row(text, "Memory in MiB", "host", "device");
  for (const pipeline::MemoryItem& item : check.plan.memory.items) {
    write_row(text << '\n', "  " + item.name, mebibytes(item.host_bytes),
              mebibytes(item.device_bytes));
  }
  text << "\n\nTotal:     " << mebibytes(check.plan.memory.total_bytes()) << " MiB, of a budget of "
       << check.budget_mib << "\n\n";
}

void write_tiers(std::ostream& text, const CheckReport& check, const Forecast& forecast) {
  write_row(text, "Tiers, for one tile", "% right", "ms", "lines/s", "watts");
  for (std::size_t index = 0; index < forecast.tiers.size(); ++index) {
    const TierForecast& tier = forecast.tiers[index];
    const pipeline::Tier& fitted = check.model.tiers[index];
    write_row(text << '\n', "  " + fitted.name,
              tenths_if(fitted.held_out_pixels > 0, 100 * fitted.accuracy), tier.tile_ms,
              tier.lines_per_second,
              tenths_if(forecast.source != hal::EnergySource::absent, tier.power_w));
    if (tier.utilisation.share > 1) text << "  breaks " << to_string(tier.utilisation.reason);
  }
  text << "\n\nSelf-test: passed; watts are " << to_string(forecast.source)
       << "\nStarts on: " << hal::printable(check.model.tiers[forecast.tier].name) << '\n';
}

Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json stages_json(const CheckReport& check) {
  Json stages = Json::array();
  for (std::size_t tier = 0; tier < check.plan.stages.size(); ++tier) {
    for (const pipeline::StageMemory& stage : check.plan.stages[tier]) {
      stages.push_back({{"tier", check.model.tiers[tier].name},
                        {"name", stage.name},
                        {"model_bytes", stage.model_bytes},
                        {"output_bytes", stage.output_bytes},
                        {"scratch_bytes", stage.scratch_bytes}});
    }
  }
  return stages;
}

Json tiers_json(const CheckReport& check, const Forecast& forecast) {
  Json tiers = Json::array();
  for (std::size_t index = 0; index < forecast.tiers.size(); ++index) {
    const TierForecast& tier = forecast.tiers[index];
    const pipeline::Tier& fitted = check.model.tiers[index];
    const bool fits = tier.utilisation.share <= 1;
    tiers.push_back(
        {{"name", fitted.name},
         {"accuracy", fitted.held_out_pixels > 0 ? Json(fitted.accuracy) : Json()},
         {"tile_ms", tier.tile_ms},
         {"lines_per_second", tier.lines_per_second},
         {"watts", forecast.source == hal::EnergySource::absent ? Json() : Json(tier.power_w)},
         {"fits", fits},
         {"limited_by", fits ? Json() : Json(to_string(tier.utilisation.reason))}});
  }
  return tiers;
}

}  // namespace

std::string to_text(const CheckReport& check) {
  const pipeline::TileFormat& format = check.plan.format;
  const hal::MeterInfo& meters = check.meters;
  const std::string model_id = pipeline::model_id_text(pipeline::model_id(check.model));
  std::ostringstream text;
  text << std::fixed << std::setprecision(1);
  text << "Back end:  " << to_string(check.backend) << " (" << check.device << ")\n"
       << "Board:     " << hal::printable(meters.board)
       << (meters.power_mode.empty() ? "" : ", in mode " + meters.power_mode) << '\n'
       << "Meters:    power from " << meters.meter << "; temperature from "
       << (meters.thermometer.empty() ? "none" : meters.thermometer) << '\n'
       << "Model:     " << model_id << '\n'
       << "Tiles:     " << format.lines << " lines x " << format.line.samples << " samples x "
       << format.line.bands << " bands, " << check.plan.ring_tiles << " in the ring\n\n";
  write_stages(text, check);
  write_memory(text, check);
  if (check.forecast) write_tiers(text, check, *check.forecast);
  if (check.preflight != nullptr) text << preflight_text(*check.preflight);
  text << "Verdict:   " << (check.objection.empty() ? "go" : "no-go") << '\n';
  return text.str();
}

std::string to_json(const CheckReport& check) {
  Json items = Json::array();
  for (const pipeline::MemoryItem& item : check.plan.memory.items) {
    items.push_back({{"name", item.name},
                     {"host_bytes", item.host_bytes},
                     {"device_bytes", item.device_bytes}});
  }
  const std::optional<Forecast>& forecast = check.forecast;
  const hal::EnergySource source = forecast ? forecast->source : hal::EnergySource::absent;
  Json json{{"go", check.objection.empty()},
            {"objection", or_null(check.objection)},
            {"model_id", pipeline::model_id_text(pipeline::model_id(check.model))},
            {"backend", to_string(check.backend)},
            {"device", check.device},
            {"board", check.meters.board},
            {"memory",
             {{"planned_bytes", check.plan.memory.total_bytes()},
              {"budget_bytes", check.budget_mib * kMebibyte},
              {"items", items},
              {"stages", stages_json(check)}}},
            {"power",
             {{"source", to_string(source)},
              {"idle_watts", source == hal::EnergySource::absent ? Json() : Json(forecast->idle_w)},
              {"meter", check.meters.meter},
              {"thermometer", or_null(check.meters.thermometer)},
              {"mode", or_null(check.meters.power_mode)}}},
            {"tier", forecast ? Json(check.model.tiers[forecast->tier].name) : Json()},
            {"tiers", forecast ? tiers_json(check, *forecast) : Json::array()}};
  if (check.preflight != nullptr) json.update(preflight_json(*check.preflight));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace swathe::firmware
