#include "tests/kernels/compress/naive_ccsds123.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace swathe::kernels::ccsds123 {
namespace {

using Int = std::int64_t;

Int power(Int exponent) {
  return Int{1} << exponent;
}

Int floor_divide(Int value, Int divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

std::string binary(Int value, Int width) {
  std::string digits;
  while (width-- > 0) digits += (value >> width & 1) != 0 ? '1' : '0';
  return digits;
}

class NaivePredictor {
 public:
  NaivePredictor(const Header& header, const std::vector<Int>& values)
      : decoded(values.size()),
        numbers(values.size()),
        h_(header),
        width_(static_cast<Int>(header.samples)),
        pixels_(static_cast<Int>(header.lines) * width_),
        least_(header.is_signed ? -power(header.bits - 1) : 0),
        most_(least_ + power(header.bits) - 1),
        mid_(least_ + power(header.bits - 1)),
        values_(values),
        representatives_(values.size()) {
    for (Int z = 0; std::cmp_less(z, header.bands); ++z) {
      weights_.assign(header.is_reduced ? 0 : 3, 0);
      for (Int i = 0; i < std::min<Int>(z, header.prediction_bands); ++i)
        weights_.push_back(i == 0 ? 7 * power(header.weight_bits) / 8 : weights_.back() / 8);
      for (Int t = 0; t < pixels_; ++t) code(z, t);
    }
  }

  std::vector<Int> decoded;
  std::vector<Int> numbers;

 private:
  Int r(Int z, Int y, Int x) const { return representatives_.at(z * pixels_ + y * width_ + x); }

  Int sigma(Int z, Int y, Int x) const {
    using enum LocalSum;
    const bool narrow = h_.local_sum == narrow_neighbor || h_.local_sum == narrow_column;
    if (y == 0) return 4 * (!narrow ? r(z, 0, x - 1) : z > 0 ? r(z - 1, 0, x - 1) : mid_);
    const Int north = r(z, y - 1, x);
    if (h_.local_sum == wide_column || h_.local_sum == narrow_column) return 4 * north;
    if (x == 0) return 2 * (north + r(z, y - 1, 1));
    const Int west = r(z, y, x - 1);
    const Int north_west = r(z, y - 1, x - 1);
    if (x == width_ - 1) return narrow ? 2 * (north_west + north) : west + north_west + 2 * north;
    return north_west + north + r(z, y - 1, x + 1) + (narrow ? north : west);
  }

  std::vector<Int> differences(Int z, Int y, Int x) const {
    std::vector<Int> u(h_.is_reduced ? 0 : 3);
    if (!h_.is_reduced && y > 0) {
      u = {r(z, y - 1, x), x > 0 ? r(z, y, x - 1) : r(z, y - 1, x), r(z, y - 1, x > 0 ? x - 1 : x)};
      for (Int& each : u) each = 4 * each - sigma(z, y, x);
    }
    for (Int i = 1; i <= std::min<Int>(z, h_.prediction_bands); ++i)
      u.push_back(4 * r(z - i, y, x) - sigma(z - i, y, x));
    return u;
  }

  Int high_resolution(const std::vector<Int>& u, Int sum) const {
    const Int omega = h_.weight_bits;
    Int total = power(omega) * (sum - 4 * mid_);
    for (std::size_t i = 0; i < u.size(); ++i) total += weights_[i] * u[i];
    if (const Int bits = h_.register_bits; bits < 62)
      total -= power(bits) * floor_divide(total + power(bits - 1), power(bits));
    return std::clamp(total + power(omega + 2) * mid_ + power(omega + 1), power(omega + 2) * least_,
                      power(omega + 2) * most_ + power(omega + 1));
  }

  void code(Int z, Int t) {
    const Int at = z * pixels_ + t;
    const Int omega = h_.weight_bits;
    const Int y = t / width_;
    const Int x = t % width_;
    const std::vector<Int> u = t > 0 ? differences(z, y, x) : std::vector<Int>();
    const Int high = t > 0 ? high_resolution(u, sigma(z, y, x)) : 0;
    const Int first = h_.prediction_bands > 0 && z > 0 ? values_[at - pixels_] : mid_;
    const Int doubled = t > 0 ? floor_divide(high, power(omega + 1)) : 2 * first;
    const Int p = floor_divide(doubled, 2);

    Int m = h_.is_lossless() || t == 0 ? 0 : power(40);
    if (h_.absolute.bits > 0) m = std::min<Int>(m, h_.absolute.value);
    if (h_.relative.bits > 0) m = std::min(m, h_.relative.value * std::abs(p) / power(h_.bits));
    const Int size = (std::abs(values_[at] - p) + m) / (2 * m + 1);
    const Int q = values_[at] < p ? -size : size;
    const Int c = std::clamp(p + q * (2 * m + 1), least_, most_);
    const Int theta = std::min((p - least_ + m) / (2 * m + 1), (most_ - p + m) / (2 * m + 1));
    numbers[at] =
        size > theta ? size + theta : 2 * size - ((doubled % 2 == 0 ? q : -q) < 0 ? 1 : 0);
    decoded[at] = representatives_[at] = c;
    if (t == 0) return;

    const Int bits = h_.representative_bits;
    const Int shift = std::clamp<Int>(q, -1, 1) * m * h_.offset * power(omega - bits);
    const Int blend = 4 * (power(bits) - h_.damping) * (c * power(omega) - shift) +
                      h_.damping * (high - power(omega + 1));
    representatives_[at] = floor_divide(1 + floor_divide(blend, power(omega + bits + 1)), 2);

    const Int steps = floor_divide(t - width_, power(h_.rate_interval_log2));
    const Int rho = std::clamp<Int>(h_.first_rate_exponent + steps, h_.first_rate_exponent,
                                    h_.last_rate_exponent) +
                    h_.bits - omega;
    for (std::size_t i = 0; i < u.size(); ++i) {
      const Int push = 2 * c >= doubled ? u[i] : -u[i];
      const Int change = rho < 0 ? floor_divide(push * power(-rho) + 1, 2)
                                 : floor_divide(push + power(rho), power(rho + 1));
      weights_[i] = std::clamp(weights_[i] + change, -power(omega + 2), power(omega + 2) - 1);
    }
  }

  Header h_;
  Int width_;
  Int pixels_;
  Int least_;
  Int most_;
  Int mid_;
  std::vector<Int> values_;
  std::vector<Int> representatives_;
  std::vector<Int> weights_;
};

std::vector<std::string> naive_codewords(const Header& h, const std::vector<Int>& numbers) {
  const Int constant = h.accumulator_constant;
  const Int exponent = constant <= 30 - h.bits ? constant : 2 * constant + h.bits - 30;
  std::vector<std::string> codewords;
  Int count = 0;
  Int sum = 0;
  for (const Int number : numbers) {
    if (codewords.size() % (h.lines * h.samples) == 0) {
      codewords.push_back(binary(number, h.bits));
      count = power(h.first_count_log2);
      sum = (3 * power(exponent + 6) - 49) * count / 128;
      continue;
    }
    Int k = h.bits - 2;
    while (k > 0 && count * power(k) > sum + 49 * count / 128) --k;
    const Int zeros = number / power(k);
    codewords.push_back(zeros < h.unary_limit ? binary(1, zeros + 1) + binary(number, k)
                                              : binary(0, h.unary_limit) + binary(number, h.bits));
    const bool is_full = count == power(h.counter_bits) - 1;
    sum = is_full ? (sum + number + 1) / 2 : sum + number;
    count = is_full ? (count + 1) / 2 : count + 1;
  }
  return codewords;
}

}  // namespace

NaiveResult encode_naively(const Header& header, const std::vector<Int>& values) {
  const NaivePredictor predictor(header, values);
  const std::vector<std::string> codewords = naive_codewords(header, predictor.numbers);
  std::string digits;
  const std::size_t depth = header.interleave_depth;
  if (depth == 0) {
    for (const std::string& codeword : codewords) digits += codeword;
  }
  for (std::size_t y = 0; depth > 0 && y < header.lines; ++y) {
    for (std::size_t first = 0; first < header.bands; first += depth) {
      for (std::size_t x = 0; x < header.samples; ++x) {
        for (std::size_t z = first; z < std::min(first + depth, header.bands); ++z)
          digits += codewords[(z * header.lines + y) * header.samples + x];
      }
    }
  }
  std::string stream = format_header(header);
  digits.append((8 - digits.size() % 8) % 8, '0');
  for (std::size_t at = 0; at < digits.size(); at += 8)
    stream += static_cast<char>(std::stoi(digits.substr(at, 8), nullptr, 2));
  while (stream.size() % header.word_bytes != 0) stream += '\0';
  return {stream, predictor.decoded};
}

}  // namespace swathe::kernels::ccsds123
