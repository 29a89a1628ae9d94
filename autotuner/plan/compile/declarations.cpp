#include "plan/compile/declarations.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/compile/tokens.h"

namespace launchtune {
namespace {

using Tokens = std::span<const std::string_view>;

/// The tokens point into `code`.
std::vector<std::string_view> without_directives(std::string_view code) {
  const auto is_continued = [&](std::size_t newline) {
    const std::string_view line = code.substr(0, newline);
    return line.ends_with('\\') || line.ends_with("\\\r");
  };
  std::vector<std::string_view> kept;
  std::size_t directive_end = 0;
  for (const std::string_view token : tokens_of(code)) {
    const auto at = static_cast<std::size_t>(token.data() - code.data());
    if (token == "#" && at >= directive_end) {
      directive_end = code.find('\n', at);
      while (directive_end != std::string_view::npos && is_continued(directive_end))
        directive_end = code.find('\n', directive_end + 1);
    }
    if (at >= directive_end && token != "\\") kept.push_back(token);
  }
  return kept;
}

/// The place just past the bracket that closes the one at `open`.
std::size_t past_closing(Tokens tokens, std::size_t open) {
  const std::string_view opening = tokens[open];
  const std::string_view closing = opening == "("   ? ")"
                                   : opening == "{" ? "}"
                                   : opening == "[" ? "]"
                                                    : ">";
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    if (opening == "<" && tokens[at] == "(") at = past_closing(tokens, at) - 1;
    if (tokens[at] == opening) ++depth;
    if (tokens[at] == closing && --depth == 0) return at + 1;
  }
  return tokens.size();
}

Tokens inside(Tokens tokens, std::size_t open) {
  const std::size_t end = past_closing(tokens, open);
  return tokens.subspan(open + 1, std::max(end, open + 2) - open - 2);
}

std::string spelt(Tokens tokens) {
  std::string text;
  for (const std::string_view token : tokens) {
    if (!text.empty() && is_word_character(token[0]) &&
        (is_word_character(text.back()) || text.back() == '*'))
      text += ' ';
    text += token;
  }
  return text;
}

WrittenParameter read_parameter(Tokens tokens) {
  const std::size_t end =
      std::ranges::find_if(tokens, [](auto token) { return is_one_of(token, "= [ {"); }) -
      tokens.begin();
  WrittenParameter parameter{.type = spelt(tokens.first(end))};
  if (end < tokens.size() && tokens[end] == "=")
    parameter.default_value = spelt(tokens.subspan(end + 1));
  constexpr std::string_view kNoNames =
      "int long short char float double bool unsigned const __restrict__ __restrict";
  if (end > 0 && is_identifier(tokens[end - 1]) && !is_one_of(tokens[end - 1], kNoNames)) {
    parameter.name = tokens[end - 1];
    parameter.type = spelt(tokens.first(end - 1));
  }
  return parameter;
}

std::vector<WrittenParameter> read_list(Tokens tokens) {
  std::vector<WrittenParameter> list;
  for (std::size_t start = 0, at = 0; start < tokens.size() && spelt(tokens) != "void";
       start = ++at) {
    while (at < tokens.size() && tokens[at] != ",")
      at = is_one_of(tokens[at], "( < [ {") ? past_closing(tokens, at) : at + 1;
    list.push_back(read_parameter(tokens.subspan(start, at - start)));
  }
  return list;
}

void read_body(Tokens tokens, WrittenKernel& kernel) {
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (is_identifier(tokens[at])) kernel.words.emplace(tokens[at]);
    if (tokens[at] == "extern" && tokens[at + 1] == "__shared__") kernel.has_dynamic_shared = true;
    if (is_one_of(tokens[at], "blockIdx threadIdx") && is_one_of(tokens[at + 2], "y z"))
      kernel.dimensions = std::max<std::size_t>(kernel.dimensions, tokens[at + 2] == "y" ? 2 : 3);
  }
}

/// `tokens` reach from the start of the declaration to the end of the body, which opens at `body`.
void read_kernel(std::string_view code, Tokens tokens, std::size_t body, const std::string& scope,
                 Declarations& found) {
  WrittenKernel kernel;
  // Attributes and macros have brackets too, and the parameters are in the last pair.
  std::size_t parameters = 0;
  for (std::size_t at = 1; at < body;
       at = is_one_of(tokens[at], "( <") ? past_closing(tokens, at) : at + 1) {
    if (tokens[at] == "<" && tokens[at - 1] == "template")
      kernel.template_parameters = read_list(inside(tokens, at));
    if (tokens[at] == "(" && is_identifier(tokens[at - 1]) && !tokens[at - 1].starts_with("__"))
      parameters = at;
  }
  if (parameters == 0) return;
  std::size_t name = parameters - 1;
  while (name >= 3 && tokens[name - 1] == ":" && tokens[name - 2] == ":") name -= 3;
  kernel.name = scope + spelt(tokens.subspan(name, parameters - name));
  kernel.start = tokens[0].data() - code.data();
  kernel.name_start = tokens[name].data() - code.data();
  kernel.end = tokens.back().data() + tokens.back().size() - code.data();
  kernel.parameters = read_list(inside(tokens, parameters));
  read_body(tokens, kernel);
  found.kernels.push_back(std::move(kernel));
}

WrittenStruct read_members(Tokens tokens) {
  WrittenStruct written;
  for (std::size_t start = 0, at = 0; at < tokens.size(); start = at) {
    if (tokens[at] == "public") {
      at += 2;
      continue;
    }
    bool is_function = false;
    bool has_value = false;
    while (at < tokens.size() && tokens[at] != ";") {
      const bool lone_colon = tokens[at] == ":" && at > 0 && at + 1 < tokens.size() &&
                              tokens[at - 1] != ":" && tokens[at + 1] != ":";
      if (!is_function && !has_value &&
          (lone_colon || is_one_of(tokens[at], "union alignas __align__ virtual")))
        written.is_plain = false;
      is_function = is_function || (!has_value && is_one_of(tokens[at], "( operator"));
      has_value = has_value || tokens[at] == "=";
      const bool ends_function = is_function && tokens[at] == "{";
      at = is_one_of(tokens[at], "( {") ? past_closing(tokens, at) : at + 1;
      if (ends_function) break;
    }
    const Tokens member = tokens.subspan(start, at - start);
    if (at < tokens.size() && tokens[at] == ";") ++at;
    if (is_function || member.empty() ||
        is_one_of(member[0], "static using typedef friend enum template"))
      continue;
    for (WrittenParameter& each : read_list(member)) written.members.push_back(std::move(each));
  }
  return written;
}

/// `head` is all that stands before the opening brace, and `tail` the token after the closing one.
void read_definition(Tokens head, Tokens body, std::string_view tail, Declarations& found) {
  std::size_t at = head[0] == "template" && head.size() > 1 ? past_closing(head, 1)
                   : head[0] == "typedef"                   ? 1
                                                            : 0;
  if (at >= head.size() || !is_one_of(head[at], "struct enum")) return;
  const bool is_enum = head[at] == "enum";
  std::vector<std::string> names;
  if (head[0] == "typedef") names.emplace_back(tail);
  for (++at; at < head.size() && head[at] != ":";
       at = is_one_of(head[at], "( <") ? past_closing(head, at) : at + 1) {
    if (is_identifier(head[at]) && std::ranges::count(names, head[at]) == 0)
      names.emplace_back(head[at]);
  }
  WrittenStruct written = read_members(is_enum ? Tokens() : body);
  written.is_plain = written.is_plain && at >= head.size();
  for (const std::string& name : names) {
    if (is_enum) {
      found.enums.insert(name);
    } else if (!found.structs.try_emplace(name, written).second) {
      found.structs[name].is_plain = false;  // two of one name, and no telling which is meant
    }
  }
}

}  // namespace

void read_declarations(std::string_view code, Declarations& found) {
  const std::vector<std::string_view> all = without_directives(code);
  const Tokens tokens(all);
  std::vector<std::string> scopes{""};
  for (std::size_t start = 0, at = 0; at < tokens.size();) {
    if (!is_one_of(tokens[at], "; { }")) {
      at = tokens[at] == "(" ? past_closing(tokens, at) : at + 1;
      continue;
    }
    const Tokens head = tokens.subspan(start, at - start);
    const auto keyword = std::ranges::find(head, "namespace");
    std::size_t next = at + 1;
    if (tokens[at] == "}" && scopes.size() > 1) scopes.pop_back();
    if (tokens[at] == "{" && (keyword != head.end() || (!head.empty() && head.back()[0] == '"'))) {
      const std::string name = keyword != head.end() ? spelt({keyword + 1, head.end()}) : "";
      scopes.push_back(scopes.back() + (name.empty() ? "" : name + "::"));
    } else if (tokens[at] == "{") {
      next = past_closing(tokens, at);
      if (std::ranges::count(head, "__global__") > 0) {
        read_kernel(code, tokens.subspan(start, next - start), at - start, scopes.back(), found);
      } else if (!head.empty()) {
        read_definition(head, inside(tokens, at), next < tokens.size() ? tokens[next] : "", found);
      }
    }
    start = at = next;
  }
}

}  // namespace launchtune
