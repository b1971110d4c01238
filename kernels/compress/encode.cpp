#include "kernels/compress/encode.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/compress/encode_backends.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels::ccsds123 {
namespace {

static_assert(std::endian::native == std::endian::little);

std::size_t line_bytes(const Header& header, const Layout& layout) {
  return header.samples * header.bands * layout.value_bytes;
}

const Header& checked(const Header& header, const Layout& layout) {
  check(header, layout);
  require(!header.is_band_sequential() || header.lines * header.samples < std::size_t{1} << 31U,
          "a band-sequential stream is written only for fewer than 2^31 pixels");
  return header;
}

void check_values(const Header& header, const Layout& layout, std::span<const std::byte> lines,
                  std::size_t first_line) {
  const int stored_bits = static_cast<int>(8 * layout.value_bytes);
  if (header.bits == stored_bits) return;
  const std::int64_t sign = header.is_signed ? std::int64_t{1} << (stored_bits - 1) : 0;
  const std::int64_t least = header.middle() - half_range<WideLane>(header);
  const std::int64_t most = header.middle() + half_range<WideLane>(header) - 1;
  for (std::size_t at = 0; at < lines.size(); at += layout.value_bytes) {
    std::int64_t stored = 0;
    for (std::size_t byte = 0; byte < layout.value_bytes; ++byte)
      stored |= std::to_integer<std::int64_t>(lines[at + byte]) << 8 * byte;
    const std::int64_t value = (stored ^ sign) - sign;
    if (value >= least && value <= most) continue;
    throw std::invalid_argument(join_text("line ", first_line + at / line_bytes(header, layout),
                                          " has the value ", value, ", but ", header.bits,
                                          " bits hold ", least, " to ", most));
  }
}

}  // namespace

bool codes_in_lanes(const Header& header) {
  return header.is_lossless() && header.damping == 0 && header.register_bits == 32 &&
         header.prediction_bands == kUsualPredictionBands && header.bits <= 16 &&
         header.bits + header.counter_bits <= kMantissaBits;
}

std::size_t Encoder::step_lines(const Executor& exec, const Header& header) {
  constexpr std::size_t kValuesForEachThread = std::size_t{1} << 18U;
  constexpr std::size_t kMostValues = std::size_t{1} << 22U;
  if (header.is_band_sequential()) return header.lines;
  const std::size_t values =
      exec.on_gpu() ? kMostValues : std::min(kMostValues, exec.threads() * kValuesForEachThread);
  return std::clamp<std::size_t>(values / (header.samples * row_length(header)), 1, header.lines);
}

std::size_t Encoder::scratch_bytes(const Executor& exec, const Header& header) {
  const std::size_t lines = step_lines(exec, header);
  return codes_in_lanes(header) ? workspace_bytes<Workspace<std::int32_t>>(header, lines)
                                : workspace_bytes<Workspace<std::int64_t>>(header, lines);
}

std::size_t Encoder::memory_bytes(const Executor& exec, const Header& header,
                                  const Layout& layout) {
  return workspace_bytes<Memory>(exec, header, layout) + scratch_bytes(exec, header);
}

Encoder::Memory::Memory(BumpAllocator& allocator, const Executor& exec, const Header& header,
                        const Layout& layout) {
  const std::size_t lines = step_lines(exec, header);
  const std::size_t most_bits =
      lines * header.samples * header.bands * (header.unary_limit + header.bits);
  bands = allocator.take<BandState>(row_length(header));
  values = allocator.take<std::int32_t>((lines + 1) * header.samples, row_length(header));
  input = allocator.take<std::byte>(exec.on_gpu() ? lines * line_bytes(header, layout) : 0);
  words = allocator.take<std::uint32_t>(most_bits / 32 + 2);
}

Encoder::Encoder(Executor& exec, const Header& header, const Layout& layout)
    : exec_(exec),
      header_(checked(header, layout)),
      layout_(layout),
      block_(exec.allocate<std::byte>(workspace_bytes<Memory>(exec, header, layout))),
      allocator_(block_.data()),
      memory_(allocator_, exec, header, layout) {
  const std::vector bands(memory_.bands.rows,
                          BandState{Weights(header), first_accumulator(header)});
  exec.copy(std::span(bands), memory_.bands.data);
  exec.zero(memory_.values.slice(0, header.samples).flat());
  exec.wait();
}

void Encoder::add(std::span<const std::byte> lines, std::string& stream) {
  const std::size_t each_bytes = line_bytes(header_, layout_);
  const std::size_t count = lines.size() / each_bytes;
  require(lines.size() % each_bytes == 0 && count >= 1 && count <= header_.lines - lines_done_,
          "the encoder takes whole lines, and no more than its header has");
  require(!header_.is_band_sequential() || count == header_.lines,
          "a band-sequential stream needs all its lines at once");
  check_values(header_, layout_, lines, lines_done_);
  if (lines_done_ == 0) {
    const std::string header = format_header(header_);
    stream += header;
    stream_bits_ = 8 * header.size();
  }
  const std::size_t step_bytes = step_lines(exec_, header_) * each_bytes;
  for (std::size_t at = 0; at < lines.size(); at += step_bytes) {
    const auto step = lines.subspan(at, std::min(step_bytes, lines.size() - at));
    if (codes_in_lanes(header_)) {
      code_step<std::int32_t>(step, stream);
    } else {
      code_step<std::int64_t>(step, stream);
    }
  }
  if (lines_done_ < header_.lines) return;
  if (stream_bits_ % 8 != 0) stream += last_byte_;
  const std::size_t bytes = divide_up(stream_bits_, 8);
  stream.append(round_up(bytes, header_.word_bytes) - bytes, '\0');
}

template <class Word>
void Encoder::code_step(std::span<const std::byte> lines, std::string& stream) {
  const std::size_t count = lines.size() / line_bytes(header_, layout_);
  const Borrowed<Workspace<Word>> work(exec_.scratch(), header_, count);
  if (exec_.on_gpu()) exec_.copy(lines, memory_.input.data);
  exec_.zero(work->centrals.slice(0, 1).flat());

  const Step<Word> step{header_,
                        layout_,
                        exec_.on_gpu() ? memory_.input.data : lines.data(),
                        static_cast<std::uint32_t>(lines_done_),
                        static_cast<std::uint32_t>(count),
                        memory_.values,
                        *work,
                        memory_.bands.data};
  const Packing<Word> packing{Runs(header_, count), work->codewords, work->starts.data,
                              memory_.words.data};
  const std::uint32_t first_bit = stream_bits_ % 8;
  dispatch(exec_, [&](auto on) {
    make_codewords(on, exec_, step);
    pack(on, exec_, packing, first_bit);
  });
  exec_.copy(memory_.values.slice(step.pixels(), header_.samples).flat(), memory_.values.data);
  std::uint64_t end_bit = 0;
  exec_.copy(work->starts.flat().last(1), &end_bit);
  exec_.wait();

  // The byte that holds `end_bit` is not yet complete, and is kept for the next step.
  const auto bytes = std::as_bytes(memory_.words.flat()).first(end_bit / 8 + 1);
  const std::size_t before = stream.size();
  stream.resize(before + bytes.size());
  exec_.copy(bytes, reinterpret_cast<std::byte*>(&stream[before]));
  exec_.wait();
  stream[before] = static_cast<char>(stream[before] | last_byte_);
  last_byte_ = stream.back();
  stream.pop_back();
  stream_bits_ += end_bit - first_bit;
  lines_done_ += count;
}

std::string encode(Executor& exec, const Header& header, const Layout& layout,
                   std::span<const std::byte> lines) {
  Encoder encoder(exec, header, layout);
  require(lines.size() == header.lines * line_bytes(header, layout),
          "the encoder needs as many lines as its header has");
  std::string stream;
  encoder.add(lines, stream);
  return stream;
}

}  // namespace swathe::kernels::ccsds123
