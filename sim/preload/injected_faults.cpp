#include "sim/preload/injected_faults.hpp"

#include <cstdlib>

#include <fcntl.h>
#include <sys/mman.h>

#include "hal/storage/descriptor.hpp"

namespace swathe::sim {
namespace {

InjectedFaults none;
/// Other libraries read the clock while they start, and find no faults until this one has started.
InjectedFaults* faults = &none;

[[gnu::constructor(101)]] void map_faults() {
  const char* path = std::getenv(kInjectedFaultsVariable);
  if (path == nullptr) return;
  const hal::Descriptor file(open(path, O_RDWR | O_CLOEXEC));
  void* shared = mmap(nullptr, sizeof none, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  // A flight without its faults could pass for one that withstood them.
  if (shared == MAP_FAILED) std::abort();
  faults = static_cast<InjectedFaults*>(shared);
}

}  // namespace

InjectedFaults& injected_faults() {
  return *faults;
}

}  // namespace swathe::sim
