#include "config/node.hpp"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "policies/core/units.hpp"

namespace tierd {
namespace {

constexpr size_t kDeepest = 32;
constexpr size_t kMostNodes = 50'000;
constexpr size_t kLongestScalar = 4096;  // as for a path
constexpr size_t kMostText = 2 * MiB;

// Follows the parser, counting each alias as all that it stands for.
class Limits : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > 1) throw YAML::ParserException(mark, "a second YAML document begins here; use one per file");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { leaf(mark, anchor, 0); }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string& text) override {
    if (text.size() > kLongestScalar) throw YAML::ParserException(mark, "a key or value is longer than 4096 bytes");
    leaf(mark, anchor, text.size());
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!sizes_.contains(anchor)) throw YAML::ParserException(mark, "an alias refers to what contains it");
    count(mark, sizes_[anchor]);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    enter(mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    enter(mark, anchor);
  }
  void OnSequenceEnd() override { leave(); }
  void OnMapEnd() override { leave(); }

 private:
  struct Size {
    size_t nodes = 0;
    size_t text = 0;
  };

  void count(const YAML::Mark& mark, Size more) {
    total_ = {total_.nodes + more.nodes, total_.text + more.text};
    if (total_.nodes > kMostNodes)
      throw YAML::ParserException(mark, "over 50000 values, counting what aliases expand to");
    if (total_.text > kMostText)
      throw YAML::ParserException(mark, "over 2 MiB of text, counting what aliases expand to");
  }
  void leaf(const YAML::Mark& mark, YAML::anchor_t anchor, size_t text) { count(mark, sizes_[anchor] = {1, text}); }
  void enter(const YAML::Mark& mark, YAML::anchor_t anchor) {
    open_.emplace_back(anchor, total_);
    if (open_.size() > kDeepest) throw YAML::ParserException(mark, "nested over 32 levels deep");
    count(mark, {1, 0});
  }
  void leave() {
    const auto [anchor, before] = open_.back();
    sizes_[anchor] = {total_.nodes - before.nodes, total_.text - before.text};
    open_.pop_back();
  }

  int documents_ = 0;
  Size total_;
  std::map<YAML::anchor_t, Size> sizes_;
  std::vector<std::pair<YAML::anchor_t, Size>> open_;
};

// What an editor does not show.
std::string unseen_cause(const std::string& text, const std::string& line) {
  if (line.find('\t') != std::string::npos) return " (YAML indents with spaces, not tabs)";
  if (text.find("\u00a0") != std::string::npos) return " (the file has a no-break space; retype it as a plain one)";
  if (trimmed(line).find('\r') != std::string::npos) return " (its lines end in a bare CR; save it with LF or CRLF)";
  return "";
}

std::string advice(const std::string& typo, const std::vector<std::string>& known) {
  const auto nearest = nearest_word(typo, known);
  return nearest ? "did you mean '" + *nearest + "'?" : "expected one of: " + join(known);
}

}  // namespace

Node Node::parse(const std::string& text, const std::string& file) {
  if (text.size() > MiB) throw UsageError(file + ": larger than 1 MiB, which no config needs to be");
  // The parser may read a whole line's tokens ahead of the first value that it hands over.
  const auto is_punctuation = [](char c) { return std::string_view(",:[{?").find(c) != std::string_view::npos; };
  if (static_cast<size_t>(std::ranges::count_if(text, is_punctuation)) > kMostNodes)
    throw UsageError(file + ": over 50000 values, which no config needs");
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (Limits limits; parser.HandleNextDocument(limits);) {
    }
    return {YAML::Load(text), file, "", 0};
  } catch (const YAML::Exception& error) {
    const auto lines = split(text, '\n');
    const size_t line = std::min<size_t>(std::max(error.mark.line, 0), lines.size() - 1);
    // yaml-cpp's own depth limit, which it meets first in flow style, calls itself "bad file".
    const std::string problem = error.msg == YAML::ErrorMsg::BAD_FILE ? "nested over 32 levels deep" : error.msg;
    throw UsageError(file + ":" + std::to_string(line + 1) + ": " + problem + unseen_cause(text, lines[line]));
  }
}

void Node::fail(const std::string& problem) const {
  throw UsageError(place() + ": " + (key_.empty() ? "" : key_ + ": ") + problem);
}

void Node::fail_as_unknown(const std::vector<std::string>& known_keys) const {
  throw UsageError(place() + ": unknown key '" + key_ + "'; " + advice(key_, known_keys));
}

void Node::fail_as_bad_choice(const std::vector<std::string>& choices) const {
  fail("'" + text() + "' is not valid; " + advice(text(), choices));
}

std::vector<Node> Node::entries() const {
  if (!yaml_.IsMap() && !yaml_.IsNull()) fail("expected `key: value` pairs here");
  std::vector<Node> found;
  std::map<std::string, int> first_lines;
  for (const auto& pair : yaml_) {
    const int line = pair.first.Mark().line;
    if (!pair.first.IsScalar()) Node(pair.first, file_, "", line).fail("a key must be plain text");
    const Node entry(pair.second, file_, pair.first.Scalar(), line);
    if (const auto [first, is_new] = first_lines.try_emplace(entry.key_, line); !is_new) {
      throw UsageError(entry.place() + ": duplicate key '" + entry.key_ + "', first given on line " +
                       std::to_string(first->second + 1));
    }
    found.push_back(entry);
  }
  return found;
}

std::vector<Node> Node::items() const {
  if (!yaml_.IsSequence() && !yaml_.IsNull()) fail("expected a list, with '- ' before each item");
  std::vector<Node> found;
  for (const YAML::Node& item : yaml_) found.push_back({item, file_, key_, item.IsNull() ? line_ : item.Mark().line});
  return found;
}

std::string Node::verbatim() const {
  if (!yaml_.IsScalar()) fail(yaml_.IsNull() ? "a value is missing" : "expected a single value");
  if (yaml_.Scalar().find('\0') != std::string::npos) fail("the value holds a NUL character");
  return yaml_.Scalar();
}

bool Node::flag() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(YAML::Node(lower_case(text())), value)) fail_as_bad_choice({"true", "false"});
  return value;
}

}  // namespace tierd
