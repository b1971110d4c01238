// Usage: swathe-mat FILE OUT.hdr VARIABLE AXES cube|map
// Writes one of a MATLAB file's arrays as ENVI. VARIABLE and AXES may be empty.

#include "ground/converters/arrays/hdf5.hpp"
#include "ground/converters/arrays/selection.hpp"
#include "ground/converters/mat/mat_file.hpp"
#include "ground/formats/converter.hpp"

int main(int argc, char** argv) {
  using namespace swathe::ground;
  return converter_main(argc, argv, [](const std::vector<std::string>& arguments) {
    const ArrayRequest request = array_request_of(arguments);
    const auto read = is_hdf5(request.file) ? read_version_73 : read_with_matio;
    write_cube(select_cube(read(request.file), request), request.file, request.output);
  });
}
