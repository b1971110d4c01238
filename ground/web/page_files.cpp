#include "ground/web/page_files.hpp"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>

#include "hal/storage/file.hpp"

namespace swathe::ground {
namespace {

WebContent text_content(const std::string& type, std::string_view text) {
  return {"text/" + type + "; charset=utf-8", std::string(text)};
}

std::filesystem::path leaflet_folder() {
  const char* chosen = std::getenv("SWATHE_LEAFLET");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/usr/share/javascript/leaflet";
}

}  // namespace

std::optional<WebContent> page_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kFiles{
#include <embedded/live_page.inc>
  };
  if (name.empty()) return text_content("html", kFiles.at("index"));
  const std::string_view stem = name.substr(0, name.rfind('.'));
  if (!kFiles.contains(stem)) return {};
  if (name.ends_with(".css")) return text_content("css", kFiles.at(stem));
  if (name.ends_with(".js")) return text_content("javascript", kFiles.at(stem));
  return {};
}

bool has_leaflet() {
  std::error_code absent;
  return is_regular_file(leaflet_folder() / "leaflet.js", absent) &&
         is_regular_file(leaflet_folder() / "leaflet.css", absent);
}

std::optional<WebContent> leaflet_file(std::string_view name) {
  constexpr std::size_t kMostBytes = std::size_t{8} << 20U;
  if ((name != "leaflet.js" && name != "leaflet.css") || !has_leaflet()) return {};
  return text_content(name.ends_with(".js") ? "javascript" : "css",
                      hal::InputFile(leaflet_folder() / name).contents(kMostBytes));
}

}  // namespace swathe::ground
