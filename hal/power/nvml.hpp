#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hal/power/gauge.hpp"

namespace swathe::hal {

/// NVIDIA's management library, loaded at run time and called by name, because a machine may lack
/// the library and a toolkit its header.
class Nvml {
 public:
  using Device = void*;

  explicit Nvml(const std::string& library = "libnvidia-ml.so.1");
  ~Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  /// Empty where there is no library or no GPU.
  const std::vector<Device>& devices() const { return devices_; }
  /// The GPU that this process's CUDA work runs on. CUDA and NVML number them differently.
  std::optional<Device> cuda_device() const;

  /// Whether the function exists and succeeded.
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    void* function = find(name);
    return function != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

 private:
  void* find(const char* name) const;

  void* library_;
  bool started_ = false;
  std::vector<Device> devices_;
};

/// The GPU's watts, without the host's, and its temperature. Each is nothing unless a reading
/// succeeds: on Jetson Orin NVML starts, and then supports neither.
std::optional<Gauge> open_nvml_power(const std::shared_ptr<const Nvml>& nvml);
std::optional<Gauge> open_nvml_temperature(const std::shared_ptr<const Nvml>& nvml);

}  // namespace swathe::hal
