#include <array>
#include <stdexcept>

#include "firmware/wire/ccsds123_codec.hpp"
#include "kernels/compress/encode.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

namespace ccsds123 = kernels::ccsds123;

/// What is accepted without loss must be exactly what its values encode to.
void parse(std::string_view input) {
  const firmware::DecodedCube cube = firmware::decode_ccsds123(input);
  const auto [header, header_bytes] = ccsds123::parse_header(input);
  if (!header.is_lossless()) return;
  kernels::Executor exec({.backend = kernels::Backend::cpu, .threads = 1});
  const std::string again =
      ccsds123::encode(exec, header, firmware::layout_of(cube.format), cube.bytes);
  if (!again.ends_with(input.substr(header_bytes)))
    throw std::logic_error("a stream was accepted that its values do not encode to");
}

std::vector<std::string> seeds() {
  std::array<std::uint32_t, 60> values{};
  for (std::uint32_t i = 0; i < values.size(); ++i) values[i] = 100 + i * i % 37;
  kernels::Executor exec({.backend = kernels::Backend::cpu, .threads = 1});
  std::vector<std::string> streams;
  for (ccsds123::Header header : std::initializer_list<ccsds123::Header>{
           {},
           {.is_signed = true, .bits = 32, .interleave_depth = 0, .register_bits = 64},
           {.bits = 8, .interleave_depth = 2, .word_bytes = 4, .prediction_bands = 15},
           {.local_sum = ccsds123::LocalSum::narrow_neighbor,
            .absolute = {3, 4},
            .relative = {12, 2000},
            .representative_bits = 3,
            .damping = 3,
            .offset = 7}}) {
    header.samples = 5;
    header.lines = 3;
    header.bands = 4;
    streams.push_back(ccsds123::encode(exec, header, {4}, std::as_bytes(std::span(values))));
  }
  return streams;
}

}  // namespace swathe::fuzz
