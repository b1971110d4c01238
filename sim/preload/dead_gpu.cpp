// A stand-in for NVIDIA's driver, which is installed and new enough but cannot reach its GPU.
// CUDA's runtime finds every function of a driver through cuGetProcAddress.

#include <cstdint>
#include <string_view>

namespace {

constexpr int kSuccess = 0;
constexpr int kNoDevice = 100;  ///< CUDA_ERROR_NO_DEVICE
constexpr int kNewerThanAnyRuntime = 99000;

int find_no_device() {
  return kNoDevice;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuDriverGetVersion(int* version) {
  *version = kNewerThanAnyRuntime;
  return kSuccess;
}

int cuGetProcAddress_v2(const char* name, void** function, int /*version*/, std::uint64_t /*flags*/,
                        int* outcome) {
  const std::string_view wanted(name);
  *function = reinterpret_cast<void*>(find_no_device);
  if (wanted == "cuDriverGetVersion") *function = reinterpret_cast<void*>(cuDriverGetVersion);
  if (wanted == "cuGetProcAddress") *function = reinterpret_cast<void*>(cuGetProcAddress_v2);
  if (outcome != nullptr) *outcome = kSuccess;
  return kSuccess;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
