#pragma once

#include <string>
#include <string_view>

namespace swathe::ground {

/// One spelling for names that differ only in case, spacing, Unicode form or a final full stop.
std::string class_key(std::string_view name);

/// Likewise, and also for names that differ only in what an ENVI legend cannot hold: it has a
/// semicolon for a comma, and parentheses for braces.
std::string envi_class_key(std::string_view name);

/// The name with full-width commas and braces, which ENVI can hold. Its `class_key` is the same.
std::string with_wide_punctuation(std::string_view name);

}  // namespace swathe::ground
