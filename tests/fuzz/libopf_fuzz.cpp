#include <array>
#include <cstdint>

#include "ground/analysis/libopf.hpp"
#include "hal/formats/cube_reader.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

void parse(std::string_view input) {
  const auto samples = ground::inspect_libopf(put_file("samples.dat", input));
  if (!samples) return;
  for (const hal::CubeFile& file : {samples->features, samples->labels}) {
    hal::CubeReader reader(file);
    std::vector<float> pixels(reader.header().format.values());
    for (std::size_t line = 0; line < reader.header().lines; ++line)
      reader.read_pixels(line, pixels);
  }
}

std::vector<std::string> seeds() {
  const std::array<std::int32_t, 11> words{2, 2, 2, 0, 1, 5, 6, 1, 2, 7, 8};
  return {{reinterpret_cast<const char*>(words.data()), sizeof words}};
}

}  // namespace swathe::fuzz
