#include "tests/support/data.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "hal/formats/cube_reader.hpp"

namespace swathe::test {
namespace {

namespace fs = std::filesystem;

fs::path data_folder() {
  const char* folder = std::getenv("SWATHE_DATA");
  return folder != nullptr ? folder : "";
}

}  // namespace

bool has_data() {
  return !data_folder().empty();
}

fs::path data_path(const fs::path& relative) {
  return data_folder() / relative;
}

std::filesystem::path shipped_mission(const std::filesystem::path& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() /
         "../share/swathe/missions" / name;
}

Cube load_cube(const fs::path& relative, std::size_t lines, std::size_t samples) {
  std::optional<hal::Crop> crop;
  if (lines > 0) crop = hal::Crop{0, 0, lines, samples};
  hal::CubeReader reader(data_path(relative), crop);
  const hal::CubeHeader& header = reader.header();
  Cube cube{header.lines, header.format.samples, {header.pixels(), header.format.bands}};
  for (std::size_t line = 0; line < cube.lines; ++line) {
    reader.read_pixels(line, cube.pixels.view().slice(line * cube.samples, cube.samples).flat());
  }
  return cube;
}

std::vector<kernels::Label> load_labels(const fs::path& relative, std::size_t lines,
                                        std::size_t samples) {
  const Cube map = load_cube(relative, lines, samples);
  std::vector<kernels::Label> labels;
  for (const float value : map.pixels.flat()) {
    labels.push_back(value >= 0 ? static_cast<kernels::Label>(value) : kernels::kNoData);
  }
  return labels;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "swathe-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const fs::path& name, std::string_view bytes) const {
  hal::write_file(path_ / name, bytes);
  return path_ / name;
}

std::string TemporaryFolder::read(const fs::path& name) const {
  const hal::InputFile file(path_ / name);
  return file.contents(file.size_bytes());
}

std::vector<std::string> TemporaryFolder::names() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

}  // namespace swathe::test
