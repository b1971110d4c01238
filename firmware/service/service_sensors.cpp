#include "firmware/service/service_sensors.hpp"

#include <utility>

#include "firmware/capture/absent_camera.hpp"
#include "firmware/outbox/outbox.hpp"
#include "hal/sensor/replay_sensor.hpp"

namespace swathe::firmware {
namespace {

class RecordedSensor final : public hal::LineSensor {
 public:
  RecordedSensor(const Capture& capture, const std::atomic<bool>& is_held)
      : replay_({capture.recording()}),
        track_(replay_.file().track_path),
        info_(replay_.info()),
        is_held_(is_held) {
    info_.source = std::string(FlightIdentity::kServiceSource) + flight_name(capture.id());
  }

  const hal::SensorInfo& info() const override { return info_; }
  void seek(std::uint64_t line) override { replay_.seek(line); }

  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds timeout) override {
    if (is_held_) {
      clock_.sleep_until(clock_.now() + timeout);
      return hal::ReadStatus::timeout;
    }
    const hal::ReadStatus status = replay_.read(bytes, line, timeout);
    if (status != hal::ReadStatus::line || !line.valid) return status;
    const std::chrono::duration<double> date(track_.at(line.sequence).unix_time_s);
    line.time = std::chrono::round<UnixTime::duration>(date) - clock_zero_.time_since_epoch();
    return status;
  }

 private:
  hal::Clock& clock_ = hal::monotonic_clock();
  UnixTime clock_zero_ = date_of_zero(clock_.now());
  hal::ReplaySensor replay_;
  hal::TrackReader track_;
  hal::SensorInfo info_;
  const std::atomic<bool>& is_held_;
};

}  // namespace

std::unique_ptr<hal::LineSensor> closed_sensor(hal::SensorInfo camera) {
  camera.source = std::string(FlightIdentity::kServiceSource) + "standby";
  camera.lines.reset();
  camera.paced = false;
  return std::make_unique<AbsentCamera>(std::move(camera));
}

std::unique_ptr<hal::LineSensor> recorded_sensor(const Capture& capture,
                                                 const std::atomic<bool>& is_held) {
  return std::make_unique<RecordedSensor>(capture, is_held);
}

}  // namespace swathe::firmware
