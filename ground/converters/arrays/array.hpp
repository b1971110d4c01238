#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hal/line/line_format.hpp"

// What MATLAB, NumPy, NetCDF and HDF5 files have in common: arrays with names.
namespace swathe::ground {

inline constexpr std::size_t kMostArrays = 4096;
inline constexpr int kMostGroupDepth = 32;
/// The first that an array has counts.
inline constexpr std::array kNoDataAttributes{"_FillValue",
                                              "missing_value",
                                              "Data_Ignore_Value",
                                              "data_ignore_value",
                                              "fill_value",
                                              "FillValue",
                                              "nodata",
                                              "no_data",
                                              "NoData",
                                              "nodatavals"};

struct Attribute {
  std::vector<double> numbers = {};
  std::string text = {};
};
using Attributes = std::map<std::string, Attribute>;

/// Some steps along one axis of an array, with the whole of its other axes.
struct Slab {
  std::size_t axis = 0;
  std::size_t first = 0;
  std::size_t count = 0;
};

struct Array {
  std::string name;  ///< After its groups, if any: "group/name".
  std::vector<std::size_t> shape = {};
  std::vector<std::string> axis_names = {};  ///< One for each axis, or none.
  bool column_major = false;
  hal::SampleType type = hal::SampleType::uint8;
  Attributes attributes = {};
  /// Fills the bytes with a slab, in the array's own order of values.
  std::function<void(const Slab&, std::span<std::byte>)> read = {};

  /// The name without its groups, in lower case.
  std::string short_name() const;
  /// The groups that `name` begins with, and their last slash.
  std::string group() const { return name.substr(0, name.rfind('/') + 1); }
  /// How many axes are longer than 1.
  std::size_t long_axes() const;
  /// A double, so that it cannot wrap.
  double size() const;
  /// How many values lie between one step of each axis and the next, in a slab.
  std::vector<std::size_t> strides(const Slab& slab) const;
  std::vector<std::byte> read_all() const;
  /// With `scale_factor` and `add_offset` applied.
  std::vector<double> numbers() const;
};

struct ArrayFile {
  std::filesystem::path path;
  std::vector<Array> arrays = {};
  Attributes attributes = {};

  /// Refuses a file with more than kMostArrays.
  void add(Array array);
};

/// The attribute's numbers, or none.
std::span<const double> numbers_of(const Attributes& attributes, const std::string& name);

/// Whether `word` is one of `words`, which have spaces between them.
bool is_one_of(std::string_view word, std::string_view words);
/// Whether any of `words` is part of `text`.
bool contains_one_of(std::string_view text, std::string_view words);

/// Reads a slab of an array whose values all lie together. `fetch` gets offsets that only grow.
void read_runs(const Array& array, const Slab& slab, std::span<std::byte> bytes,
               const std::function<void(std::uint64_t offset, std::span<std::byte>)>& fetch);

/// Turns the signed bytes in the first half of `bytes` into int16 values, which fill it.
void widen_int8(std::span<std::byte> bytes);

}  // namespace swathe::ground
