#pragma once

#include <cstddef>

#include "kernels/core/buffer.hpp"

namespace swathe::kernels {

/// Cuts one piece of memory into aligned arrays. Without memory it only adds up their sizes.
///
/// A primitive describes its scratch as a struct whose constructor takes a BumpAllocator. The same
/// constructor then both declares and lays out the memory, so the two cannot disagree.
class BumpAllocator {
 public:
  explicit BumpAllocator(std::byte* memory = nullptr) : memory_(memory) {}

  template <class T>
  MatrixView<T> take(std::size_t rows, std::size_t cols = 1) {
    T* data = memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + used_bytes_);
    used_bytes_ += round_up(rows * cols * sizeof(T), kAlignmentBytes);
    return {data, rows, cols};
  }

  std::size_t used_bytes() const { return used_bytes_; }

 private:
  std::byte* memory_;
  std::size_t used_bytes_ = 0;
};

/// The bytes that `Workspace(allocator, arguments...)` takes.
template <class Workspace, class... Arguments>
std::size_t workspace_bytes(const Arguments&... arguments) {
  BumpAllocator allocator;
  [[maybe_unused]] const Workspace measured(allocator, arguments...);
  return allocator.used_bytes();
}

/// A stack of scratch memory. It grows on demand until it is sealed, and never after.
class Arena {
 public:
  using Allocate = Block (*)(std::size_t bytes);

  /// Memory on loan until the end of the scope. Loans end in reverse order.
  class Loan {
   public:
    Loan(Arena& arena, std::size_t bytes);
    ~Loan() { arena_.used_bytes_ = mark_bytes_; }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

    std::byte* memory() const { return memory_; }

   private:
    Arena& arena_;
    std::size_t mark_bytes_;
    Block overflow_;  // An unsealed arena cannot move while earlier loans point into it.
    std::byte* memory_ = nullptr;
  };

  explicit Arena(Allocate allocate) : allocate_(allocate) {}

  /// Allocates `bytes` now. A later loan that does not fit is a bug, and throws std::logic_error.
  void seal(std::size_t bytes);
  void unseal() { sealed_ = false; }

  std::size_t capacity_bytes() const { return capacity_bytes_; }

 private:
  void resize(std::size_t bytes);

  Allocate allocate_;
  Block block_;
  std::size_t capacity_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  bool sealed_ = false;
};

/// A workspace laid out in an arena for one scope.
template <class Workspace>
class Borrowed {
 public:
  template <class... Arguments>
  explicit Borrowed(Arena& arena, const Arguments&... arguments)
      : loan_(arena, workspace_bytes<Workspace>(arguments...)),
        allocator_(loan_.memory()),
        workspace_(allocator_, arguments...) {}

  const Workspace& operator*() const { return workspace_; }
  const Workspace* operator->() const { return &workspace_; }

 private:
  Arena::Loan loan_;
  BumpAllocator allocator_;
  Workspace workspace_;
};

}  // namespace swathe::kernels
