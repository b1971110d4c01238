#include <vector>

#include "firmware/wire/ccsds123_codec.hpp"
#include "ground/cli/blaming.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/files.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/formats/ccsds_sidecar.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/formats/samples.hpp"
#include "hal/text/text.hpp"
#include "kernels/compress/decode.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace ccsds123 = kernels::ccsds123;

/// Marks a cube whose values are no longer exactly the camera's.
constexpr const char* kMaxErrorField = "swathe max error";

class DecompressCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("FILE", input_, "A CCSDS 123.0-B-2 stream. FILE.meta is read too, if it is there")
        .required();
    options.path("-o,--output", output_, "The ENVI header to write").required();
    options.crop(crop_);
    options.json(json_);
  }

  void run() override {
    const hal::InputFile stream(input_);
    const std::optional<hal::CubeHeader> stated = read_ccsds_sidecar(stream);
    const auto decoder = blaming(input_, [&] {
      return std::make_unique<ccsds123::Decoder>(
          ccsds123::Source{stream.size_bytes(), std::bind_front(&hal::InputFile::read, &stream)});
    });
    const hal::CubeHeader whole =
        blaming(input_, [&] { return cube_of(decoder->header(), stated); });
    const hal::Crop crop = crop_.value_or(hal::Crop{0, 0, whole.lines, whole.format.samples});
    const hal::CubeHeader cube = blaming(input_, [&] { return hal::cropped(whole, crop); });

    Files files;
    files.input(input_);
    files.input(ccsds_sidecar_path(input_));
    const std::filesystem::path output = files.output_envi(output_);
    hal::EnviWriter writer(output, cube);
    std::vector<std::byte> bytes(whole.format.line_bytes());
    // Lines after the crop are decoded too, since damage may show only at the end.
    for (std::size_t line = 0; line < whole.lines; ++line) {
      blaming(input_, [&] { decoder->read_line(firmware::layout_of(whole.format), bytes); });
      if (line >= crop.line && line - crop.line < crop.lines)
        write_part(writer, whole.format, bytes, crop);
      show_progress("decompressing", static_cast<double>(line) / static_cast<double>(whole.lines));
    }
    writer.commit();
    if (!stated) {
      warn("without " + ccsds_sidecar_path(input_).string() +
           " the cube has no wavelengths or place, and no checksum was checked");
    }
    Report()
        .add("lines", cube.lines)
        .add("samples", cube.format.samples)
        .add("bands", cube.format.bands)
        .add("type", hal::to_string(cube.format.type))
        .add("max_error", most_error(decoder->header()))
        .add("checksum_checked", stated.has_value())
        .add("output", output)
        .print(json_);
  }

 private:
  static void write_part(hal::EnviWriter& writer, const hal::LineFormat& format,
                         std::span<const std::byte> line, const hal::Crop& crop) {
    const std::size_t rows = format.orientation == hal::Orientation::band_rows ? format.bands : 1;
    const std::size_t step = line.size() / rows / format.samples;
    for (std::size_t row = 0; row < rows; ++row)
      writer.write(line.subspan((row * format.samples + crop.sample) * step, crop.samples * step));
  }

  static hal::CubeHeader cube_of(const ccsds123::Header& header,
                                 const std::optional<hal::CubeHeader>& stated) {
    hal::CubeHeader cube =
        stated.value_or(hal::CubeHeader{header.lines, firmware::format_of(header)});
    hal::require_within_limits(cube);
    const ccsds123::Header implied = firmware::ccsds123_header(cube.format, cube.lines);
    kernels::require(implied.lines == header.lines && implied.samples == header.samples &&
                         implied.bands == header.bands && implied.is_signed == header.is_signed,
                     "its .meta file gives another shape or type than it has");
    if (most_error(header) > 0) {
      // A cube that was coded with loss before has both errors.
      std::string& field = cube.other_fields[kMaxErrorField];
      field = std::to_string(hal::parse_count(field).value_or(0) + most_error(header));
    }
    return cube;
  }

  std::filesystem::path input_;
  std::filesystem::path output_;
  std::optional<hal::Crop> crop_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> decompress_command() {
  return std::make_unique<DecompressCommand>();
}

}  // namespace swathe::ground
