#pragma once

namespace swathe::kernels {

/// Names a scope for NVIDIA's profilers (an NVTX range). It does nothing where none is attached.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  ~TraceRange();
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

/// These two exist only in a CUDA build.
void push_nvtx_range(const char* name);
void pop_nvtx_range();

}  // namespace swathe::kernels
