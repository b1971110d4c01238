#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/compress/header.hpp"
#include "kernels/compress/lanes.hpp"

// The standard's predictor. Every value here has had Header::middle subtracted, so signed and
// unsigned streams are alike.
namespace swathe::kernels::ccsds123 {

/// North, west and north-west. Their weights come before those of the earlier bands.
inline constexpr int kDirections = 3;
/// Streams with up to this many prediction bands take shorter loops.
inline constexpr int kUsualPredictionBands = 3;

/// A sample's place among its neighbours. Each pixel's bands lie together and are preceded by a
/// zero, and there is a line above even the first.
struct Site {
  std::int32_t* value;
  std::int32_t pixel_step;
  std::int32_t line_step;
  std::uint32_t line;
  std::uint32_t sample;

  SWATHE_HOST_DEVICE bool is_first() const { return line == 0 && sample == 0; }
  /// The standard's t.
  SWATHE_HOST_DEVICE std::uint32_t time(const Header& header) const {
    return line * static_cast<std::uint32_t>(header.samples) + sample;
  }
};

/// Four times a guess from the band's own neighbours. A band's first sample has none, and gets four
/// times its prediction.
template <class Lanes>
SWATHE_HOST_DEVICE typename Lanes::Int local_sum(const Header& header, const Site& site) {
  using Int = typename Lanes::Int;
  if (site.is_first()) return header.prediction_bands > 0 ? 4 * Lanes::load(site.value - 1) : Int{};
  const bool is_narrow =
      header.local_sum == LocalSum::narrow_neighbor || header.local_sum == LocalSum::narrow_column;
  const std::int32_t* west = site.value - site.pixel_step;
  if (site.line == 0) return 4 * Lanes::load(is_narrow ? west - 1 : west);

  const std::int32_t* north = site.value - site.line_step;
  if (header.local_sum >= LocalSum::wide_column) return 4 * Lanes::load(north);
  const std::int32_t* north_east = north + site.pixel_step;
  if (site.sample == 0) return 2 * (Lanes::load(north) + Lanes::load(north_east));
  const std::int32_t* north_west = north - site.pixel_step;
  if (site.sample + 1 == header.samples) north_east = is_narrow ? north_west : north;
  return Lanes::load(is_narrow ? north : west) + Lanes::load(north_west) + Lanes::load(north) +
         Lanes::load(north_east);
}

/// What a sample is predicted from. A difference that the stream does not use is 0, which also
/// leaves its weight unchanged.
template <class Lanes, int kBands>
struct Context {
  static constexpr int kWeights = kDirections + kBands;

  typename Lanes::Int sum;
  typename Lanes::Int differences[kWeights];
};

/// `central` points at this sample's central difference, just after those of the `bands` before it.
template <class Lanes, int kBands>
SWATHE_HOST_DEVICE Context<Lanes, kBands> gather(const Header& header, const Site& site,
                                                 typename Lanes::Int sum, const auto* central,
                                                 int bands) {
  // Masks, not branches, so that a GPU has all the loads on their way together.
  const int uses_directions = header.is_reduced || site.line == 0 ? 0 : -1;
  const int uses_bands = site.is_first() ? 0 : -1;
  const std::int32_t* north = site.value - site.line_step;
  const std::int32_t* neighbors[kDirections] = {
      north, site.sample == 0 ? north : site.value - site.pixel_step,
      site.sample == 0 ? north : north - site.pixel_step};
  Context<Lanes, kBands> context{sum, {}};
  for (int i = 0; i < kDirections; ++i)
    context.differences[i] = (4 * Lanes::load(neighbors[i]) - sum) & uses_directions;
  for (int i = 0; i < kBands; ++i) {
    if (i < bands) context.differences[kDirections + i] = Lanes::load(central - 1 - i) & uses_bands;
  }
  return context;
}

/// One value of the lanes' width.
template <class Lanes>
using Scalar = std::conditional_t<std::is_same_v<Lanes, WideLane>, std::int64_t, std::int32_t>;

/// Samples run from minus this up to one less than this.
template <class Lanes>
SWATHE_HOST_DEVICE Scalar<Lanes> half_range(const Header& header) {
  return Scalar<Lanes>{1} << (header.bits - 1);
}

/// The high-resolution prediction, which has `weight_bits` + 2 bits after the point.
template <class Lanes, int kBands>
SWATHE_HOST_DEVICE typename Lanes::Int predict(const Header& header,
                                               const Context<Lanes, kBands>& context,
                                               const auto* weights) {
  using Int = typename Lanes::Int;
  using Unsigned = typename Lanes::Unsigned;
  Unsigned total = Unsigned(context.sum) << header.weight_bits;
  for (int i = 0; i < context.kWeights; ++i)
    total += Unsigned(weights[i]) * Unsigned(context.differences[i]);
  // Lanes of 32 bits are used only where the register has 32, so they wrap by themselves.
  const int spare_bits = std::is_same_v<Lanes, WideLane> ? 64 - header.register_bits : 0;
  const Int wrapped = Int(total << spare_bits) >> spare_bits;
  const int fraction_bits = header.weight_bits + 2;
  const Scalar<Lanes> half = half_range<Lanes>(header);
  // The upper bound comes before the rounding, which could otherwise overflow.
  const Int rounded =
      lesser<Int>(wrapped, Int{} + ((half - 1) << fraction_bits)) + (1 << (fraction_bits - 1));
  return greater<Int>(rounded, Int{} + (-half << fraction_bits));
}

/// The standard's rho: the weights move by a difference over 2^(rho + 1).
SWATHE_HOST_DEVICE inline int rate_exponent(const Header& header, std::uint32_t time) {
  const auto samples = static_cast<std::uint32_t>(header.samples);
  const std::uint32_t steps = time < samples ? 0 : (time - samples) >> header.rate_interval_log2;
  return lesser(header.first_rate_exponent + static_cast<int>(steps), header.last_rate_exponent) +
         header.bits - header.weight_bits;
}

/// Moves the weights towards `value`. `doubled` was its prediction, with one bit after the point.
template <class Lanes, int kBands, class Weight>
SWATHE_HOST_DEVICE void learn(const Header& header, const Context<Lanes, kBands>& context,
                              typename Lanes::Int value, typename Lanes::Int doubled, int exponent,
                              Weight* weights) {
  using Int = typename Lanes::Int;
  const int right = exponent > 0 ? exponent : 0;
  const Int step = Int{} + (1 << (right - exponent));
  const Int gain = 2 * value >= doubled ? step : -step;
  const Scalar<Lanes> rounding = Scalar<Lanes>{1} << right;
  const int bound = 1 << (header.weight_bits + 2);
  for (int i = 0; i < context.kWeights; ++i) {
    const Int change = (gain * context.differences[i] + rounding) >> (right + 1);
    weights[i] = static_cast<Weight>(clip<Int>(weights[i] + change, -bound, bound - 1));
  }
}

/// Maps a signed quantiser index to the unsigned number that is coded. `room` is how far the index
/// can go in both directions.
template <class Int>
SWATHE_HOST_DEVICE Int fold(Int index, Int room, Int doubled) {
  const Int size = index < 0 ? -index : index;
  const Int turned = (doubled & 1) != 0 ? -index : index;
  return size > room ? size + room : (turned < 0 ? 2 * size - 1 : 2 * size);
}

/// One sample of any stream, between its prediction and its value. It needs the earlier bands of
/// its pixel to be complete, as the near-lossless encoder and the decoder both do.
template <int kBands>
class Prediction {
 public:
  using Int = std::int64_t;

  SWATHE_HOST_DEVICE Prediction(const Header& header, const Site& site, int band, Int* central,
                                std::int32_t* weights)
      : header_(header),
        site_(site),
        central_(central),
        weights_(weights),
        context_(gather<WideLane, kBands>(header, site, local_sum<WideLane>(header, site), central,
                                          lesser(band, header.prediction_bands))),
        precise_(predict(header, context_, weights)),
        doubled_(precise_ >> (header.weight_bits + 1) & (site.is_first() ? ~1 : ~0)),
        limit_(error_limit()),
        room_(bins(lesser(below(), above()))) {}

  /// The quantiser's index for a value.
  SWATHE_HOST_DEVICE Int quantize(Int value) const {
    const Int error = value - predicted();
    const Int size = bins(error < 0 ? -error : error);
    return error < 0 ? -size : size;
  }

  SWATHE_HOST_DEVICE Int number_of(Int index) const { return fold(index, room_, doubled_); }

  /// Whether a value of the samples' range can have this number.
  SWATHE_HOST_DEVICE bool allows(Int number) const {
    return number <= 2 * room_ || number <= room_ + bins(greater(below(), above()));
  }

  SWATHE_HOST_DEVICE Int index_of(Int number) const {
    if (number > 2 * room_) return below() < above() ? number - room_ : room_ - number;
    const Int is_negative = (number ^ doubled_) & 1;
    return ((number + 1) >> 1) * (1 - 2 * is_negative);
  }

  /// Stores what later samples are predicted from, and gives the decoded value.
  SWATHE_HOST_DEVICE Int complete(Int index) const {
    const Int value = clip(predicted() + index * (2 * limit_ + 1), -half(), half() - 1);
    const Int stored = representative(value, index);
    *site_.value = static_cast<std::int32_t>(stored);
    *central_ = 4 * stored - context_.sum;
    learn(header_, context_, value, doubled_, rate_exponent(header_, site_.time(header_)),
          weights_);
    return value;
  }

 private:
  SWATHE_HOST_DEVICE Int half() const { return half_range<WideLane>(header_); }
  SWATHE_HOST_DEVICE Int predicted() const { return doubled_ >> 1; }
  SWATHE_HOST_DEVICE Int below() const { return half() + predicted(); }
  SWATHE_HOST_DEVICE Int above() const { return half() - 1 - predicted(); }
  SWATHE_HOST_DEVICE Int bins(Int distance) const {
    return limit_ == 0 ? distance : (distance + limit_) / (2 * limit_ + 1);
  }

  SWATHE_HOST_DEVICE Int error_limit() const {
    if (site_.is_first()) return 0;
    if (header_.relative.bits == 0) return header_.absolute.value;
    const Int level = predicted() + header_.middle();
    const Int relative = header_.relative.value * (level < 0 ? -level : level) >> header_.bits;
    return header_.absolute.bits == 0 ? relative : lesser<Int>(relative, header_.absolute.value);
  }

  SWATHE_HOST_DEVICE Int representative(Int value, Int index) const {
    const int resolution = header_.representative_bits;
    if (resolution == 0 || site_.is_first()) return value;
    const int point = header_.weight_bits;
    const Int sign = Int{index > 0} - Int{index < 0};
    const Int moved = (value << point) - (sign * limit_ * header_.offset << (point - resolution));
    const Int blend = 4 * ((Int{1} << resolution) - header_.damping) * moved +
                      header_.damping * (precise_ - (Int{2} << point));
    return ((blend >> (point + resolution + 1)) + 1) >> 1;
  }

  const Header& header_;
  Site site_;
  Int* central_;
  std::int32_t* weights_;
  Context<WideLane, kBands> context_;
  Int precise_;
  Int doubled_;
  Int limit_;
  Int room_;
};

/// A band's weights.
struct Weights {
  std::int32_t values[kDirections + kMostPredictionBands] = {};

  explicit Weights(const Header& header) {
    std::int32_t weight = 7 << (header.weight_bits - 3);
    for (int i = 0; i < header.prediction_bands; ++i, weight /= 8) values[kDirections + i] = weight;
  }
};

/// Calls `call` with the least constant that serves as the stream's `kBands`.
template <class Call>
void with_prediction_bands(const Header& header, const Call& call) {
  if (header.prediction_bands <= kUsualPredictionBands) {
    call(std::integral_constant<int, kUsualPredictionBands>{});
  } else {
    call(std::integral_constant<int, kMostPredictionBands>{});
  }
}

}  // namespace swathe::kernels::ccsds123
