#include "kernels/core/arena.hpp"

#include <stdexcept>
#include <string>

namespace swathe::kernels {

Arena::Loan::Loan(Arena& arena, std::size_t bytes) : arena_(arena), mark_bytes_(arena.used_bytes_) {
  if (mark_bytes_ + bytes > arena.capacity_bytes_) {
    if (arena.sealed_) {
      throw std::logic_error("a stage borrowed " + std::to_string(mark_bytes_ + bytes) +
                             " bytes of scratch, but the plan has " +
                             std::to_string(arena.capacity_bytes_));
    }
    if (mark_bytes_ > 0) {
      overflow_ = arena.allocate_(bytes);
      memory_ = overflow_.get();
      return;
    }
    arena.resize(bytes);
  }
  memory_ = arena.block_.get() + mark_bytes_;
  arena.used_bytes_ += bytes;
}

void Arena::seal(std::size_t bytes) {
  if (used_bytes_ > 0) throw std::logic_error("an arena was sealed during a loan");
  resize(bytes);
  sealed_ = true;
}

void Arena::resize(std::size_t bytes) {
  block_.reset();
  capacity_bytes_ = 0;
  block_ = allocate_(bytes);
  capacity_bytes_ = bytes;
}

}  // namespace swathe::kernels
