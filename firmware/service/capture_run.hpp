#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <thread>

#include "firmware/service/capture_store.hpp"
#include "hal/pose/pose_source.hpp"
#include "hal/recording/recording.hpp"
#include "hal/sensor/line_sensor.hpp"

namespace swathe::firmware {

struct OpenCamera {
  std::unique_ptr<hal::LineSensor> lines;
  std::unique_ptr<hal::PoseSource> pose;  ///< May be null.
};

/// One capture in progress. A thread of its own opens the camera, records its lines and closes it,
/// whatever the rest of the firmware is doing.
class CaptureRun {
 public:
  struct Result {
    std::uint64_t lines_recorded = 0;
    std::string trouble = {};  ///< Empty if all went well.
  };

  CaptureRun(const Capture& capture, std::uint64_t lines, std::function<OpenCamera()> open,
             hal::RecordingOptions recording, std::size_t tile_lines);

  std::uint64_t id() const { return id_; }
  void stop() { thread_.request_stop(); }
  bool has_ended() const;
  /// Once, after it has ended.
  Result result() { return result_.get(); }

 private:
  std::uint64_t id_;
  std::future<Result> result_;
  std::jthread thread_;
};

}  // namespace swathe::firmware
