#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ground/maps/labels.hpp"
#include "hal/formats/csv.hpp"

namespace swathe::ground {

/// A table's column or a layer's field of classes: the one that the user named, or else the usual.
hal::CsvColumn class_column(std::string_view class_field);

/// A heading as a CsvColumn lists it.
std::string heading_key(std::string_view heading);

/// The labels of the classes in a ClassList.
struct ClassNumbers {
  std::vector<Label> labels = {};  ///< By a class's index. 0 for one that means "no class".
  Legend legend = {};              ///< Empty if the classes are numbers.
  std::vector<std::string> warnings = {};

  /// For a map of these labels, with the size and place of `image`.
  hal::CubeHeader header_like(const hal::CubeHeader& image) const;
};

/// Gathers the classes of a table's rows or a layer's features, which are given as text.
class ClassList {
 public:
  explicit ClassList(std::filesystem::path file) : file_(std::move(file)) {}

  /// The class's index, which is the same for every spelling of its name.
  std::size_t add(std::string_view text);
  /// As it was first written.
  const std::string& name(std::size_t index) const { return names_[index]; }

  /// If every class is a whole number, those are the labels. Otherwise they are names, and are
  /// numbered in alphabetical order.
  ClassNumbers number() const;

 private:
  bool take_as_labels(ClassNumbers& numbers) const;
  void take_as_names(ClassNumbers& numbers) const;

  std::filesystem::path file_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> by_key_;
  std::map<std::string, std::size_t, std::less<>> by_spelling_;
};

}  // namespace swathe::ground
