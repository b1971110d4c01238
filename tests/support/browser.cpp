#include "tests/support/browser.hpp"

#include <array>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <thread>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hal/process/child_process.hpp"
#include "hal/storage/file.hpp"
#include "tests/support/data.hpp"

namespace swathe::test {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;
using Clock = std::chrono::steady_clock;

constexpr const char* kChromium = "/usr/bin/chromium";

/// A named pipe, open at both ends so that opening it never waits.
struct Pipe {
  explicit Pipe(std::filesystem::path where) : path(std::move(where)) {
    if (mkfifo(path.c_str(), 0600) == 0) descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (descriptor < 0) throw std::runtime_error("cannot make the pipe " + path.string());
  }
  ~Pipe() { close(descriptor); }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  std::filesystem::path path;
  int descriptor = -1;
};

std::string from_base64(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  unsigned count = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    bits = bits << 6U | kDigits.find(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes.push_back(static_cast<char>(bits >> count));
  }
  return bytes;
}

}  // namespace

/// Speaks the DevTools protocol: JSON messages, each ended by a zero, on descriptors 3 and 4.
class Browser::Session {
 public:
  Session() : chromium_(command(), folder_ / "out", folder_ / "log") {
    const Json target = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
    page_ =
        call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}}).at("sessionId");
  }

  ~Session() {
    // Its helper processes would otherwise go on writing to the folder.
    if (!chromium_.poll()) kill(-chromium_.id(), SIGKILL);
  }

  Json call(const char* method, const Json& parameters = Json::object()) {
    Json request{{"id", ++calls_}, {"method", method}, {"params", parameters}};
    if (!page_.empty()) request["sessionId"] = page_;
    const std::string text = request.dump() + '\0';
    if (write(requests_.descriptor, text.data(), text.size()) != std::ssize(text)) fail("a write");
    for (;;) {
      const Json message = receive();
      if (message.value("id", 0) != calls_) {
        note(message);
      } else if (message.contains("result")) {
        return message["result"];
      } else {
        throw std::runtime_error(method + (": " + message.dump()));
      }
    }
  }

  const std::string& errors() const { return errors_; }

 private:
  std::vector<std::string> command() const {
    std::vector<std::string> words{
        "/bin/sh",
        "-c",
        R"(exec 3<"$0" 4>"$1"; export TMPDIR="$2" XDG_CONFIG_HOME="$2"; shift 2; exec "$@")",
        requests_.path,
        replies_.path,
        folder_.path(),
        kChromium,
        "--headless",
        "--remote-debugging-pipe",
        "--user-data-dir=" + (folder_ / "profile").string(),
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-extensions",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"};
    // Chromium does not start as root otherwise.
    if (geteuid() == 0) words.emplace_back("--no-sandbox");
    return words;
  }

  Json receive() {
    const auto deadline = Clock::now() + 3min;
    while (unread_.find('\0') == std::string::npos) {
      if (chromium_.poll() || Clock::now() > deadline) fail("a reply");
      pollfd waiting{replies_.descriptor, POLLIN, 0};
      if (poll(&waiting, 1, 100) <= 0) continue;
      std::array<char, 65536> bytes{};
      const ssize_t count = read(replies_.descriptor, bytes.data(), bytes.size());
      if (count > 0) unread_.append(bytes.data(), count);
    }
    const std::size_t end = unread_.find('\0');
    Json message = Json::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);
    return message;
  }

  void note(const Json& event) {
    if (event.value("method", "") == "Runtime.exceptionThrown" ||
        event.value("/params/entry/level"_json_pointer, "") == "error") {
      errors_ += event.at("params").dump() + "\n";
    }
  }

  [[noreturn]] void fail(const std::string& what) const {
    throw std::runtime_error("Chromium failed at " + what + ": " + folder_.read("log"));
  }

  TemporaryFolder folder_;
  Pipe requests_{folder_ / "requests"};
  Pipe replies_{folder_ / "replies"};
  hal::ChildProcess chromium_;
  std::string page_;
  std::string unread_;
  std::string errors_;
  int calls_ = 0;
};

bool has_browser() {
  return access(kChromium, X_OK) == 0;
}

std::string text_of(const std::string& selector) {
  return "[...document.querySelectorAll('" + selector + "')].map(e => e.textContent).join('|')";
}

Browser::Browser(const std::string& url, int width, int height, Pointer pointer)
    : session_(std::make_unique<Session>()), pointer_(pointer) {
  session_->call("Runtime.enable");
  session_->call("Log.enable");
  session_->call(
      "Emulation.setDeviceMetricsOverride",
      {{"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}});
  session_->call("Emulation.setTouchEmulationEnabled", {{"enabled", pointer == Pointer::finger}});
  const Json visit = session_->call("Page.navigate", {{"url", url}});
  if (visit.contains("errorText") ||
      !comes_to("location.href != 'about:blank' && document.readyState", "complete")) {
    throw std::runtime_error(url + " did not load: " + visit.dump());
  }
}

Browser::~Browser() = default;

std::string Browser::evaluate(const std::string& expression) {
  const Json reply =
      session_->call("Runtime.evaluate",
                     {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
  if (reply.contains("exceptionDetails")) {
    throw std::runtime_error(expression + ": " + reply["result"].dump());
  }
  const Json value = reply.at("result").value("value", Json());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

testing::AssertionResult Browser::comes_to(const std::string& expression,
                                           const std::string& expected) {
  const auto deadline = Clock::now() + 1min;
  for (;;) {
    const std::string value = evaluate(expression);
    if (value == expected) return testing::AssertionSuccess();
    if (Clock::now() > deadline) {
      return testing::AssertionFailure() << "it is " << value << "\n" << session_->errors();
    }
    std::this_thread::sleep_for(50ms);
  }
}

void Browser::press_at(const std::string& expression) {
  const Json point = Json::parse(evaluate(expression));
  const Json at{{"x", point.at(0)}, {"y", point.at(1)}};
  if (pointer_ == Pointer::finger) {
    session_->call("Input.dispatchTouchEvent",
                   {{"type", "touchStart"}, {"touchPoints", Json::array({at})}});
    session_->call("Input.dispatchTouchEvent",
                   {{"type", "touchEnd"}, {"touchPoints", Json::array()}});
    return;
  }
  for (const char* type : {"mousePressed", "mouseReleased"}) {
    Json event{{"type", type}, {"button", "left"}, {"clickCount", 1}};
    event.update(at);
    session_->call("Input.dispatchMouseEvent", event);
  }
}

void Browser::press(const std::string& selector) {
  const std::string element = "(document.querySelector(" + Json(selector).dump() + "))";
  if (!comes_to("(e => e?.offsetWidth > 0 && !e.matches(':disabled'))" + element, "true"))
    throw std::runtime_error(selector + " cannot be pressed");
  // The page may move meanwhile. A click that misses is then swallowed, and made again.
  const std::string aim = R"((e => {
    window.hasHit = new Promise((tell) => addEventListener('click', (click) => {
      if (!e.contains(click.target)) click.preventDefault(), click.stopPropagation();
      tell(e.contains(click.target));
    }, {capture: true, once: true}));
    e.scrollIntoView({block: 'nearest'});
    const box = e.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  }))";
  for (int tries = 0; tries < 5; ++tries) {
    press_at(aim + element);
    if (evaluate("Promise.race([hasHit, new Promise(end => setTimeout(end, 20000))])") == "true")
      return;
  }
  throw std::runtime_error("something covers " + selector);
}

void Browser::type(const std::string& selector, const std::string& text) {
  press(selector);
  evaluate("(e => { e.focus(); e.select(); })(document.querySelector(" + Json(selector).dump() +
           "))");
  session_->call("Input.insertText", {{"text", text}});
}

std::string Browser::errors() {
  // Events are read only on the way to a reply.
  evaluate("0");
  return session_->errors();
}

void Browser::save_picture(const std::filesystem::path& png) {
  const Json picture = session_->call("Page.captureScreenshot");
  hal::write_file(png, from_base64(picture.at("data").get<std::string>()));
}

}  // namespace swathe::test
