#include "tests/ground/commands/command_fixture.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include <nlohmann/json.hpp>

#include "hal/formats/envi_writer.hpp"
#include "hal/process/child_process.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {

double Outcome::number(const std::string& pointer) const {
  return hal::parse_number(json(pointer)).value();
}

std::string Outcome::json(const std::string& pointer) const {
  return nlohmann::json::parse(out).at(nlohmann::json::json_pointer(pointer)).dump();
}

CommandTest::CommandTest() {
  std::filesystem::current_path(folder_.path());
}

CommandTest::~CommandTest() {
  std::filesystem::current_path(former_folder_);
}

Outcome CommandTest::run(const std::string& arguments) const {
  std::vector<std::string> command{hal::sibling_program("swathe")};
  for (const std::string_view word : hal::split(arguments, " ")) {
    if (word.starts_with('@')) {
      command.push_back(former_folder_ / test::data_path(word.substr(1)));
    } else if (!word.empty()) {
      command.emplace_back(word);
    }
  }
  hal::ChildProcess child(command, logs_.write("out", ""), logs_.write("errors", ""));
  while (!child.poll()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return {*child.poll(), logs_.read("out"), logs_.read("errors")};
}

Outcome CommandTest::succeed(const std::string& arguments) const {
  Outcome outcome = run(arguments + " --json");
  if (outcome.status != 0) throw std::runtime_error(arguments + " failed: " + outcome.errors);
  return outcome;
}

testing::AssertionResult CommandTest::refuses(
    const std::string& arguments, std::initializer_list<std::string_view> phrases) const {
  const std::vector<std::string> before = folder_.names();
  const Outcome outcome = run(arguments);
  const auto said = [&](std::string_view phrase) {
    return outcome.errors.find(phrase) != std::string::npos;
  };
  if (outcome.status == 2 && outcome.out.empty() && std::ranges::count(outcome.errors, '\n') == 1 &&
      std::ranges::all_of(phrases, said) && folder_.names() == before) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << arguments << " ended with " << outcome.status << ": " << outcome.errors;
}

void CommandTest::write(const std::string& name, const test::Cube& cube,
                        hal::CubeHeader header) const {
  header.lines = cube.lines;
  header.format = {cube.samples, cube.pixels.cols(), hal::SampleType::float32,
                   hal::Orientation::pixel_rows};
  hal::write_envi(folder_ / name, header, std::as_bytes(cube.pixels.flat()));
}

void CommandTest::write_map(const std::string& name, std::size_t samples,
                            const std::vector<float>& labels, hal::CubeHeader header) const {
  write(
      name,
      {labels.size() / samples, samples, kernels::Matrix<float>({labels.data(), labels.size(), 1})},
      std::move(header));
}

}  // namespace swathe::ground
