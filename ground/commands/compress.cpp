#include <algorithm>

#include "firmware/wire/ccsds123_codec.hpp"
#include "ground/cli/blaming.hpp"
#include "ground/cli/compute.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/files.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/formats/ccsds_sidecar.hpp"
#include "hal/formats/cube_reader.hpp"
#include "hal/formats/samples.hpp"
#include "hal/text/text.hpp"
#include "kernels/compress/encode.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace ccsds123 = kernels::ccsds123;
using kernels::Backend;
using kernels::require;

class CompressCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("CUBE", input_, "A cube of integers, in any format that Swathe reads").required();
    options
        .path("-o,--output", output_,
              "The stream to write. Wavelengths and other fields go beside it, in OUTPUT.meta")
        .required();
    options.count("--max-error", max_error_, 0, 65535,
                  "In the stored values' units; 0 is lossless");
    options.path("--like", like_, "Take the standard's parameters from this stream's header");
    options.choice<Backend>(
        "--backend", backend_,
        {{"auto", Backend::automatic}, {"cpu", Backend::cpu}, {"cuda", Backend::cuda}},
        "Where to compute");
    options.count("--threads", threads_, 0, 1024, "CPU threads; 0: one for each core");
    options.crop(crop_);
    options.json(json_);
  }

  void run() override {
    require(like_.empty() || max_error_ == 0,
            "--like sets the error limits; leave out --max-error");
    Files files;
    hal::CubeReader reader(files.input_cube(input_), crop_);
    const hal::CubeHeader& cube = reader.header();
    const std::optional<ccsds123::Header> model = read_like(files);
    const ccsds123::Header header = blaming(input_, [&] { return header_for(cube, model); });
    hal::OutputFile stream(files.output(output_));
    hal::OutputFile sidecar(files.output(ccsds_sidecar_path(output_)));
    if (!reader.file().track_path.empty())
      warn("the lines' times and poses stay in " + reader.file().track_path.string());

    // Where bands wait for each other, a GPU has too little to do at once.
    if (backend_ == Backend::automatic && !codes_in_lanes(header)) backend_ = Backend::cpu;
    kernels::Executor exec(for_console({.backend = backend_, .threads = threads_}));
    const StreamChecksum checksum = write_stream(exec, reader, header, stream);
    sidecar.write(format_ccsds_sidecar(cube, checksum));
    stream.sync();
    sidecar.sync();
    // If only the sidecar gets its name, its checksum refuses the older stream beside it.
    sidecar.commit();
    stream.commit();

    const auto stream_bytes = static_cast<double>(checksum.bytes);
    Report()
        .add("backend", to_string(exec.backend()))
        .add("lines", cube.lines)
        .add("samples", cube.format.samples)
        .add("bands", cube.format.bands)
        .add("max_error", most_error(header))
        .add("bytes", checksum.bytes)
        .add("ratio", static_cast<double>(cube.lines * cube.format.line_bytes()) / stream_bytes)
        .add("bits_per_sample",
             8 * stream_bytes / static_cast<double>(cube.lines * cube.format.values()))
        .add("compute_seconds", stopwatch_.seconds())
        .add("output", output_)
        .add("sidecar", sidecar.path())
        .print(json_);
  }

 private:
  std::optional<ccsds123::Header> read_like(Files& files) const {
    if (like_.empty()) return {};
    files.input(like_);
    const std::string beginning = hal::InputFile(like_).beginning(ccsds123::kMostHeaderBytes);
    return blaming(like_, [&] { return ccsds123::parse_header(beginning).header; });
  }

  ccsds123::Header header_for(const hal::CubeHeader& cube,
                              const std::optional<ccsds123::Header>& model) const {
    require(cube.lines <= ccsds123::kMostExtent, "it has ", cube.lines,
            " lines, and a CCSDS 123 stream holds ", ccsds123::kMostExtent,
            "; compress it in parts, with --crop");
    ccsds123::Header header =
        firmware::ccsds123_header(cube.format, cube.lines, static_cast<double>(max_error_));
    require(std::cmp_equal(header.absolute.value, max_error_), "--max-error is ", max_error_,
            "; for ", hal::to_string(cube.format.type), " values the limit is ",
            header.absolute.value);
    if (model) header = with_parameters_of(*model, header);
    check(header, firmware::layout_of(cube.format));
    require(cube.classes.empty() || most_error(header) == 0,
            "it is a map of classes, which any error would turn into others");
    return header;
  }

  static ccsds123::Header with_parameters_of(ccsds123::Header model, const ccsds123::Header& own) {
    const bool is_bip = model.bands > 1 && model.interleave_depth == model.bands;
    model.interleave_depth = is_bip ? own.bands : std::min(model.interleave_depth, own.bands);
    model.samples = own.samples;
    model.lines = own.lines;
    model.bands = own.bands;
    model.is_signed = own.is_signed;
    return model;
  }

  StreamChecksum write_stream(kernels::Executor& exec, hal::CubeReader& reader,
                              const ccsds123::Header& header, hal::OutputFile& file) {
    const hal::LineFormat& format = reader.header().format;
    const ccsds123::Layout layout = firmware::layout_of(format);
    const std::size_t step_lines = ccsds123::Encoder::step_lines(exec, header);
    const std::size_t line_bytes = format.line_bytes();
    exec.require_memory(static_cast<double>(ccsds123::Encoder::memory_bytes(exec, header, layout) +
                                            2 * step_lines * line_bytes),
                        "CCSDS 123", "use --crop, or an order other than BSQ");
    ccsds123::Encoder encoder(exec, header, layout);
    const kernels::Buffer<std::byte> room = exec.allocate_pinned<std::byte>(step_lines, line_bytes);

    StreamChecksum checksum;
    std::string coded;
    for (std::size_t first = 0; first < header.lines; first += step_lines) {
      const auto lines = room.view().slice(0, std::min(step_lines, header.lines - first));
      for (std::size_t line = 0; line < lines.rows; ++line)
        reader.read_line(first + line, {lines.row(line), line_bytes});
      coded.clear();
      blaming(input_, [&] {
        protect_no_data(reader.header(), lines.flat(), most_error(header));
        stopwatch_.time([&] { encoder.add(lines.flat(), coded); });
      });
      file.write(coded);
      checksum.add(std::as_bytes(std::span(coded)));
      show_progress("compressing", static_cast<double>(first) / static_cast<double>(header.lines));
    }
    return checksum;
  }

  static void protect_no_data(const hal::CubeHeader& cube, std::span<const std::byte> lines,
                              int max_error) {
    if (!firmware::is_near_no_data(cube.format, lines,
                                   {static_cast<double>(max_error), cube.no_data}))
      return;
    throw std::invalid_argument(kernels::join_text(
        "it has values within ", max_error, " of its no-data value, ",
        hal::format_number(cube.no_data.value_or(0)),
        ", and CCSDS 123 would not keep them apart; compress it without loss, or --crop it to "
        "where it has data"));
  }

  std::filesystem::path input_;
  std::filesystem::path output_;
  std::filesystem::path like_;
  std::size_t max_error_ = 0;
  Backend backend_ = Backend::automatic;
  std::size_t threads_ = 0;
  std::optional<hal::Crop> crop_;
  bool json_ = false;
  Stopwatch stopwatch_;
};

}  // namespace

std::unique_ptr<Command> compress_command() {
  return std::make_unique<CompressCommand>();
}

}  // namespace swathe::ground
