#include "hal/formats/npy_header.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

void parse(std::string_view input) {
  hal::parse_npy_header(input);
  read_some_lines(put_file("cube.npy", input));
}

std::vector<std::string> seeds() {
  const auto file = [](const std::string& header) {
    return std::string(hal::kNpyMagic) + std::string{1, 0, char(header.size()), 0} + header +
           std::string(48, 'x');
  };
  return {file("{'descr': '<u2', 'fortran_order': False, 'shape': (2, 3, 4), }\n"),
          file("{'descr': '>f8', 'fortran_order': True, 'shape': (2, 3), }\n")};
}

}  // namespace swathe::fuzz
