#include "hal/spectra/spectrum_source.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

/// In lower case, with single spaces.
std::string search_key(std::string_view name) {
  std::string key;
  for (const std::string_view word : split(name, " \t")) {
    if (!word.empty()) key.append(key.empty() ? "" : " ").append(lower_case(word));
  }
  return key;
}

std::vector<std::size_t> matches_of(const SpectralLibrary& library, const std::string& selector) {
  const std::string wanted = search_key(selector);
  std::vector<std::size_t> whole;
  std::vector<std::size_t> partly;
  for (std::size_t i = 0; i < library.names.size(); ++i) {
    const std::string key = search_key(library.names[i]);
    if (key == wanted || selector == "#" + std::to_string(i + 1)) whole.push_back(i);
    if (key.find(wanted) != std::string::npos) partly.push_back(i);
  }
  return whole.empty() ? partly : whole;
}

std::vector<Spectrum> select(const SpectrumSource& source, const SpectralLibrary& library,
                             std::size_t most) {
  const std::string count = std::to_string(library.names.size());
  std::vector<Spectrum> spectra;
  if (source.selector.empty()) {
    if (library.names.size() > most) {
      refuse_file(source.file, "has " + count + " spectra; name one after a colon, as in " +
                                   in_quotes(source.file.filename().string() + ":#1") +
                                   ". `swathe info` lists them");
    }
    for (std::size_t i = 0; i < library.names.size(); ++i) spectra.push_back(library.spectrum(i));
    return spectra;
  }

  const std::vector<std::size_t> matches = matches_of(library, source.selector);
  if (matches.size() == 1) return {library.spectrum(matches[0])};
  if (matches.empty()) {
    refuse_file(source.file, "has no spectrum named " + in_quotes(source.selector) +
                                 "; `swathe info` lists its " + count);
  }
  constexpr std::size_t kMostShown = 6;
  std::string shown;
  for (const std::size_t i : std::span(matches).first(std::min(kMostShown, matches.size())))
    shown.append(shown.empty() ? "#" : ", #")
        .append(std::to_string(i + 1) + " " + library.names[i]);
  refuse_file(source.file, in_quotes(source.selector) + " fits " + std::to_string(matches.size()) +
                               " spectra: " + shown + (matches.size() > kMostShown ? ", ..." : "") +
                               "; give more of the name, or the # and the number");
}

}  // namespace

SpectrumSource::SpectrumSource(const std::string& text) : file(text) {
  std::error_code unreadable;
  if (std::filesystem::exists(file, unreadable)) return;
  for (std::size_t colon = 0; (colon = text.find(':', colon + 1)) != std::string::npos;) {
    if (!std::filesystem::is_regular_file(text.substr(0, colon), unreadable)) continue;
    file = text.substr(0, colon);
    selector = trimmed(std::string_view(text).substr(colon + 1));
    return;
  }
  refuse_file(text.substr(0, text.rfind(':')), "there is no such file");
}

std::vector<Spectrum> SpectrumSource::read(std::size_t most, const Inspect& inspect) const {
  if (is_text_library(file)) return select(*this, read_text_library(file), most);
  const CubeFile cube = inspect(file);
  if (cube.is_spectral_library) return select(*this, read_envi_library(cube), most);
  std::optional<Crop> window = parse_crop(selector);
  if (!window) window = parse_crop(selector + ",1,1");
  if (!window) {
    refuse_file(file,
                "is a cube, so name a pixel after a colon as LINE,SAMPLE, or a window as "
                "LINE,SAMPLE,LINES,SAMPLES");
  }
  return {read_pixel_spectrum(cube, *window)};
}

}  // namespace swathe::hal
