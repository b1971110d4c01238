#pragma once

#include <filesystem>
#include <string>

#include "hal/line/place.hpp"
#include "hal/text/text.hpp"
#include "tests/support/browser.hpp"

/// Begins a test that looks at the geographic view.
#define SWATHE_NEED_MAP()                                        \
  SWATHE_NEED_BROWSER();                                         \
  if (!std::filesystem::exists("/usr/share/javascript/leaflet")) \
  GTEST_SKIP() << "install libjs-leaflet"

// Expressions about a longitude and latitude on the live page's geographic view.
namespace swathe::test {

/// Its [x, y] in the browser's window.
inline std::string on_screen(hal::Point degrees) {
  return "import('./main.js').then(({mapPanel: {geo: {map}}}) => { const box = "
         "map.getContainer().getBoundingClientRect(); const {x, y} = map.latLngToContainerPoint([" +
         hal::format_number(degrees.y) + "," + hal::format_number(degrees.x) +
         "]); return [box.x + x, box.y + y]; })";
}

/// The colour there of the topmost flight, as "R,G,B", or "clear".
inline std::string color_on_map(hal::Point degrees) {
  return on_screen(degrees) + R"(.then(([x, y]) => {
    const rank = (tile) => tile.closest('.leaflet-layer').style.zIndex;
    const tiles = [...document.querySelectorAll('.leaflet-tile')].sort((a, b) => rank(b) - rank(a));
    const colors = tiles.filter((tile) => tile.width > 0).map((tile) => {
      const box = tile.getBoundingClientRect();
      return tile.getContext('2d').getImageData(x - box.x, y - box.y, 1, 1).data;
    });
    return colors.find((color) => color[3] > 0)?.slice(0, 3).join() ?? 'clear';
  }, () => 'no map'))";
}

}  // namespace swathe::test
