#include <cstring>
#include <new>

#include <unistd.h>

#include "kernels/core/device.hpp"

namespace swathe::kernels {
namespace {

constexpr std::align_val_t kAlignment{kAlignmentBytes};

Block allocate_host(std::size_t bytes) {
  return {static_cast<std::byte*>(::operator new(bytes, kAlignment)),
          BlockDeleter{[](void* memory) { ::operator delete(memory, kAlignment); }}};
}

/// CPU primitives have finished when they return, so there is never anything to wait for.
class CpuFence final : public Fence {
 public:
  void record() override {}
  void wait() override {}
};

class CpuDevice final : public Device {
 public:
  std::string name() const override { return "CPU"; }
  std::size_t available_bytes() const override {
    return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  }

  Arena::Allocate allocator() const override { return allocate_host; }
  Block allocate_pinned(std::size_t bytes) override { return allocate_host(bytes); }
  bool is_integrated() const override { return true; }
  const std::byte* address_of(const std::byte* host) const override { return host; }

  void copy(const void* source, void* destination, std::size_t bytes) override {
    std::memcpy(destination, source, bytes);
  }
  void upload_ahead(const void* source, void* destination, std::size_t bytes) override {
    copy(source, destination, bytes);
  }
  void zero(void* destination, std::size_t bytes) override { std::memset(destination, 0, bytes); }

  void wait() override {}
  std::unique_ptr<Fence> make_fence() override { return std::make_unique<CpuFence>(); }
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() {
  return std::make_unique<CpuDevice>();
}

}  // namespace swathe::kernels
