#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Each NAME_fuzz.cpp defines the first two, and harness.cpp the rest.
namespace swathe::fuzz {

/// May refuse with std::invalid_argument. Anything else that it throws is a finding.
void parse(std::string_view input);

/// Valid inputs to start from.
std::vector<std::string> seeds();

/// Writes a file in a temporary folder.
std::filesystem::path put_file(const char* name, std::string_view bytes);

/// Reads the first lines of a cube, unless they are too large to be quick.
void read_some_lines(const std::filesystem::path& cube);

}  // namespace swathe::fuzz
