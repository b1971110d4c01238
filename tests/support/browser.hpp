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

/// Headless Chromium showing one page. It can reach files and 127.0.0.1, and nothing else.
class Browser {
 public:
  /// Returns once the page has loaded.
  explicit Browser(const std::string& url, int width = 1280, int height = 800);
  ~Browser();

  /// The value of a JavaScript expression, or of its promise: a string as it is, the rest as JSON.
  /// Throws what the expression throws.
  std::string evaluate(const std::string& expression);

  /// Succeeds once `evaluate` gives `expected`, and fails after a minute.
  testing::AssertionResult comes_to(const std::string& expression, const std::string& expected);

  /// Uncaught exceptions, failed loads and policy violations so far, a line each.
  std::string errors();

  void save_picture(const std::filesystem::path& png);

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace swathe::test
