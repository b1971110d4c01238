#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>

#include <gtest/gtest.h>

namespace swathe::test {

/// Succeeds if `action` throws std::invalid_argument with every one of `phrases` in its message.
testing::AssertionResult refuses(const std::function<void()>& action,
                                 std::initializer_list<std::string_view> phrases);

}  // namespace swathe::test
