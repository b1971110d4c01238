#pragma once

#include <filesystem>
#include <span>

#include "firmware/wire/lesson.hpp"
#include "ground/maps/labels.hpp"

namespace swathe::ground {

/// The labelled pixels of `map`, in the labels of a model's or a flight's legend. Classes that this
/// lacks are new. `source` is whose legend it is, for warnings.
firmware::Lesson read_lesson(LabelReader& map, std::span<const firmware::Manifest::Class> legend,
                             const std::filesystem::path& source);

}  // namespace swathe::ground
