// What a Flight does for the ground's commands.

#include <algorithm>

#include "config/mission.hpp"
#include "firmware/commands/pixel_sender.hpp"
#include "firmware/flight.hpp"
#include "firmware/flight_budget.hpp"
#include "firmware/processing/self_test.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

namespace fs = std::filesystem;
using kernels::join_text;
using kernels::require;
using Outcome = Commander::Outcome;

const std::string& only_argument(const Command& command) {
  require(command.arguments.size() == 1, command.name, " takes one argument, not ",
          command.arguments.size());
  return command.arguments.front();
}

pipeline::Model parse_model(std::string_view bytes, const fs::path& file) {
  hal::write_file(file, bytes);
  const auto remove = [](const fs::path* path) {
    std::error_code ignored;
    fs::remove(*path, ignored);
  };
  const std::unique_ptr<const fs::path, decltype(remove)> remover(&file, remove);
  return pipeline::load_model(file);
}

/// A flight has one legend, and the labels already sent must keep their meaning.
void require_same_labels(const pipeline::Model& next, const pipeline::Model& flown) {
  for (std::size_t i = 0; i < flown.legend.size(); ++i) {
    require(i < next.legend.size() && next.legend[i].name == flown.legend[i].name, "label ", i + 1,
            " of this flight is ", hal::in_quotes(flown.legend[i].name),
            "; a new model may add classes, but must keep those being flown");
  }
}

std::optional<std::size_t> same_tier(std::optional<std::size_t> tier, const pipeline::Model& flown,
                                     const pipeline::Model& next) {
  if (!tier) return {};
  const std::string& name = flown.tiers.at(*tier).name;
  const auto found = std::ranges::find(next.tiers, name, &pipeline::Tier::name);
  require(found != next.tiers.end(), "the new model lacks the pinned tier ", hal::in_quotes(name));
  return static_cast<std::size_t>(found - next.tiers.begin());
}

}  // namespace

std::string Flight::describe_mission() const {
  const pipeline::Limits& limits = options_.governor.limits;
  std::string text = join_text(mission_model_id_, " ", hal::format_number(limits.power_window_s));
  for (const auto& limit : {limits.latency_ms, limits.power_w, limits.temperature_c,
                            limits.energy_j, limits.duration_s}) {
    text.append(" ").append(limit ? hal::format_number(*limit) : "none");
  }
  if (const auto tier = options_.governor.pinned_tier) text += join_text(" ", *tier);
  return text;
}

Outcome Flight::send_pixels(const Command& command) {
  const PixelRequest request = parse_pixel_request(command);
  require(!options_.recording.dir.empty(), "nothing is recorded, since recording.dir is not set");
  const std::string flight = flight_name(request.flight.value_or(outbox_.flight()));
  const fs::path recording = hal::recording_header(options_.recording.dir, flight);
  require(fs::exists(recording), "there is no recording of flight ", flight);
  // A window that overfilled the outbox would push its own first pieces out.
  const std::uint64_t quota_bytes = options_.downlink.quota_bytes;
  const std::uint64_t room_bytes = quota_bytes - std::min(quota_bytes, outbox_.bytes());
  const std::uint64_t id = commander_.running_id();
  return {.text = join_text("flights/", flight_name(outbox_.flight()), "/pixels/", id, ".hdr"),
          .next_product = std::bind_front(
              &PixelSender::next,
              PixelSender(recording, id, request, std::min(kMostRequestBytes, room_bytes)))};
}

void Flight::offer_commands() {
  commander_.on("pixels", {std::bind_front(&Flight::send_pixels, this)});
  commander_.on("start", {[this](const Command& /*command*/) {
                  sensor_.set_open(true);
                  return Outcome{"capture is started", "capture"};
                }});
  commander_.on("stop", {[this](const Command& /*command*/) {
                  sensor_.set_open(false);
                  return Outcome{"capture is stopped", "capture"};
                }});
  commander_.on(
      "budget", {[this](const Command& command) {
        const std::string& assignment = only_argument(command);
        config::Budget budget{controls_.settings().limits};
        const std::string key = config::change_limit(budget, assignment);
        controls_.set_limits(governor_settings(budget, *model_, hardware_.meters.info()).limits);
        return Outcome{"the budget has " + assignment, key};
      }});
  commander_.on(
      "tier", {[this](const Command& command) {
        config::Budget budget;
        budget.tier = only_argument(command);
        const auto tier = governor_settings(budget, *model_, hardware_.meters.info()).pinned_tier;
        controls_.pin_tier(tier);
        return Outcome{tier ? "the tier is pinned to " + hal::printable(model_->tiers[*tier].name)
                            : "the governor chooses the tier",
                       "tier"};
      }});
  commander_.on("model", {[this](const Command& command) {
                            change_model(command.data);
                            return Outcome{
                                join_text("model ", pipeline::model_id(*model_), " is flown"),
                                "model"};
                          },
                          true});
}

void Flight::change_model(std::string_view file) {
  pipeline::Model parsed = parse_model(file, options_.storage_dir / "uploaded.model");
  // The self-test's tile, and the file as it came, as it is stored and as it is read.
  const std::size_t extra_bytes = plan_.format.bytes_with_halo() + 3 * file.size();
  if (options_.admit_model) parsed = options_.admit_model(std::move(parsed), extra_bytes);
  auto next = std::make_unique<const pipeline::Model>(std::move(parsed));
  const std::size_t halo_lines =
      plan_flight(hardware_.exec, *next, sensor_.info(), options_).format.halo_lines;
  require(halo_lines <= plan_.format.halo_lines, "the new model needs a halo of ", halo_lines,
          " lines, and this flight's tiles carry ", plan_.format.halo_lines);
  if (has_taken_off_) {
    require_same_labels(*next, *model_);
    products_.value().require_compatible(*next);
  }
  const auto pinned = same_tier(controls_.settings().pinned_tier, *model_, *next);

  try {
    // The old stages go first, so that the budget need not hold both.
    processor_.emplace(hardware_.exec, *next, plan_.format, products_.value().request());
    pipeline::TileRing test_ring(hardware_.exec, plan_.format, 1);
    self_test_s_ = SelfTest(test_ring, *processor_, *next, hardware_.clock).time_tiers(2);
  } catch (const std::exception& fault) {
    try {
      processor_.emplace(hardware_.exec, *model_, plan_.format, products_.value().request());
    } catch (...) {
      processor_fault_ = std::current_exception();
      throw;
    }
    throw std::runtime_error(join_text(fault.what(), "; the old model is flown again"));
  }
  uploaded_model_ = std::move(next);
  model_ = uploaded_model_.get();
  if (!has_taken_off_) products_.emplace(product_context(*model_));
  controls_.pin_tier(pinned);
  ++model_changes_;
}

}  // namespace swathe::firmware
