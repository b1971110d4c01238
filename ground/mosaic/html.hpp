#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ground/maps/png_writer.hpp"

// Pieces of the report's markup. Only `escaped` takes plain text; the rest take markup.
namespace swathe::ground::html {

std::string escaped(std::string_view text);
std::string css_color(const Rgb& rgb);
/// `tag` may have attributes after the name.
std::string element(std::string_view tag, std::string_view contents = "");
/// The first row is the heading.
std::string table(const std::vector<std::vector<std::string>>& rows);

}  // namespace swathe::ground::html
