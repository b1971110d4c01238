// What a Flight does for the ground's commands.

#include <algorithm>

#include "config/tier.hpp"
#include "firmware/commands/pixel_sender.hpp"
#include "firmware/flight.hpp"
#include "firmware/flight_budget.hpp"
#include "firmware/processing/self_test.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/model/model_id_text.hpp"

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

/// A flight has one legend, and the labels already sent must keep their meaning.
void require_same_labels(const pipeline::Model& next, const pipeline::Model& flown) {
  for (std::size_t i = 0; i < flown.legend.size(); ++i) {
    require(i < next.legend.size() && next.legend[i].name == flown.legend[i].name, "label ", i + 1,
            " of this flight is ", hal::in_quotes(flown.legend[i].name),
            "; a new model may add classes, but must keep those being flown");
  }
}

}  // namespace

std::string Flight::describe_mission() const {
  return describe_overridable(mission_model_id_, options_.governor);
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
  using Lane = Commander::Lane;
  commander_.on("pixels", {.run = std::bind_front(&Flight::send_pixels, this), .lane = Lane::bulk});

  // These may run while the model is being changed, and so must not look at it.
  const auto switch_capture = [this](const Command& command) {
    const bool starts = command.name == "start";
    sensor_.set_open(starts);
    return Outcome{starts ? "capture is started" : "capture is stopped", "capture"};
  };
  const auto change_budget = [this](const Command& command) {
    const std::string& assignment = only_argument(command);
    const auto [limits, key] =
        changed_limits(controls_.settings().limits, assignment, hardware_.meters.info());
    controls_.set_limits(limits);
    return Outcome{"the budget has " + assignment, key};
  };
  commander_.on("start", {.run = switch_capture, .lane = Lane::urgent});
  commander_.on("stop", {.run = switch_capture, .lane = Lane::urgent});
  commander_.on("budget", {.run = change_budget, .lane = Lane::urgent});

  const auto pin_tier = [this](const Command& command) {
    const std::optional<std::size_t> tier = config::find_tier(only_argument(command), *model_);
    controls_.pin_tier(tier);
    return Outcome{tier ? "the tier is pinned to " + hal::printable(model_->tiers[*tier].name)
                        : "the governor chooses the tier",
                   "tier"};
  };
  const auto fly_model = [this](const Command& command) {
    change_model(command.data);
    return Outcome{join_text("model ", pipeline::model_id_text(model_id(*model_)), " is flown"),
                   "model"};
  };
  commander_.on("tier", {.run = pin_tier});
  commander_.on("model", {.run = fly_model, .is_exclusive = true});
}

void Flight::change_model(std::string_view file) {
  pipeline::Model parsed = pipeline::parse_model(file);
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
