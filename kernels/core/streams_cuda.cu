#include <stdexcept>
#include <string>

#include "kernels/core/cuda.cuh"
#include "kernels/core/device_fault.hpp"
#include "kernels/core/streams.cuh"

namespace swathe::kernels::cuda {
namespace {

/// The first driver with every green-context call used here.
constexpr unsigned kDriverVersion = 12050;

/// Driver calls are looked up through the runtime, so that programs start without libcuda.
template <class Function>
Function* find(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, kDriverVersion, cudaEnableDefault), name);
  if (function == nullptr) throw DeviceFault(std::string("the CUDA driver has no ") + name);
  return reinterpret_cast<Function*>(function);
}

template <class Function, class... Arguments>
void call(const char* name, Arguments... arguments) {
  const CUresult status = find<Function>(name)(arguments...);
  if (status == CUDA_SUCCESS) return;
  throw DeviceFault(std::string(name) + " failed with driver error " + std::to_string(status));
}

#define CALL_DRIVER(name, ...) call<decltype(name)>(#name, __VA_ARGS__)

}  // namespace

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

Partition::Partition(std::size_t multiprocessors) {
  CUdevice device = 0;
  CALL_DRIVER(cuDeviceGet, &device, 0);
  CUdevResource whole{};
  CALL_DRIVER(cuDeviceGetDevResource, device, &whole, CU_DEV_RESOURCE_TYPE_SM);
  CUdevResource part{};
  unsigned parts = 1;
  CALL_DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &whole, nullptr, 0U,
              static_cast<unsigned>(multiprocessors));
  CUdevResourceDesc description = nullptr;
  CALL_DRIVER(cuDevResourceGenerateDesc, &description, &part, 1U);
  CALL_DRIVER(cuGreenCtxCreate, &context_, description, device, CU_GREEN_CTX_DEFAULT_STREAM);
  multiprocessors_ = part.sm.smCount;
}

Partition::~Partition() {
  find<decltype(cuGreenCtxDestroy)>("cuGreenCtxDestroy")(context_);
}

Stream Partition::make_stream() const {
  CUstream stream = nullptr;
  CALL_DRIVER(cuGreenCtxStreamCreate, &stream, context_, CU_STREAM_NON_BLOCKING, 0);
  return Stream(stream);
}

}  // namespace swathe::kernels::cuda
