#include "firmware/wire/cube_codec.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <stdexcept>

#include <zstd.h>

#include "firmware/wire/band_predictor.hpp"
#include "firmware/wire/quantiser.hpp"
#include "firmware/wire/wire.pb.h"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using hal::SampleType;
using kernels::Matrix;
using kernels::require;

static_assert(std::endian::native == std::endian::little, "exact values are sent as they lie");

constexpr std::size_t kPredictorNumbers = 4;
constexpr double kLargestError = 1e300;
/// In the order of CodedCube.type.
constexpr std::array kTypes{SampleType::uint8,  SampleType::int16,   SampleType::uint16,
                            SampleType::int32,  SampleType::uint32,  SampleType::int64,
                            SampleType::uint64, SampleType::float32, SampleType::float64};

/// Calls `call` with a value of the type.
template <class Call>
void with_type(SampleType type, const Call& call) {
  std::size_t index = 0;
  const auto among = [&](auto... values) {
    ((kTypes[index++] == type ? call(values) : void()), ...);
  };
  among(std::uint8_t{}, std::int16_t{}, std::uint16_t{}, std::int32_t{}, std::uint32_t{},
        std::int64_t{}, std::uint64_t{}, float{}, double{});
}

/// Calls `visit(level_index, value_index)` for each value, band after band.
template <class Visit>
void visit_by_band(const hal::LineFormat& format, std::size_t lines, const Visit& visit) {
  const bool band_rows = format.orientation == hal::Orientation::band_rows;
  const std::size_t band_step = band_rows ? format.samples : 1;
  const std::size_t sample_step = band_rows ? 1 : format.bands;
  std::size_t level = 0;
  for (std::size_t band = 0; band < format.bands; ++band) {
    for (std::size_t line = 0; line < lines; ++line) {
      for (std::size_t sample = 0; sample < format.samples; ++sample)
        visit(level++, line * format.values() + band * band_step + sample * sample_step);
    }
  }
}

/// Values that are sent as they are: a mark for every value, or none, and then their bytes.
struct ExactValues {
  std::string marks;
  std::string bytes;
};

template <class T>
ExactValues quantise(const hal::LineFormat& format, std::span<const std::byte> bytes,
                     const CubeCoding& coding, Levels levels) {
  const Quantiser<T> quantiser(coding.max_error);
  const auto is_no_data = [&](T value) {
    return coding.no_data && (static_cast<double>(value) == *coding.no_data ||
                              (std::is_same_v<T, float> &&
                               static_cast<float>(value) == static_cast<float>(*coding.no_data)));
  };
  ExactValues exact;
  visit_by_band(format, levels.cols / format.samples, [&](std::size_t at, std::size_t index) {
    T value;
    std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
    levels.data[at] = quantiser.level(value);
    if (coding.max_error == 0) return;
    if (quantiser.keeps_bound(value) && !is_no_data(value) &&
        !is_no_data(quantiser.value(levels.data[at])))
      return;
    exact.marks.resize(levels.size());
    exact.marks[at] = 1;
    exact.bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  });
  return exact;
}

template <class T>
void restore(Levels levels, double max_error, std::string_view marks, std::string_view exact,
             DecodedCube& cube) {
  const Quantiser<T> quantiser(max_error);
  visit_by_band(cube.format, cube.lines, [&](std::size_t at, std::size_t index) {
    T value = quantiser.value(levels.data[at]);
    if (!marks.empty() && marks[at] != 0) {
      require(exact.size() >= sizeof value, "the coded cube lacks some of its exact values");
      exact.copy(reinterpret_cast<char*>(&value), sizeof value);
      exact.remove_prefix(sizeof value);
    }
    std::memcpy(&cube.bytes[index * sizeof value], &value, sizeof value);
  });
}

/// Replaces each level by its zigzagged residual, and gives the bytes that the largest needs.
std::size_t subtract_predictions(Levels levels, wire::CodedCube& proto) {
  std::vector<BandPredictor> predictors(levels.rows);
  std::uint64_t all_bits = 1;
  for (std::size_t band = levels.rows; band-- > 0;) {
    predictors[band] = BandPredictor::fit(levels, band);
    for (std::size_t pixel = 0; pixel < levels.cols; ++pixel) {
      const std::uint64_t residual =
          levels(band, pixel) - predictors[band].predict(levels, band, pixel);
      all_bits |= levels(band, pixel) = residual << 1U ^ (0 - (residual >> 63U));
    }
  }
  for (const BandPredictor& predictor : predictors) {
    proto.mutable_predictors()->Add(predictor.weights.begin(), predictor.weights.end());
    proto.add_predictors(predictor.offset);
  }
  return kernels::divide_up(std::bit_width(all_bits), 8);
}

void add_predictions(const wire::CodedCube& proto, Levels levels) {
  for (std::size_t band = 0; band < levels.rows; ++band) {
    const std::int64_t* numbers = proto.predictors().data() + kPredictorNumbers * band;
    const BandPredictor predictor{{numbers[0], numbers[1], numbers[2]}, numbers[3]};
    for (std::size_t pixel = 0; pixel < levels.cols; ++pixel) {
      const std::uint64_t zigzag = levels(band, pixel);
      levels(band, pixel) =
          (zigzag >> 1U ^ (0 - (zigzag & 1U))) + predictor.predict(levels, band, pixel);
    }
  }
}

/// Bands differ in noise, so a block ends, and zstd makes new tables, after every few.
std::string compress(std::string_view bytes, std::size_t band_bytes) {
  constexpr std::size_t kLeastBlockBytes = 4096;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  // Residuals are noise, in which short matches are chance and cost more than they save.
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_minMatch, 7);
  const std::size_t block_bytes = kernels::round_up(kLeastBlockBytes, band_bytes);
  std::string packed(
      kernels::divide_up(bytes.size(), block_bytes) * ZSTD_compressBound(block_bytes), '\0');
  ZSTD_outBuffer out{packed.data(), packed.size(), 0};
  while (!bytes.empty()) {
    const std::string_view block = bytes.substr(0, block_bytes);
    ZSTD_inBuffer in{block.data(), block.size(), 0};
    bytes.remove_prefix(in.size);
    if (ZSTD_compressStream2(context.get(), &out, &in, bytes.empty() ? ZSTD_e_end : ZSTD_e_flush) !=
        0)
      throw std::runtime_error("zstd could not compress a cube");
  }
  packed.resize(out.pos);
  return packed;
}

DecodedCube checked_shape(const wire::CodedCube& proto) {
  require(proto.type() < kTypes.size() && proto.planes() >= 1 && proto.planes() <= 8 &&
              proto.max_error() >= 0 && proto.max_error() <= kLargestError,
          "the coded cube has an unknown type or coding");
  const std::uint64_t pixels = std::uint64_t{proto.lines()} * proto.samples();
  require(pixels > 0 && proto.bands() > 0 && pixels <= kMostCodedValues / proto.bands(),
          "a coded cube has from 1 to ", kMostCodedValues, " values");
  require(static_cast<std::size_t>(proto.predictors_size()) == kPredictorNumbers * proto.bands() &&
              proto.exact_values() <= pixels * proto.bands(),
          "the coded cube does not match its size");
  return {{proto.samples(), proto.bands(), kTypes[proto.type()],
           proto.pixel_rows() ? hal::Orientation::pixel_rows : hal::Orientation::band_rows},
          proto.lines()};
}

}  // namespace

std::string encode_cube(const hal::LineFormat& format, std::span<const std::byte> bytes,
                        const CubeCoding& coding) {
  require(!is_packed(format.type) && !bytes.empty() && format.values() > 0 &&
              bytes.size() % format.line_bytes() == 0,
          "only whole lines of unpacked values can be coded");
  require(coding.max_error >= 0 && coding.max_error <= kLargestError,
          "the maximum error must be a number from 0 to 1e300");
  const std::size_t lines = bytes.size() / format.line_bytes();
  require(lines * format.values() <= kMostCodedValues, "a cube of ", lines * format.values(),
          " values cannot be coded at once; the limit is ", kMostCodedValues);
  Matrix<std::uint64_t> levels(format.bands, lines * format.samples);
  ExactValues exact;
  with_type(format.type,
            [&]<class T>(T) { exact = quantise<T>(format, bytes, coding, levels.view()); });

  wire::CodedCube proto;
  proto.set_lines(lines);
  proto.set_samples(format.samples);
  proto.set_bands(format.bands);
  proto.set_type(std::ranges::find(kTypes, format.type) - kTypes.begin());
  proto.set_pixel_rows(format.orientation == hal::Orientation::pixel_rows);
  proto.set_max_error(coding.max_error);
  proto.set_planes(subtract_predictions(levels.view(), proto));
  proto.set_exact_values(exact.bytes.size() / sample_bytes(format.type));
  std::string stream;
  stream.reserve(proto.planes() * levels.flat().size() + exact.marks.size() + exact.bytes.size());
  for (unsigned plane = 0; plane < proto.planes(); ++plane) {
    for (const std::uint64_t residual : levels.flat())
      stream += static_cast<char>(residual >> 8 * plane);
  }
  levels = {};
  proto.set_zstd(compress(stream.append(exact.marks).append(exact.bytes), lines * format.samples));
  return proto.SerializeAsString();
}

DecodedCube decode_cube(std::string_view coded) {
  wire::CodedCube proto;
  require(proto.ParseFromArray(coded.data(), static_cast<int>(coded.size())),
          "the coded cube is malformed");
  DecodedCube cube = checked_shape(proto);
  const std::size_t values = cube.lines * cube.format.values();
  const std::size_t marks = proto.exact_values() > 0 ? values : 0;
  std::string stream(
      proto.planes() * values + marks + proto.exact_values() * sample_bytes(cube.format.type),
      '\0');
  require(ZSTD_decompress(stream.data(), stream.size(), proto.zstd().data(), proto.zstd().size()) ==
              stream.size(),
          "the coded cube's values are damaged");

  Matrix<std::uint64_t> levels(cube.format.bands, cube.lines * cube.format.samples);
  std::string_view rest = stream;
  for (unsigned plane = 0; plane < proto.planes(); ++plane, rest.remove_prefix(values)) {
    for (std::size_t at = 0; at < values; ++at)
      levels.flat()[at] |= std::uint64_t{static_cast<std::uint8_t>(rest[at])} << 8 * plane;
  }
  add_predictions(proto, levels.view());
  cube.bytes.resize(cube.lines * cube.format.line_bytes());
  with_type(cube.format.type, [&]<class T>(T) {
    restore<T>(levels.view(), proto.max_error(), rest.substr(0, marks), rest.substr(marks), cube);
  });
  return cube;
}

std::size_t encode_cube_bytes(std::size_t values) {
  constexpr std::size_t kZstdBytes = std::size_t{2} << 20U;
  // The levels, and the planes and exact values of noise in a 32-bit type.
  return 24 * values + kZstdBytes;
}

std::string encode_spectra(kernels::MatrixView<const float> spectra) {
  constexpr double kShare = 1.0 / 16384;
  float largest = 0;
  for (const float value : spectra.flat()) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return encode_cube({1, spectra.cols, SampleType::float32, hal::Orientation::pixel_rows},
                     std::as_bytes(spectra.flat()), {kShare * largest});
}

Matrix<float> decode_spectra(std::string_view coded) {
  const DecodedCube cube = decode_cube(coded);
  require(cube.format.type == SampleType::float32 && cube.format.samples == 1,
          "coded spectra must be one sample wide, and of 32-bit floats");
  Matrix<float> spectra(cube.lines, cube.format.bands);
  std::memcpy(spectra.flat().data(), cube.bytes.data(), cube.bytes.size());
  return spectra;
}

}  // namespace swathe::firmware
