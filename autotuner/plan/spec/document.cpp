#include "plan/spec/document.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "base/text.h"
#include "plan/spec/limits.h"
#include "plan/spec/typing_mistakes.h"

namespace launchtune {
namespace {

/// What a copy of the node costs. Long text counts for more, so that aliases cannot multiply it
/// without bound.
std::size_t weight_of(const Node& node) {
  std::size_t weight = 1 + node.text.size() / 64;
  for (const Node& key : node.keys) weight += weight_of(key);
  for (const Node& item : node.items) weight += weight_of(item);
  return weight;
}

std::size_t depth_of(const Node& node) {
  std::size_t deepest = 0;
  for (const Node& item : node.items) deepest = std::max(deepest, 1 + depth_of(item));
  return deepest;
}

/// Builds a Node from yaml-cpp's events.
class Builder : public YAML::EventHandler {
 public:
  Builder(std::string_view text, Location file)
      : lines_(split(text, '\n')), file_(std::move(file)) {
    root_.where = file_.at(1);
  }

  Node take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { ++documents_; }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp places an empty value at the next token, which may be lines away from its key.
    const bool after_key = !open_.empty() && open_.back().key;
    add({.where = after_key ? open_.back().key->where : at(mark),
         .text = after_key && open_.back().key->where.line == at(mark).line ? null_at(mark) : ""},
        anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw InputError(at(mark), "this alias refers to a value that contains it",
                       "Move the alias outside its anchor.");
    }
    check_depth(open_.size() + depth_of(found->second), at(mark));
    spend(weight_of(found->second), at(mark));
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool plain = tag == "?";
    check_typed_value(text, !plain, at(mark));
    if (!plain && tag != "!" && !tag.starts_with("tag:yaml.org")) {
      throw InputError(
          at(mark), fmt::format("YAML reads {} as a tag", quote(tag)),
          "If it is part of the value, quote it. In a condition, write `not` for `!`.");
    }
    if (plain && !open_.empty() && open_.back().flow &&
        std::ranges::count(text, '(') > std::ranges::count(text, ')')) {
      throw InputError(
          at(mark),
          fmt::format("{} ends early, because YAML splits values at a comma here", quote(text)),
          "To keep the expression whole, quote it.");
    }
    if (plain && is_group_of_thousands(text, mark)) {
      throw InputError(
          at(mark),
          fmt::format("YAML splits a number at its comma, and reads {} as a value of its own",
                      text),
          "Write 1_000 for a thousand. If these are two values, put a space after the comma.");
    }
    const bool follows_bare_comma = plain && follows_comma(mark);
    if (plain && !text.empty() && is_digit(text.back())) {
      after_number_ = mark;
      after_number_.pos += static_cast<int>(text.size());
    }
    add({.kind = Node::Kind::scalar,
         .where = at(mark),
         .text = text,
         .quoted = !plain,
         .follows_bare_comma = follows_bare_comma},
        anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Node::Kind::list, mark, anchor, style);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Node::Kind::map, mark, anchor, style);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    bool flow;
    std::optional<Node> key;  ///< Waiting for its value.
    std::map<std::string, int> line_of_key;
    std::vector<Node> merged;
  };

  [[nodiscard]] Location at(const YAML::Mark& mark) const { return file_.at(mark.line + 1); }

  /// yaml-cpp reports an empty value and the word `null` alike.
  [[nodiscard]] std::string null_at(const YAML::Mark& mark) const {
    const std::string_view line = lines_.at(std::min<std::size_t>(mark.line, lines_.size() - 1));
    for (const char* word : {"null", "Null", "NULL", "~"}) {
      if (line.substr(std::min<std::size_t>(mark.column, line.size())).starts_with(word))
        return word;
    }
    return "";
  }

  [[nodiscard]] bool follows_comma(const YAML::Mark& mark) const {
    return mark.line == after_number_.line && mark.pos == after_number_.pos + 1;
  }

  /// The 024 of 1,024. In a list, [64,128] is ordinary, so there only a leading zero gives it away.
  [[nodiscard]] bool is_group_of_thousands(const std::string& text, const YAML::Mark& mark) const {
    return follows_comma(mark) && text.size() == 3 && std::ranges::all_of(text, is_digit) &&
           !open_.empty() && open_.back().flow && (text[0] == '0' || open_.back().node.is_map());
  }

  static void check_depth(std::size_t depth, const Location& where) {
    if (depth <= kDeepestNesting) return;
    throw InputError(where, fmt::format("values are nested more than {} deep", kDeepestNesting),
                     "Flatten the config.");
  }

  void spend(std::size_t weight, const Location& where) {
    spent_ += weight;
    if (spent_ <= kMostNodes) return;
    throw InputError(
        where,
        fmt::format("with its aliases expanded, the config holds more than {} values", kMostNodes),
        "Use ranges in place of long lists, and fewer nested aliases.");
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    check_depth(open_.size() + 1, at(mark));
    open_.push_back({{.kind = kind, .where = at(mark)}, anchor, style == YAML::EmitterStyle::Flow});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (Node& source : done.merged) {
      source.expect_map("the value of a merge key");
      for (std::size_t i = 0; i < source.keys.size(); ++i) {
        if (!done.line_of_key.try_emplace(source.keys[i].text, 0).second) continue;
        done.node.keys.push_back(std::move(source.keys[i]));
        done.node.items.push_back(std::move(source.items[i]));
      }
    }
    add(std::move(done.node), done.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (documents_ > 1 && node.kind != Node::Kind::null) {
      throw InputError(node.where, "the file holds a second YAML document",
                       "Remove the `---` above, or move this part to a file of its own.");
    }
    spend(anchor == YAML::NullAnchor ? 1 : weight_of(node), node.where);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (documents_ == 1) root_ = std::move(node);
    } else if (open_.back().node.is_list()) {
      open_.back().node.items.push_back(std::move(node));
    } else {
      add_to_map(open_.back(), std::move(node));
    }
  }

  static void add_to_map(Open& map, Node node) {
    if (!map.key) {
      const auto [earlier, is_new] =
          map.line_of_key.try_emplace(node.as_text("a key"), node.where.line);
      if (!is_new) {
        throw InputError(node.where,
                         fmt::format("duplicate key {}, first given on line {}", quote(node.text),
                                     earlier->second),
                         "Keep one of them.");
      }
      map.key = std::move(node);
      return;
    }
    if (map.key->text == "<<" && !map.key->quoted) {
      for (const Node* source : node.as_list()) map.merged.push_back(*source);
    } else {
      map.node.keys.push_back(std::move(*map.key));
      map.node.items.push_back(std::move(node));
    }
    map.key.reset();
  }

  YAML::Mark after_number_ =
      YAML::Mark::null_mark();  ///< The end of the last plain value that ended in a digit.
  std::vector<std::string_view> lines_;
  Location file_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t spent_ = 0;
  int documents_ = 0;
};

}  // namespace

Node parse_document(std::string_view bytes, const Location& file) {
  if (bytes.size() > kMostConfigBytes) {
    throw InputError(file,
                     fmt::format("the config is larger than {}", describe_bytes(kMostConfigBytes)),
                     "Split it into several files, and keep data in .npy or raw files.");
  }
  // yaml-cpp decodes UTF-16 and takes CRLF, but before 0.8 it does not end a line at a lone CR. In
  // UTF-16, which has zero bytes, a byte of that value may be half of another character.
  std::string text(bytes);
  if (text.find('\0') == std::string::npos)
    text = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  check_typed_lines(text, file);

  std::istringstream stream(text);
  // The columns that yaml-cpp gives count neither a byte order mark nor UTF-16's zero bytes.
  std::erase(text, '\0');
  text.erase(0, text.find_first_not_of("\xef\xbb\xbf\xfe\xff"));
  Builder builder(text, file);
  try {
    YAML::Parser parser(stream);
    // On some malformed endings yaml-cpp reports empty documents forever.
    constexpr int kMostDocuments = 8;
    for (int count = 0; parser.HandleNextDocument(builder); ++count) {
      if (count == kMostDocuments)
        throw YAML::ParserException(YAML::Mark(), "a stray comma or bracket outside any value");
    }
  } catch (const YAML::Exception& error) {
    const auto last_line = static_cast<int>(std::ranges::count(trim(text), '\n')) + 1;
    throw InputError(file.at(std::clamp(error.mark.line + 1, 1, last_line)),
                     "this is not valid YAML: " + printable(error.msg),
                     "Check the brackets and the indentation, which takes no tabs, here and just "
                     "above. If a value holds braces, commas or a colon, quote it.");
  }
  return builder.take();
}

}  // namespace launchtune
