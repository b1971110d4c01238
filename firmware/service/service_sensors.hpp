#pragma once

#include <atomic>
#include <memory>

#include "firmware/service/capture_store.hpp"
#include "hal/sensor/line_sensor.hpp"

// The sensors of the flights that the service runs.
namespace swathe::firmware {

/// It describes the camera, and gives no lines.
std::unique_ptr<hal::LineSensor> closed_sensor(hal::SensorInfo camera);

/// A capture's lines, with the times at which they were recorded. It gives none while `is_held`,
/// which must outlive it.
std::unique_ptr<hal::LineSensor> recorded_sensor(const Capture& capture,
                                                 const std::atomic<bool>& is_held);

}  // namespace swathe::firmware
