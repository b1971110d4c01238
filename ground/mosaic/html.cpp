#include "ground/mosaic/html.hpp"

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground::html {

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char letter : hal::printable(text)) {
    const bool is_special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    markup += is_special ? kernels::join_text("&#", int{letter}, ";") : std::string(1, letter);
  }
  return markup;
}

std::string css_color(const Rgb& rgb) {
  return kernels::join_text("rgb(", int{rgb[0]}, ",", int{rgb[1]}, ",", int{rgb[2]}, ")");
}

std::string element(std::string_view tag, std::string_view contents) {
  return kernels::join_text("<", tag, ">", contents, "</", tag.substr(0, tag.find(' ')), ">");
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::string markup;
  for (const std::vector<std::string>& row : rows) {
    std::string cells;
    for (const std::string& cell : row) cells += element(markup.empty() ? "th" : "td", cell);
    markup += element("tr", cells) + "\n";
  }
  return element("div class='scrolls'", element("table", markup));
}

}  // namespace swathe::ground::html
