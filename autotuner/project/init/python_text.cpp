#include "project/init/python_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/spec/expression.h"
#include "plan/spec/limits.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostItems = 100'000;

/// A word, a number, a quoted text or a sign; or an opening bracket with all that it holds.
struct Piece {
  std::string text;
  std::vector<Piece> inside;
  bool spaced = false;  ///< A space comes before it.

  [[nodiscard]] bool is_group() const { return text == "(" || text == "["; }
};
using Pieces = std::span<const Piece>;

[[noreturn]] void not_understood(const std::string& what) { throw InputError({}, what, ""); }

std::vector<Piece> read_pieces(std::string_view& rest, char closer, std::size_t depth) {
  if (depth > kDeepestNesting) not_understood("its brackets nest too deep");
  std::vector<Piece> pieces;
  for (;;) {
    const std::size_t spaces = std::min(rest.find_first_not_of(" \t\r\n"), rest.size());
    rest.remove_prefix(spaces);
    if (rest.empty() || rest[0] == ')' || rest[0] == ']') {
      if ((rest.empty() ? '\0' : rest[0]) != closer) not_understood("its brackets do not match");
      rest.remove_prefix(rest.empty() ? 0 : 1);
      return pieces;
    }
    std::size_t size =
        std::ranges::find_if(rest, [](char c) { return !is_word_character(c) && c != '.'; }) -
        rest.begin();
    if (rest[0] == '"' || rest[0] == '\'')
      size = std::min(rest.find(rest[0], 1), rest.size() - 1) + 1;
    Piece piece{std::string(rest.substr(0, std::max<std::size_t>(size, 1))), {}, spaces > 0};
    rest.remove_prefix(piece.text.size());
    if (piece.is_group())
      piece.inside = read_pieces(rest, piece.text == "(" ? ')' : ']', depth + 1);
    pieces.push_back(std::move(piece));
  }
}

std::vector<Piece> pieces_of(std::string_view text) { return read_pieces(text, '\0', 0); }

std::string text_of(Pieces pieces) {
  std::string text;
  for (const Piece& piece : pieces) {
    text += (piece.spaced && !text.empty() ? " " : "") + piece.text;
    if (piece.is_group()) text += text_of(piece.inside) + (piece.text == "(" ? ")" : "]");
  }
  return text;
}

/// A comma at the end leaves no empty part.
std::vector<Pieces> cut_at(Pieces pieces, std::string_view separator) {
  std::vector<Pieces> parts;
  for (auto start = pieces.begin(); start != pieces.end();) {
    const auto end = std::ranges::find(start, pieces.end(), separator, &Piece::text);
    parts.emplace_back(start, end);
    start = end == pieces.end() ? end : end + 1;
  }
  return parts;
}

class ListReader {
 public:
  std::vector<Datum> sum(Pieces pieces) {
    std::vector<Datum> items;
    for (const Pieces part : cut_at(pieces, "+"))
      std::ranges::move(list(part), std::back_inserter(items));
    return items;
  }

 private:
  void spend() {
    if (++spent_ > kMostItems) not_understood(fmt::format("it has more than {} items", kMostItems));
  }

  Datum scalar(Pieces pieces) {
    spend();
    Scope scope;
    Bindings bindings(scope.size());
    for (const auto& [name, datum] : variables_) {
      scope.add(name, kFromParameters);
      bindings.push_back(value_in(datum));
    }
    const Expression expression(python_to_expression(text_of(pieces), {}), {}, scope,
                                kFromParameters);
    const Value value = expression.evaluate(bindings);
    if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
    if (const auto* text = std::get_if<std::string_view>(&value)) return std::string(*text);
    return as_double(value);
  }

  std::vector<Datum> range(Pieces arguments) {
    std::vector<std::int64_t> numbers;
    for (const Pieces argument : cut_at(arguments, ",")) {
      const Datum number = scalar(argument);
      const auto* whole = std::get_if<std::int64_t>(&number);
      if (whole == nullptr || std::abs(static_cast<double>(*whole)) > 1e18)
        not_understood("a range takes whole numbers");
      numbers.push_back(*whole);
    }
    if (numbers.size() == 1) numbers.insert(numbers.begin(), 0);
    if (numbers.size() == 2) numbers.push_back(1);
    if (numbers.size() != 3 || numbers[2] == 0)
      not_understood("a range takes a start, an end and a step that is not 0");
    std::vector<Datum> items;
    for (std::int64_t i = numbers[0]; numbers[2] > 0 ? i < numbers[1] : i > numbers[1];
         i += numbers[2]) {
      spend();
      items.emplace_back(i);
    }
    return items;
  }

  /// Each of `loops` is "x in xs if a if b".
  void comprehend(Pieces item, std::span<const Pieces> loops, std::vector<Datum>& items) {
    if (loops.empty()) return items.push_back(scalar(item));
    const std::vector<Pieces> clauses = cut_at(loops[0], "if");
    if (clauses.empty() || clauses[0].size() < 3 || clauses[0][1].text != "in" ||
        variables_.size() > kDeepestNesting)
      not_understood("a loop is not of the form `for x in ...`");
    for (const Datum& value : sum(clauses[0].subspan(2))) {
      variables_.emplace_back(clauses[0][0].text, value);
      const auto holds = [&](Pieces clause) { return as_whole(value_in(scalar(clause))) != 0; };
      if (std::all_of(clauses.begin() + 1, clauses.end(), holds))
        comprehend(item, loops.subspan(1), items);
      variables_.pop_back();
    }
  }

  std::vector<Datum> contents(Pieces inside) {
    std::vector<Datum> items;
    if (const std::vector<Pieces> loops = cut_at(inside, "for"); loops.size() > 1) {
      comprehend(loops[0], std::span(loops).subspan(1), items);
    } else {
      for (const Pieces item : cut_at(inside, ",")) items.push_back(scalar(item));
    }
    return items;
  }

  std::vector<Datum> list(Pieces pieces) {
    if (pieces.size() == 1 && pieces[0].is_group()) return contents(pieces[0].inside);
    const std::string function = pieces.size() == 2 && pieces[1].text == "(" ? pieces[0].text : "?";
    if (is_one_of(function, "range np.arange numpy.arange")) return range(pieces[1].inside);
    if (!is_one_of(function, "list tuple sorted"))
      not_understood(quote(text_of(pieces)) + " is not a list, range or comprehension");
    std::vector<Datum> items = cut_at(pieces[1].inside, "for").size() > 1
                                   ? contents(pieces[1].inside)
                                   : sum(pieces[1].inside);
    if (function == "sorted") std::ranges::sort(items);
    return items;
  }

  std::vector<std::pair<std::string, Datum>> variables_;
  std::size_t spent_ = 0;
};

bool ends_operand(const Piece& piece) { return is_one_of(piece.text, "and or not if else ,"); }

/// Replaces the operand at the end of `left` by its comparison with each of the items.
void write_out_membership(std::vector<Piece>& left, Pieces items) {
  const bool negated = !left.empty() && left.back().text == "not";
  if (negated) left.pop_back();
  const auto start = std::find_if(left.rbegin(), left.rend(), ends_operand).base();
  const std::string operand = text_of({start, left.end()});
  std::vector<std::string> tests;
  for (const Datum& item : ListReader().sum(items)) {
    tests.push_back(fmt::format(
        "{} == {}", operand,
        std::holds_alternative<std::string>(item) ? "'" + to_text(item) + "'" : to_text(item)));
  }
  left.erase(start, left.end());
  left.push_back(
      {fmt::format("{}({})", negated ? "not " : "", tests.empty() ? "0" : join(tests, " or ")),
       {},
       true});
}

std::vector<Piece> translated(Pieces pieces, const std::map<std::string, std::string>& spellings) {
  std::vector<Piece> result;
  for (auto piece = pieces.begin(); piece != pieces.end(); ++piece) {
    if (piece->text == "in") {
      const auto end = std::find_if(piece, pieces.end(), ends_operand);
      write_out_membership(result, {piece + 1, end});
      piece = end - 1;
      continue;
    }
    const bool has_brackets =
        !piece->is_group() && piece + 1 != pieces.end() && (piece + 1)->is_group();
    const auto whole =
        has_brackets ? spellings.find(replace_all(text_of({piece, 2}), " ", "")) : spellings.end();
    const auto found = whole != spellings.end() ? whole : spellings.find(piece->text);
    result.push_back({found != spellings.end() ? found->second : piece->text,
                      translated(piece->inside, spellings), piece->spaced});
    if (whole != spellings.end()) ++piece;
  }
  return result;
}

}  // namespace

Value value_in(const Datum& datum) {
  return std::visit([](const auto& held) { return Value(held); }, datum);
}

std::vector<Datum> python_values(const std::string& text) {
  return ListReader().sum(pieces_of(text));
}

std::string python_to_expression(const std::string& text,
                                 const std::map<std::string, std::string>& spellings) {
  return text_of(translated(pieces_of(text), spellings));
}

}  // namespace launchtune
