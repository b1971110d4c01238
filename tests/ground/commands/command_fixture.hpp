#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "hal/formats/cube_header.hpp"
#include "tests/support/data.hpp"

namespace swathe::ground {

struct Outcome {
  int status = 0;
  std::string out;
  std::string errors;

  /// A number in the JSON on standard output, by its pointer, such as "/classes/0/pixels".
  double number(const std::string& pointer) const;
  /// Any value there, as JSON.
  std::string json(const std::string& pointer) const;
};

/// Runs the real `swathe` in an empty working folder.
class CommandTest : public testing::Test {
 public:
  CommandTest();
  ~CommandTest() override;

 protected:
  /// Spaces part the arguments, and one that begins with @ is a path under $SWATHE_DATA.
  Outcome run(const std::string& arguments) const;

  /// Runs with --json, and throws unless it succeeds.
  Outcome succeed(const std::string& arguments) const;

  /// Exit status 2, one line with all the phrases, and no new file.
  testing::AssertionResult refuses(const std::string& arguments,
                                   std::initializer_list<std::string_view> phrases) const;

  /// Writes NAME.hdr as floats. `header` need only give what is unusual.
  void write(const std::string& name, const test::Cube& cube, hal::CubeHeader header = {}) const;
  void write_map(const std::string& name, std::size_t samples, const std::vector<float>& labels,
                 hal::CubeHeader header = {}) const;

  test::Cube read(const std::string& name) const {
    return test::load_cube(folder_ / (name + ".hdr"));
  }
  std::vector<kernels::Label> read_map(const std::string& name) const {
    return test::load_labels(folder_ / (name + ".hdr"));
  }

  test::TemporaryFolder folder_;

 private:
  test::TemporaryFolder logs_;
  std::filesystem::path former_folder_ = std::filesystem::current_path();
};

}  // namespace swathe::ground
