#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "kernels/core/matrix.hpp"

namespace swathe::firmware {

/// Compresses a map without loss, by predicting each label from its neighbours above and to the
/// left. docs/protocol.md specifies the format.
std::string encode_labels(kernels::MatrixView<const kernels::Label> labels);

/// Throws std::invalid_argument if the bytes do not fit a map of this size.
kernels::Matrix<kernels::Label> decode_labels(std::string_view bytes, std::size_t lines,
                                              std::size_t samples);

}  // namespace swathe::firmware
