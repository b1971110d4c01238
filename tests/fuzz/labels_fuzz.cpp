#include "ground/formats/label_table.hpp"
#include "ground/maps/shared_legend.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

/// Tables of pixels or coordinates, and ENVI's text of regions of interest.
void parse(std::string_view input) {
  const std::filesystem::path table = put_file("labels.txt", input);
  if (auto points = ground::open_coordinate_table(table, "", false)) {
    while (points->rows.next()) points->rows.number(ground::CoordinateTable::kX);
  }
  const std::filesystem::path header = put_file("labels.hdr", "");
  put_file("labels.img", "");
  ground::convert_label_table(table, {.lines = 4, .format = {6, 1}}, header);
  ground::SharedLegend legend;
  for (int scene = 0; scene < 2; ++scene) {
    ground::LabelReader map(hal::inspect_cube(header));
    legend.add(map);
  }
}

std::vector<std::string> seeds() {
  return {"line,sample,class\n0,0,\"a,b\"\n1,1,a;b\n2,2,NA\n", "0;0;-1\n1;2;0\n3;5;2,0\n",
          "lat\tlon\tx\ty\tclass\n47,5\t8\t1\t2\tOats\n",
          std::string("; Number of ROIs: 1\n; File Dimension: 6 x 4\n; ROI name: reeds\n") +
              "; ROI npts: 2\n;  ID  X  Y\n  1  6  4\n  2  1  1\n"};
}

}  // namespace swathe::fuzz
