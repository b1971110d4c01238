#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <gtest/gtest.h>

/// Begins a test that looks at a page.
#define SWATHE_NEED_BROWSER() \
  if (!::swathe::test::has_browser()) GTEST_SKIP() << "install chromium to test pages"

namespace swathe::test {

bool has_browser();

/// An expression for the texts of the elements that match, with | between them.
std::string text_of(const std::string& selector);

/// Headless Chromium showing one page. It can reach files and 127.0.0.1, and nothing else.
class Browser {
 public:
  enum class Pointer { mouse, finger };

  /// Returns once the page has loaded.
  explicit Browser(const std::string& url, int width = 1280, int height = 800,
                   Pointer pointer = Pointer::mouse);
  ~Browser();

  /// The value of a JavaScript expression, or of its promise: a string as it is, the rest as JSON.
  /// Throws what the expression throws.
  std::string evaluate(const std::string& expression);

  /// Succeeds once `evaluate` gives `expected`, and fails after a minute.
  testing::AssertionResult comes_to(const std::string& expression, const std::string& expected);

  /// Clicks or taps whatever is on top at a point, which `expression` gives as [x, y].
  void press_at(const std::string& expression);
  /// Likewise in the middle of an element, once it is shown and enabled.
  void press(const std::string& selector);
  /// Replaces the text of a field.
  void type(const std::string& selector, const std::string& text);

  /// Uncaught exceptions, failed loads and policy violations so far, a line each.
  std::string errors();

  void save_picture(const std::filesystem::path& png);

 private:
  class Session;
  std::unique_ptr<Session> session_;
  Pointer pointer_;
};

}  // namespace swathe::test
