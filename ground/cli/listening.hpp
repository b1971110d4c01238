#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "ground/cli/options.hpp"
#include "hal/link/open_link.hpp"

namespace swathe::ground {

/// --listen, and the options that say how and to whom.
class ListenArguments {
 public:
  void declare(Options& options);
  std::unique_ptr<hal::StationLink> open() const;

 private:
  std::string endpoint_;
  hal::LinkMode mode_ = hal::LinkMode::automatic;
  std::size_t apid_ = hal::LinkOptions::kDefaultApid;
  std::filesystem::path key_;
  std::vector<std::filesystem::path> allowed_;
  bool insecure_ = false;
};

}  // namespace swathe::ground
