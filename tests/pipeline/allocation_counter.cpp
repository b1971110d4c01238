#include "tests/pipeline/allocation_counter.hpp"

#include <atomic>
#include <cerrno>

namespace {

std::atomic<std::size_t> total_count;
std::atomic<std::size_t> total_bytes;

void note(std::size_t bytes) {
  ++total_count;
  total_bytes += bytes;
}

}  // namespace

// The names are those of the sanitizer's and the C library's own hooks.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {
#ifdef __SANITIZE_ADDRESS__

void __sanitizer_malloc_hook(const volatile void*, std::size_t bytes) {
  note(bytes);
}

#else

void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* memory, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept {
  note(bytes);
  return __libc_malloc(bytes);
}
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  note(count * bytes);
  return __libc_calloc(count, bytes);
}
void* realloc(void* memory, std::size_t bytes) noexcept {
  note(bytes);
  return __libc_realloc(memory, bytes);
}
void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  note(bytes);
  return __libc_memalign(alignment, bytes);
}
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return memalign(alignment, bytes);
}
int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  *memory = memalign(alignment, bytes);
  return *memory == nullptr ? ENOMEM : 0;
}

#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

swathe::test::Allocations swathe::test::allocations_so_far() {
  return {total_count, total_bytes};
}
