#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include <unistd.h>

#include "hal/formats/cube_reader.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {
namespace {

namespace fs = std::filesystem;

struct Folder {
  Folder() { fs::create_directories(path); }
  ~Folder() { fs::remove_all(path); }
  fs::path path = fs::temp_directory_path() / ("swathe-fuzz-" + std::to_string(getpid()));
};

}  // namespace

fs::path put_file(const char* name, std::string_view bytes) {
  static const Folder folder;
  std::ofstream(folder.path / name, std::ios::binary) << bytes;
  return folder.path / name;
}

void read_some_lines(const fs::path& cube) {
  hal::CubeReader reader(cube, {}, 4096);
  if (reader.header().format.values() > 65536) return;
  std::vector<float> pixels(reader.header().format.values());
  for (std::size_t line = 0; line < std::min<std::size_t>(reader.header().lines, 3); ++line) {
    reader.read_pixels(line, pixels);
  }
}

}  // namespace swathe::fuzz

/// Puts the seeds in the folder that SWATHE_FUZZ_SEEDS names.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* folder = std::getenv("SWATHE_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : swathe::fuzz::seeds()) {
    swathe::fuzz::parse(seed);
    std::ofstream(std::string(folder) + "/seed-" + std::to_string(number++), std::ios::binary)
        << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    swathe::fuzz::parse({reinterpret_cast<const char*>(data), size});
  } catch (const std::invalid_argument&) {
    // A refusal is the right answer to most inputs.
  }
  return 0;
}
