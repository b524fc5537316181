#include "config/node.hpp"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "policies/units.hpp"

namespace tierd {
namespace {

constexpr size_t kDeepest = 32;
constexpr size_t kMostNodes = 100'000;

// Follows the parser, counting each alias as all that it stands for.
class Limits : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > 1) throw YAML::ParserException(mark, "a second YAML document begins here; use one per file");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { leaf(mark, anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string&) override {
    leaf(mark, anchor);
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
  void count(const YAML::Mark& mark, size_t nodes) {
    nodes_ += nodes;
    if (nodes_ > kMostNodes) throw YAML::ParserException(mark, "over 100000 values, counting what aliases expand to");
  }
  void leaf(const YAML::Mark& mark, YAML::anchor_t anchor) {
    sizes_[anchor] = 1;
    count(mark, 1);
  }
  void enter(const YAML::Mark& mark, YAML::anchor_t anchor) {
    open_.emplace_back(anchor, nodes_);
    if (open_.size() > kDeepest) throw YAML::ParserException(mark, "nested over 32 levels deep");
    count(mark, 1);
  }
  void leave() {
    sizes_[open_.back().first] = nodes_ - open_.back().second;
    open_.pop_back();
  }

  int documents_ = 0;
  size_t nodes_ = 0;
  std::map<YAML::anchor_t, size_t> sizes_;
  std::vector<std::pair<YAML::anchor_t, size_t>> open_;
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
