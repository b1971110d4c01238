#include "hal/power/sysfs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fcntl.h>
#include <unistd.h>

#include "hal/text/text.hpp"

namespace swathe::hal {

namespace fs = std::filesystem;

std::optional<std::string> read_attribute(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return {};
  std::array<char, 4096> page{};
  const ssize_t bytes = read(descriptor, page.data(), page.size());
  close(descriptor);
  if (bytes <= 0) return {};
  return std::string(trimmed({page.data(), static_cast<std::size_t>(bytes)}));
}

std::optional<double> read_number(const fs::path& file) {
  const std::optional<double> number = parse_number(read_attribute(file).value_or(""));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace swathe::hal
