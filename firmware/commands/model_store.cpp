#include "firmware/commands/model_store.hpp"

#include <algorithm>

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/model/model_id_text.hpp"

namespace swathe::firmware {

std::string ModelStore::save(const pipeline::Model& model) const {
  std::string id = pipeline::model_id_text(model_id(model));
  pipeline::save_model(model, path(id));
  return id;
}

std::filesystem::path ModelStore::path(const std::string& id) const {
  kernels::require(id.size() == 8 && id.find_first_not_of("0123456789abcdef") == std::string::npos,
                   hal::in_quotes(id), " is no model's id");
  return folder_ / (id + ".model");
}

void ModelStore::remove_all_but(std::span<const std::string> ids) const {
  std::error_code absent;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder_, absent)) {
    if (file.extension() == ".model" && std::ranges::count(ids, file.stem().string()) == 0)
      remove(file, absent);
  }
}

}  // namespace swathe::firmware
