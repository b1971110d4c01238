#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "ground/station/archive.hpp"

namespace swathe::ground {

/// Does a station's slow work: waiting for the disk, headers, pictures and GeoTIFFs. One thread
/// draws and another waits for GDAL, so that neither holds up the link or the other.
class MapPublisher {
 public:
  struct Job {
    FlightRecord flight;
    Checkpoint checkpoint = {};  ///< How far the folder had come when the job was made.
    /// With one the maps are drawn. Without, the files are only made durable.
    std::optional<firmware::Manifest> manifest = {};
    bool wants_geotiffs = false;  ///< Of the maps that are drawn.

    // Filled in by the work.
    std::vector<std::string> warnings = {};
    std::exception_ptr failure = {};
    std::chrono::nanoseconds drawing_time{};
    std::chrono::nanoseconds projecting_time{};
  };

  /// Its threads call `on_finished` after each job. Without a `geotiff_timeout`, each GeoTIFF gets
  /// one that suits its size.
  MapPublisher(std::filesystem::path station_folder,
               std::optional<std::chrono::duration<double>> geotiff_timeout,
               std::function<void()> on_finished);

  /// Whose files also appear in the station's own folder.
  void set_latest(std::uint64_t flight);
  /// A flight may have one job at a time.
  void add(Job job);
  std::vector<Job> take_finished();
  void wait_until_idle();

 private:
  using Step = bool (MapPublisher::*)(Job&);

  void work(const std::stop_token& stop, std::deque<Job>& queue, Step step);
  /// Each returns whether the job is finished.
  bool draw(Job& job);
  bool project(Job& job);
  void show_if_latest(Job& job, bool warns);

  std::filesystem::path folder_;
  std::optional<std::chrono::duration<double>> geotiff_timeout_;
  std::function<void()> on_finished_;
  std::atomic<std::uint64_t> latest_ = 0;
  std::mutex showing_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Job> to_draw_;
  std::deque<Job> to_project_;
  std::vector<Job> finished_;
  std::size_t unfinished_ = 0;

  std::jthread drawer_;
  std::jthread projector_;
};

}  // namespace swathe::ground
