#include "ground/converters/arrays/array.hpp"

#include <algorithm>
#include <numeric>

#include "hal/formats/samples.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {

std::string Array::short_name() const {
  return hal::lower_case(name.substr(name.rfind('/') + 1));
}

std::size_t Array::long_axes() const {
  return std::ranges::count_if(shape, [](std::size_t length) { return length > 1; });
}

double Array::size() const {
  return std::accumulate(shape.begin(), shape.end(), 1.0, [](double product, std::size_t length) {
    return product * static_cast<double>(length);
  });
}

std::vector<std::size_t> Array::strides(const Slab& slab) const {
  std::vector<std::size_t> steps(shape.size());
  std::size_t step = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = column_major ? i : shape.size() - 1 - i;
    steps[axis] = step;
    step *= axis == slab.axis ? slab.count : shape[axis];
  }
  return steps;
}

std::vector<std::byte> Array::read_all() const {
  std::vector<std::byte> bytes(static_cast<std::size_t>(size()) * sample_bytes(type));
  read({0, 0, shape.at(0)}, bytes);
  return bytes;
}

std::vector<double> Array::numbers() const {
  std::vector<double> values(static_cast<std::size_t>(size()));
  hal::decode_line({1, values.size(), type}, read_all(), {}, values);
  const auto scale = numbers_of(attributes, "scale_factor");
  const auto offset = numbers_of(attributes, "add_offset");
  for (double& value : values)
    value = value * (scale.empty() ? 1 : scale[0]) + (offset.empty() ? 0 : offset[0]);
  return values;
}

void ArrayFile::add(Array array) {
  if (arrays.size() == kMostArrays)
    hal::refuse_file(path, "has more than " + std::to_string(kMostArrays) + " arrays");
  if (array.shape.empty()) array.shape = {1};
  if (std::ranges::count(array.shape, 0U) == 0) arrays.push_back(std::move(array));
}

std::span<const double> numbers_of(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  if (found == attributes.end()) return {};
  return found->second.numbers;
}

bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::count(hal::split(words, " "), word) > 0;
}

bool contains_one_of(std::string_view text, std::string_view words) {
  return std::ranges::any_of(hal::split(words, " "), [&](std::string_view word) {
    return text.find(word) != std::string_view::npos;
  });
}

void read_runs(const Array& array, const Slab& slab, std::span<std::byte> bytes,
               const std::function<void(std::uint64_t, std::span<std::byte>)>& fetch) {
  const std::size_t length = array.shape[slab.axis];
  if (slab.count == length) return fetch(0, bytes);
  const std::size_t step_bytes = array.strides(slab)[slab.axis] * sample_bytes(array.type);
  const std::size_t run_bytes = slab.count * step_bytes;
  for (std::size_t run = 0; run < bytes.size() / run_bytes; ++run)
    fetch((run * length + slab.first) * step_bytes, bytes.subspan(run * run_bytes, run_bytes));
}

void widen_int8(std::span<std::byte> bytes) {
  for (std::size_t i = bytes.size() / 2; i-- > 0;) {
    const std::byte value = bytes[i];
    bytes[2 * i] = value;
    bytes[2 * i + 1] = value >= std::byte{0x80} ? std::byte{0xFF} : std::byte{0};
  }
}

}  // namespace swathe::ground
