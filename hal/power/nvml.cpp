#include "hal/power/nvml.hpp"

#include <array>
#include <cstdint>

#include <dlfcn.h>

namespace swathe::hal {
namespace {

/// Of CUDA's device 0, if this process has started CUDA.
std::optional<std::string> cuda_bus_id() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr) return {};
  const auto device_at = reinterpret_cast<int (*)(int*, int)>(dlsym(driver, "cuDeviceGet"));
  const auto bus_of =
      reinterpret_cast<int (*)(char*, int, int)>(dlsym(driver, "cuDeviceGetPCIBusId"));
  int device = 0;
  std::array<char, 32> id{};
  const bool found = device_at != nullptr && bus_of != nullptr && device_at(&device, 0) == 0 &&
                     bus_of(id.data(), id.size(), device) == 0;
  dlclose(driver);
  return found ? std::optional<std::string>(id.data()) : std::nullopt;
}

/// Calls a function whose last argument takes a `Value`, and scales that.
template <class Value, class... Arguments>
Reading reading_of(const std::shared_ptr<const Nvml>& nvml, const char* name, double scale,
                   Arguments... arguments) {
  return [=]() -> std::optional<double> {
    Value value = 0;
    if (!nvml->call(name, arguments..., &value)) return {};
    return static_cast<double>(value) * scale;
  };
}

std::optional<double> instant_w(const Nvml& nvml, Nvml::Device device) {
  struct Field {        // nvmlFieldValue_t
    unsigned id = 186;  // NVML_FI_DEV_POWER_INSTANT
    unsigned scope = 0;
    std::int64_t time_us = 0;
    std::int64_t latency_us = 0;
    int type = 0;
    int status = 0;
    alignas(8) unsigned milliwatts = 0;
  } field;
  constexpr int kUnsigned = 1;  // NVML_VALUE_TYPE_UNSIGNED_INT
  const bool read = nvml.call("nvmlDeviceGetFieldValues", device, 1, &field) && field.status == 0 &&
                    field.type == kUnsigned && field.milliwatts > 0;
  return read ? std::optional(field.milliwatts / 1000.0) : std::nullopt;
}

}  // namespace

Nvml::Nvml(const std::string& library)
    : library_(dlopen(library.c_str(), RTLD_NOW | RTLD_NODELETE)) {
  unsigned count = 0;
  started_ = call("nvmlInit_v2");
  if (!started_ || !call("nvmlDeviceGetCount_v2", &count)) return;
  for (unsigned index = 0; index < count; ++index) {
    Device device = nullptr;
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &device)) devices_.push_back(device);
  }
}

Nvml::~Nvml() {
  if (started_) call("nvmlShutdown");
  if (library_ != nullptr) dlclose(library_);
}

void* Nvml::find(const char* name) const {
  return library_ == nullptr ? nullptr : dlsym(library_, name);
}

std::optional<Nvml::Device> Nvml::cuda_device() const {
  if (devices_.empty()) return {};
  if (devices_.size() == 1) return devices_.front();
  const std::optional<std::string> id = cuda_bus_id();
  Device device = nullptr;
  if (!id || !call("nvmlDeviceGetHandleByPciBusId_v2", id->c_str(), &device)) return {};
  return device;
}

std::optional<Gauge> open_nvml_power(const std::shared_ptr<const Nvml>& nvml) {
  const std::optional<Nvml::Device> device = nvml->cuda_device();
  if (!device) return {};
  // The energy counter is of no use here: it moves in steps as long as our own interval, so each
  // reading would catch none, one or two of them.
  const Reading instant = [nvml, device] { return instant_w(*nvml, *device); };
  if (instant()) return Gauge{"NVML", instant, 0.1};
  // Since Ampere this is a whole second's average.
  const Reading watts = reading_of<unsigned>(nvml, "nvmlDeviceGetPowerUsage", 1e-3, *device);
  return watts() ? std::optional(Gauge{"NVML", watts, 0.5}) : std::nullopt;
}

std::optional<Gauge> open_nvml_temperature(const std::shared_ptr<const Nvml>& nvml) {
  constexpr int kDie = 0;  // NVML_TEMPERATURE_GPU
  const std::optional<Nvml::Device> device = nvml->cuda_device();
  if (!device) return {};
  const Reading celsius = reading_of<unsigned>(nvml, "nvmlDeviceGetTemperature", 1, *device, kDie);
  return celsius() ? std::optional(Gauge{"NVML", celsius}) : std::nullopt;
}

}  // namespace swathe::hal
