#include "tests/support/refusal.hpp"

#include <stdexcept>

namespace swathe::test {

testing::AssertionResult refuses(const std::function<void()>& action,
                                 std::initializer_list<std::string_view> phrases) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    const std::string_view message = error.what();
    for (const std::string_view phrase : phrases) {
      if (message.find(phrase) == std::string_view::npos) {
        return testing::AssertionFailure() << '"' << message << "\" lacks \"" << phrase << '"';
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was refused";
}

}  // namespace swathe::test
