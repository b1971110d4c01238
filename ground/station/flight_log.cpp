#include "ground/station/flight_log.hpp"

#include <fstream>

#include "hal/storage/growing_file.hpp"

namespace swathe::ground {

void FlightLog::append(std::string_view line) const {
  const hal::GrowingFile file(path_);
  file.write(file.size_bytes(), std::as_bytes(std::span(line)));
}

void FlightLog::for_each(std::string_view prefix,
                         const std::function<void(const std::string&)>& visit) const {
  std::ifstream log(path_, std::ios::binary);
  for (std::string line; std::getline(log, line);) {
    if (line.starts_with(prefix)) visit(line);
  }
}

std::uint64_t FlightLog::sync() const {
  const hal::GrowingFile file(path_);
  file.sync();
  return file.size_bytes();
}

void FlightLog::rewind(std::uint64_t bytes) const {
  const hal::GrowingFile file(path_);
  if (file.size_bytes() > bytes) file.resize(bytes);
}

}  // namespace swathe::ground
