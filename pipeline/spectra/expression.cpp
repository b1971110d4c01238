#include "pipeline/spectra/expression.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>
#include <string>
#include <utility>

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::pipeline {
namespace {

using kernels::BandProgram;
using Op = BandProgram::Op;

/// What formulas have that were copied from a paper, and their plain spellings.
std::string in_ascii(std::string_view formula) {
  constexpr auto kSpellings =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"\u2212", "-"},
                                                                    {"\u2013", "-"},
                                                                    {"\u00D7", "*"},
                                                                    {"\u00B7", "*"},
                                                                    {"\u00A0", " "},
                                                                    {"**", "^"},
                                                                    {"[", "("},
                                                                    {"]", ")"},
                                                                    {"\t", " "}});
  std::string text = hal::lower_case(formula);
  for (const auto& [written, plain] : kSpellings) {
    for (std::size_t at = 0; (at = text.find(written, at)) != std::string::npos;)
      text.replace(at, written.size(), plain);
  }
  return text;
}

// NOLINTBEGIN(misc-no-recursion): `factor` bounds the depth.
/// Recursive descent. Each rule leaves one more value on the program's stack.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view formula, const ChooseBand& choose_band)
      : formula_(formula), text_(in_ascii(formula)), rest_(text_), choose_band_(choose_band) {}

  BandProgram parse() {
    sum();
    if (!rest().empty()) refuse("an operator such as + or * is expected");
    kernels::require(has_band_, hal::in_quotes(formula_), " names no band, such as R800");
    return program_;
  }

 private:
  static constexpr std::size_t kMostNesting = 32;

  void sum() {
    product();
    while (const char sign = take("+-")) {
      product();
      emit({sign == '+' ? Op::add : Op::subtract});
    }
  }

  void product() {
    factor();
    while (const char sign = take("*/")) {
      factor();
      emit({sign == '*' ? Op::multiply : Op::divide});
    }
  }

  /// As in mathematics, -a^b is -(a^b), and a^b^c is a^(b^c).
  void factor() {
    if (++nesting_ > kMostNesting) refuse("it is nested too deeply");
    if (const char sign = take("+-")) {
      factor();
      if (sign == '-') emit({Op::negate});
    } else {
      operand();
      if (take("^") != 0) {
        factor();
        emit({Op::power});
      }
    }
    --nesting_;
  }

  void operand() {
    if (take("(") != 0) {
      sum();
      return expect(')');
    }
    const std::string_view word =
        rest().substr(0, rest().find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
    if (word.empty())
      return constant(number("a number, a band such as R800, or a bracket is expected"));
    if (word == "r") return emit({Op::band, band().column});
    if (word == "depth") return band_depth();
    function(word);
  }

  void function(std::string_view name) {
    constexpr auto kFunctions = std::to_array<std::pair<std::string_view, Op>>({{"abs", Op::abs},
                                                                                {"sqrt", Op::sqrt},
                                                                                {"log", Op::log},
                                                                                {"ln", Op::log},
                                                                                {"exp", Op::exp},
                                                                                {"min", Op::min},
                                                                                {"max", Op::max}});
    const auto* found =
        std::ranges::find(kFunctions, name, &std::pair<std::string_view, Op>::first);
    if (found == kFunctions.end())
      refuse("a band such as R800 is expected, or abs, sqrt, log, exp, min, max or depth");
    rest_.remove_prefix(name.size());
    expect('(');
    sum();
    if (found->second >= Op::add) {
      expect(',');
      sum();
    }
    expect(')');
    emit({found->second});
  }

  /// 1 - centre / continuum, where the continuum is the straight line between the two shoulders.
  void band_depth() {
    rest_.remove_prefix(std::string_view("depth").size());
    std::array<ChosenBand, 3> bands;
    for (ChosenBand& each : bands) {
      expect(&each == bands.data() ? '(' : ',');
      each = band();
    }
    const auto& [left, centre, right] = bands;
    if (!(left.wavelength_nm < centre.wavelength_nm && centre.wavelength_nm < right.wavelength_nm))
      refuse("the three wavelengths of depth must ascend");
    expect(')');
    const double share =
        (centre.wavelength_nm - left.wavelength_nm) / (right.wavelength_nm - left.wavelength_nm);
    constant(1);
    emit({Op::band, centre.column});
    for (const auto& [shoulder, weight] : {std::pair(left, 1 - share), {right, share}}) {
      emit({Op::band, shoulder.column});
      constant(weight);
      emit({Op::multiply});
    }
    for (const Op op : {Op::add, Op::divide, Op::subtract}) emit({op});
  }

  ChosenBand band() {
    take("r");
    has_band_ = true;
    return choose_band_(number("a wavelength in nanometres is expected, as in R800"));
  }

  double number(std::string_view expectation) {
    double value = 0;
    const std::string_view text = rest();
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || !(value >= 0 && value <= kernels::kLargestValue))
      refuse(expectation);
    rest_.remove_prefix(end - text.data());
    return value;
  }

  void constant(double value) { emit({Op::constant, 0, static_cast<float>(value)}); }

  void emit(BandProgram::Step step) {
    if (step.op <= Op::band) ++depth_;
    if (step.op >= Op::add) --depth_;
    if (depth_ > BandProgram::kMostDepth) refuse("it is nested too deeply");
    if (program_.count == BandProgram::kMostSteps)
      refuse(
          kernels::join_text("it has more than ", BandProgram::kMostSteps, " terms and operators"));
    program_.steps[program_.count++] = step;
  }

  std::string_view rest() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    return rest_;
  }

  /// Passes over the next character and gives it, if it is one of these. Otherwise 0.
  char take(std::string_view characters) {
    if (rest().empty() || characters.find(rest_[0]) == std::string_view::npos) return 0;
    return std::exchange(rest_, rest_.substr(1))[0];
  }

  void expect(char character) {
    if (take({&character, 1}) == 0)
      refuse(kernels::join_text("'", std::string{character}, "' is expected"));
  }

  [[noreturn]] void refuse(std::string_view cause) {
    throw std::invalid_argument(
        kernels::join_text(hal::in_quotes(formula_), " cannot be read at ",
                           rest().empty() ? "its end" : hal::in_quotes(rest()), ": ", cause));
  }

  std::string_view formula_;
  std::string text_;
  std::string_view rest_;
  const ChooseBand& choose_band_;
  BandProgram program_;
  std::size_t nesting_ = 0;
  std::size_t depth_ = 0;
  bool has_band_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

BandProgram compile_expression(std::string_view text, const ChooseBand& choose_band) {
  kernels::require(text.size() <= kMostExpressionBytes, "an expression has ", text.size(),
                   " bytes; the limit is ", kMostExpressionBytes);
  return ExpressionParser(text, choose_band).parse();
}

}  // namespace swathe::pipeline
