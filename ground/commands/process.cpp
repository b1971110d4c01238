#include <algorithm>
#include <array>

#include "ground/campaign/campaign.hpp"
#include "ground/cli/compute.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

class ProcessCommand final : public Command {
 public:
  void declare(Options& options) override {
    options
        .path("FOLDER", folder_, "The recorded cubes: every .hdr and .npy file in it or below it")
        .required();
    options.path("--model", model_, "From swathe train; without it, the mission's");
    options.path("-o,--output", output_, "The folder in which each cube gets a folder of maps")
        .required();
    mission_.declare(options);
    options.json(json_);
  }

  void run() override {
    Cluster cluster;
    const std::unique_ptr<Worker> worker = tile_worker([&] {
      config::Mission mission = load_mission();
      mission.compute.threads = cluster.threads(mission.compute.threads);
      return mission;
    });
    if (cluster.is_leader()) {
      lead(cluster, *worker);
    } else {
      cluster.serve(*worker);
    }
  }

 private:
  using Status = CubeEntry::Status;

  config::Mission load_mission() const {
    config::Mission mission = mission_.load();
    if (!model_.empty()) mission.model = model_;
    kernels::require(!mission.model.empty(), "--model is required; see --help");
    return mission;
  }

  void lead(Cluster& cluster, Worker& worker) const {
    Recipe recipe(load_mission());
    // Every rank takes the leader's back end, or the maps would depend on who got which tile.
    kernels::Backend& backend = recipe.mission.compute.backend;
    backend = kernels::Executor(recipe.mission.compute).backend();
    Campaign campaign(recipe, folder_, output_);
    cluster.prepare(worker, pack(backend));

    const auto next = [&](std::size_t rank) {
      const std::optional<TileJob> job = campaign.next(rank);
      return job ? std::optional(job->packed()) : std::nullopt;
    };
    const auto take = [&](std::string_view bytes) {
      TileResult result;
      result.read(bytes);
      campaign.take(std::move(result));
    };
    Stopwatch stopwatch;
    stopwatch.time([&] { cluster.distribute(worker, next, take); });
    clear_progress();

    Report()
        .add("backend", to_string(backend))
        .add("ranks", cluster.size())
        .add("tier", recipe.model.tiers[recipe.tier].name)
        .add("lines_processed", campaign.lines_mapped())
        .add("compute_seconds", stopwatch.seconds())
        .add("lines_per_second", static_cast<double>(campaign.lines_mapped()) / stopwatch.seconds())
        .add("output", output_)
        .add_all(account_of(campaign.cubes()))
        .print(json_);
    refuse_failed(campaign.cubes());
  }

  static Report account_of(std::span<const CubeEntry> cubes) {
    constexpr std::array kWords{"waiting", "mapped", "skipped", "ignored", "failed"};
    const auto word_for = [&](Status status) { return kWords[static_cast<std::size_t>(status)]; };
    Report report;
    for (const Status status : {Status::mapped, Status::skipped, Status::ignored, Status::failed})
      report.add(word_for(status), std::ranges::count(cubes, status, &CubeEntry::status));
    std::vector<Report> rows;
    for (const CubeEntry& cube : cubes) {
      rows.push_back(Report()
                         .add("cube", cube.name)
                         .add("status", word_for(cube.status))
                         .add("reason", cube.reason));
    }
    return report.add("cubes", rows);
  }

  static void refuse_failed(std::span<const CubeEntry> cubes) {
    constexpr std::size_t kMostNames = 10;
    std::size_t failed = 0;
    std::string names;
    for (const CubeEntry& cube : cubes) {
      if (cube.status != Status::failed || ++failed > kMostNames) continue;
      names += (names.empty() ? "" : ", ") + cube.name.string();
    }
    kernels::require(
        failed == 0, "could not map ", names,
        failed > kMostNames ? kernels::join_text(" and ", failed - kMostNames, " more") : "");
  }

  std::filesystem::path folder_;
  std::filesystem::path model_;
  std::filesystem::path output_;
  MissionArguments mission_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> process_command() {
  return std::make_unique<ProcessCommand>();
}

}  // namespace swathe::ground
