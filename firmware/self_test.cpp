#include "firmware/self_test.hpp"

#include <algorithm>
#include <stdexcept>

#include "firmware/wire/label_codec.hpp"

namespace swathe::firmware {
namespace {

void fill_with_noise(const pipeline::TileRing::Slot& slot) {
  std::uint32_t state = 1;
  for (std::byte& byte : slot.bytes) {
    state = state * 1664525U + 1013904223U;
    // Bytes below 64 make a finite value in every sample type.
    byte = static_cast<std::byte>(state >> 26U);
  }
  for (std::size_t i = 0; i < slot.lines.size(); ++i)
    slot.lines[i] = {.sequence = i, .valid = true};
}

void expect(bool condition, const char* fault) {
  if (!condition) throw std::runtime_error(std::string("the self-test failed: ") + fault);
}

}  // namespace

std::chrono::nanoseconds run_self_test(pipeline::TileRing& ring, pipeline::TileProcessor& processor,
                                       const pipeline::Model& model, const hal::Clock& clock) {
  const std::optional<pipeline::TileRing::Slot> slot = ring.try_acquire();
  if (!slot) throw std::logic_error("the self-test needs a free slot");
  fill_with_noise(*slot);

  const std::chrono::nanoseconds start = clock.now();
  processor.start({ring.format(), slot->lines, slot->bytes});
  const kernels::MatrixView<const pipeline::Label> map = processor.finish().classes;
  const std::string encoded = encode_labels(map);
  const std::chrono::nanoseconds elapsed = clock.now() - start;

  const auto is_known = [&model](pipeline::Label label) {
    return label <= model.legend.size() || label == pipeline::kUnknown;
  };
  expect(map.size() == ring.format().pixels(), "the map is not the size of the tile");
  expect(std::ranges::all_of(map.flat(), is_known), "the map has labels that the legend lacks");
  expect(std::ranges::equal(decode_labels(encoded, map.rows, map.cols).flat(), map.flat()),
         "the map does not survive encoding");
  return elapsed;
}

}  // namespace swathe::firmware
