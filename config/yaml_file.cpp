#include "config/yaml_file.hpp"

#include <optional>
#include <sstream>
#include <utility>
#include <vector>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::config {
namespace {

using YAML::anchor_t;
using YAML::Mark;

/// Turns the parser's events into settings. Unlike yaml-cpp's own tree, it sees repeated keys and
/// can stop at a limit.
class Flattener final : public YAML::EventHandler {
 public:
  explicit Flattener(const std::filesystem::path& path)
      : name_(hal::printable(path.string())),
        folder_(std::filesystem::absolute(path).parent_path()) {}

  SettingMap take_settings() { return std::move(settings_); }

  void OnDocumentStart(const Mark& mark) override {
    // The parser makes endless empty documents of some stray characters.
    if (mark.pos == document_start_) refuse(mark, "a stray character, where a key should be");
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}

  void OnNull(const Mark& mark, anchor_t anchor) override {
    if (!sections_.empty()) add_value(mark, anchor, {});
  }
  void OnScalar(const Mark& mark, const std::string& tag, anchor_t anchor,
                const std::string& text) override {
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org")) {
      refuse(mark, hal::in_quotes(tag) + " is a YAML tag; put text that begins with ! in quotes");
    }
    if (!sections_.empty() && !key_) {
      add_key(mark, text);
    } else if (key_ && !list_ && mark.line > key_mark_.line && mark.column <= key_mark_.column) {
      // yaml-cpp takes a line that lacks its ": " for the value of an empty key above it.
      refuse(mark, hal::in_quotes(text) + ", where \"key: value\" should be");
    } else {
      add_value(mark, anchor, {text, {}});
    }
  }
  void OnAlias(const Mark& mark, anchor_t anchor) override {
    if (!anchored_.contains(anchor)) refuse(mark, "an alias can stand only for a value");
    add_value(mark, YAML::NullAnchor, anchored_.at(anchor));
  }

  void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    if (!key_) refuse(mark, "a list, where \"key: value\" should be");
    if (list_) refuse(mark, "a list within a list");
    list_ = List{mark, anchor};
  }
  void OnSequenceEnd() override {
    const List list = *std::exchange(list_, std::nullopt);
    add_value(list.mark, list.anchor, {.text = list.text, .origin = {}, .is_list = true});
  }

  void OnMapStart(const Mark& mark, const std::string& /*tag*/, anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {
    if (list_) refuse(mark, "keys within a list");
    if (sections_.empty() && !lines_by_key_.empty()) refuse(mark, "a second YAML document");
    if (!sections_.empty() && !key_) refuse(mark, "a section, where a key should be");
    if (sections_.size() == kMostNesting) {
      refuse(mark, "sections nest deeper than the limit of " + std::to_string(kMostNesting));
    }
    sections_.push_back(key_ ? *key_ + "." : "");
    key_.reset();
  }
  void OnMapEnd() override { sections_.pop_back(); }

  [[noreturn]] void refuse(const Mark& mark, const std::string& cause) const {
    throw std::invalid_argument(place(mark.line) + ": " + cause);
  }

 private:
  struct List {
    Mark mark;
    anchor_t anchor = YAML::NullAnchor;
    std::string text = {};
    std::size_t items = 0;
  };

  std::string place(int line) const { return name_ + ":" + std::to_string(line + 1); }

  void require_short(const Mark& mark, const std::string& text) const {
    if (text.size() <= kMostValueBytes) return;
    refuse(mark, hal::in_quotes(text) + " is longer than the limit of " +
                     std::to_string(kMostValueBytes) + " bytes");
  }

  void add_key(const Mark& mark, const std::string& name) {
    key_ = sections_.back() + name;
    key_mark_ = mark;
    require_short(mark, *key_);
    const auto [first, added] = lines_by_key_.emplace(*key_, mark.line);
    if (!added) {
      refuse(mark, hal::in_quotes(*key_) + " is given twice, first on line " +
                       std::to_string(first->second + 1));
    }
    if (lines_by_key_.size() > kMostKeys) {
      refuse(mark, "more keys than the limit of " + std::to_string(kMostKeys));
    }
  }

  void add_value(const Mark& mark, anchor_t anchor, Setting value) {
    if (!key_) refuse(mark, hal::in_quotes(value.text) + ", where \"key: value\" should be");
    require_short(mark, value.text);
    if (anchor != YAML::NullAnchor) anchored_[anchor] = value;
    if (list_) {
      list_->text.append(list_->items++ > 0 ? "," : "").append(value.text);
      require_short(mark, list_->text);
      return;
    }
    value.origin = place(lines_by_key_.at(*key_));
    value.folder = folder_;
    settings_.emplace(*std::exchange(key_, std::nullopt), std::move(value));
  }

  std::string name_;
  std::filesystem::path folder_;
  int document_start_ = -1;
  std::vector<std::string> sections_;  // The prefix of each open section.
  std::optional<std::string> key_;     // The key that waits for its value.
  Mark key_mark_;
  std::optional<List> list_;
  std::map<std::string, int> lines_by_key_;
  std::map<anchor_t, Setting> anchored_;
  SettingMap settings_;
};

/// Refuses what pasting leaves behind, which yaml-cpp would misread or reject with no hint. Removes
/// the indents of blank lines and comments, where it wrongly forbids tabs.
std::string tidied(const Flattener& flattener, const std::string& text) {
  std::istringstream lines(text);
  std::string plain;
  Mark mark;
  for (std::string line; std::getline(lines, line); ++mark.line) {
    if (line.find('\0') != std::string::npos) flattener.refuse(mark, "this is not a text file");
    const std::size_t first = line.find_first_not_of(" \t");
    if (first == std::string::npos || line[first] == '#') {
      line.erase(0, first);
    } else if (line.find('\t') < first) {
      flattener.refuse(mark, "indented with a tab; YAML needs spaces");
    } else if (line.compare(first, 2, "\xC2\xA0") == 0 || line.find(":\xC2\xA0") < line.find('#')) {
      flattener.refuse(mark, "a no-break space, where YAML needs a plain one");
    } else if (line[first] == '`') {
      flattener.refuse(mark, "a Markdown fence; remove this line");
    }
    plain.append(line).append("\n");
  }
  return plain;
}

}  // namespace

SettingMap read_yaml_file(const std::filesystem::path& path) {
  return read_yaml_text(hal::decode_text(hal::InputFile(path).contents(kMostFileBytes)), path);
}

SettingMap read_yaml_text(const std::string& text, const std::filesystem::path& path) {
  Flattener flattener(path);
  // The comment is added because yaml-cpp accepts an unclosed quote if the text ends with a line.
  std::istringstream stream(tidied(flattener, text) + "#");
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(flattener)) {
    }
  } catch (const YAML::Exception& error) {
    const bool escape =
        error.msg.find("escape") != std::string::npos || error.msg.find("hex") != std::string::npos;
    flattener.refuse(error.mark,
                     "not valid YAML: " + hal::printable(error.msg) +
                         (escape ? "; put text with backslashes in single quotes" : ""));
  }
  return flattener.take_settings();
}

}  // namespace swathe::config
