#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "pipeline/model/model.hpp"

namespace swathe::firmware {

/// The models that teaching made or replaced, as storage.dir/models/ID.model.
class ModelStore {
 public:
  explicit ModelStore(const std::filesystem::path& storage_dir) : folder_(storage_dir / "models") {}

  /// Gives its id once it is on the disk.
  std::string save(const pipeline::Model& model) const;
  /// Throws std::invalid_argument for a text that is no id.
  std::filesystem::path path(const std::string& id) const;
  void remove_all_but(std::span<const std::string> ids) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace swathe::firmware
