#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "kernels/compress/header.hpp"
#include "kernels/core/executor.hpp"

namespace swathe::kernels::ccsds123 {

struct BandState;

/// Whether no band's coding waits for another's, and 32 bits hold every step. Bands are then the
/// lanes of CPU vectors or of GPU warps, which is several times faster. A default Header is so.
bool codes_in_lanes(const Header& header);

/// Writes one stream from lines in host memory, a step at a time. The bytes depend on neither the
/// back end, the threads, nor how the lines are divided among calls.
///
/// It takes its own memory when it is made, and after that only borrows the scratch it declares.
class Encoder {
 public:
  /// How many lines are best given at once. For a band-sequential stream it is all of them.
  static std::size_t step_lines(const Executor& exec, const Header& header);
  static std::size_t scratch_bytes(const Executor& exec, const Header& header);
  /// Its own memory and its scratch.
  static std::size_t memory_bytes(const Executor& exec, const Header& header, const Layout& layout);

  Encoder(Executor& exec, const Header& header, const Layout& layout);

  /// Codes the next whole lines, which are aligned to their values, and appends to `stream` the
  /// bytes that are complete. The header comes with the first line, and the padding with the last.
  /// Throws std::invalid_argument for a value that the header's bits cannot hold.
  void add(std::span<const std::byte> lines, std::string& stream);

 private:
  struct Memory {
    MatrixView<BandState> bands;
    MatrixView<std::int32_t> values;  ///< Of a step, after the last line of the step before.
    MatrixView<std::byte> input;      ///< Only on a GPU.
    MatrixView<std::uint32_t> words;

    Memory(BumpAllocator& allocator, const Executor& exec, const Header& header,
           const Layout& layout);
  };

  template <class Word>
  void code_step(std::span<const std::byte> lines, std::string& stream);

  Executor& exec_;
  Header header_;
  Layout layout_;
  Buffer<std::byte> block_;
  BumpAllocator allocator_;
  Memory memory_;
  std::size_t lines_done_ = 0;
  std::uint64_t stream_bits_ = 0;
  char last_byte_ = 0;  ///< Those of `stream_bits_` that do not fill a byte.
};

/// Job: a whole stream at once.
std::string encode(Executor& exec, const Header& header, const Layout& layout,
                   std::span<const std::byte> lines);

}  // namespace swathe::kernels::ccsds123
