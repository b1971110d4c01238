#pragma once

#include <cstddef>

namespace swathe::test {

struct Allocations {
  std::size_t count = 0;
  std::size_t bytes = 0;
};

/// Everything that any thread or library of this program has asked of the heap so far.
Allocations allocations_so_far();

}  // namespace swathe::test
