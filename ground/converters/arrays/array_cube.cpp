#include "ground/converters/arrays/array_cube.hpp"

#include <algorithm>
#include <cstring>
#include <iostream>
#include <stdexcept>

#include "ground/formats/band_axis.hpp"
#include "ground/formats/converter.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

/// Lines need not lie together in a file, and each slab may then take a pass through all of it.
constexpr std::size_t kArraySlabBytes = std::size_t{512} << 20U;

/// Some lines of a part, as it stores them.
class PartLines {
 public:
  PartLines(const CubePart& part, std::size_t first, std::size_t count)
      : part_(part),
        value_bytes_(sample_bytes(part.array.type)),
        strides_(part.array.strides({part.axes.line, first, count})),
        bytes_(count * part.samples() * part.bands() * value_bytes_) {
    part.array.read({part.axes.line, first, count}, bytes_);
  }

  void copy_row(std::size_t line, std::size_t band, std::byte* row) const {
    const Axes& axes = part_.axes;
    const std::size_t first =
        line * strides_[axes.line] + (axes.band ? band * strides_[*axes.band] : 0);
    const std::size_t step = strides_[axes.sample];
    for (std::size_t sample = 0, samples = part_.samples(); sample < samples; ++sample) {
      std::memcpy(row + sample * value_bytes_, &bytes_[(first + sample * step) * value_bytes_],
                  value_bytes_);
    }
  }

 private:
  const CubePart& part_;
  std::size_t value_bytes_;
  std::vector<std::size_t> strides_;
  std::vector<std::byte> bytes_;
};

void copy_lines(const ArrayCube& cube, const fs::path& output) {
  const hal::CubeHeader& header = cube.header;
  const std::size_t row_bytes = header.format.samples * sample_bytes(header.format.type);
  std::size_t stored_bands = 0;
  for (const CubePart& part : cube.parts) stored_bands += part.bands();
  const std::size_t step = std::max<std::size_t>(kArraySlabBytes / (stored_bands * row_bytes), 1);

  hal::EnviWriter writer(output, header);
  std::vector<std::byte> line_bytes(header.format.line_bytes());
  for (std::size_t done = 0; done < header.lines; done += step) {
    const std::size_t count = std::min(step, header.lines - done);
    std::vector<PartLines> slabs;
    slabs.reserve(cube.parts.size());
    for (const CubePart& part : cube.parts)
      slabs.emplace_back(part, cube.is_bottom_up ? header.lines - done - count : done, count);
    for (std::size_t line = 0; line < count; ++line) {
      for (std::size_t band = 0; band < cube.bands.size(); ++band) {
        const BandSource& source = cube.bands[band];
        slabs[source.part].copy_row(cube.is_bottom_up ? count - 1 - line : line, source.band,
                                    &line_bytes[band * row_bytes]);
      }
      writer.write(line_bytes);
    }
  }
  writer.commit();
}

bool has_doubtful_axes(const hal::CubeFile& copy) {
  const BandAxis verdict = judge_band_axis(copy);
  if (verdict != BandAxis::unclear) return verdict == BandAxis::another;
  // Read with its bands last, an array of bands x lines x samples has one of these shapes.
  const std::size_t lines = copy.header.lines;
  const std::size_t samples = copy.header.format.samples;
  const std::size_t bands = copy.header.format.bands;
  return bands > 1 && lines > 1 &&
         (2 * lines <= std::min(samples, bands) || (samples == bands && lines != samples));
}

}  // namespace

ArrayCube cube_of(const fs::path& file, std::vector<CubePart> parts) {
  ArrayCube cube{.parts = std::move(parts)};
  const CubePart& first = cube.parts.at(0);
  cube.header = {.lines = first.lines(), .format = {first.samples(), 0, first.array.type}};
  for (std::size_t index = 0; index < cube.parts.size(); ++index) {
    const CubePart& part = cube.parts[index];
    if (part.lines() != first.lines() || part.samples() != first.samples() ||
        part.array.type != first.array.type) {
      hal::refuse_file(file, hal::in_quotes(part.array.name) + " differs in size or type from " +
                                 hal::in_quotes(first.array.name) + "; name one of them");
    }
    cube.header.format.bands += part.bands();
    try {
      hal::require_within_limits(cube.header);
    } catch (const std::invalid_argument& refusal) {
      hal::refuse_file(file,
                       "as " + hal::in_quotes(part.array.name) + " is read, " + refusal.what());
    }
    for (std::size_t band = 0; band < part.bands(); ++band) cube.bands.push_back({index, band});
  }
  return cube;
}

void write_cube(const ArrayCube& cube, const fs::path& file, const fs::path& output) {
  require_room_for(cube.header, file, output);
  copy_lines(cube, output);
  const CubePart& part = cube.parts.front();
  if (part.axes.is_assumed && has_doubtful_axes(hal::inspect_cube(output)))
    std::cout << hal::printable(axes_warning(cube.header, file, part.array.name)) << '\n';
}

}  // namespace swathe::ground
