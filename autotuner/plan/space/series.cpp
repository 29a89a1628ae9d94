#include "plan/space/series.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <set>

#include "base/text.h"
#include "plan/spec/limits.h"
#include "results/run.h"

namespace launchtune {
namespace {

using Kind = SeriesItem::Kind;

std::vector<Value> expand_range(const SeriesItem& item, const Bindings& bindings) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max() / 2;
  const bool multiples = item.kind == Kind::multiples;
  const std::int64_t from =
      item.numbers[0].integer(bindings, "`from`", multiples ? 1 : -kLargest, kLargest);
  const std::int64_t to = item.numbers[1].integer(bindings, "`to`", -kLargest, kLargest);
  const std::int64_t stride = item.numbers[2].integer(bindings, multiples ? "`times`" : "`step`",
                                                      multiples ? 2 : 1, kLargest);
  if (to < from)
    throw InputError(item.where, fmt::format("the range from {} to {} is empty", from, to),
                     "Put the lower end in `from`.");
  if (!multiples)
    check_candidate_count(static_cast<double>(to - from) / static_cast<double>(stride), item.where);

  std::vector<Value> values;
  for (std::int64_t value = from; value <= to;
       value = multiples ? value * stride : value + stride) {
    values.emplace_back(value);
    if (multiples && value > to / stride) break;
  }
  return values;
}

std::vector<Value> expand(const SeriesItem& item, const Bindings& bindings) {
  if (item.kind == Kind::text) return {std::string_view(item.text)};
  if (item.kind == Kind::value) return {item.numbers[0].evaluate(bindings)};
  return expand_range(item, bindings);
}

Choice choice_of(const Value& value, const SeriesItem& item) {
  const auto* real = std::get_if<double>(&value);
  if (real != nullptr && !std::isfinite(*real))
    throw InputError(item.where, "this value is infinite", "Give a finite number.");
  if (!item.text.empty()) return {value, item.text};
  return {value, real != nullptr ? to_text(Datum(*real)) : to_text(value)};
}

}  // namespace

Choice expand_choice(const SeriesItem& item, const Bindings& bindings) {
  return choice_of(expand(item, bindings).at(0), item);
}

void check_candidate_count(double count, const Location& where) {
  if (count <= kMostCandidates) return;
  throw InputError(where,
                   fmt::format("the run would have more than {} candidates", kMostCandidates),
                   "Shorten the lists, raise a range's `step`, add conditions under `where`, or "
                   "split the sweep over several runs.");
}

std::vector<Choice> expand_choices(const Series& series, const Bindings& bindings) {
  std::vector<Choice> choices;
  std::set<Value> seen;
  std::size_t written = 0;
  for (const SeriesItem& item : series) {
    const std::vector<Value> values = expand(item, bindings);
    written += values.size();
    check_candidate_count(static_cast<double>(written), item.where);
    for (const Value& value : values) {
      if (series.size() == 1 || seen.insert(value).second)
        choices.push_back(choice_of(value, item));
    }
  }
  return choices;
}

std::vector<std::int64_t> expand_integers(const SeriesItem& item, const Bindings& bindings,
                                          std::string_view what, std::int64_t least,
                                          std::int64_t most, const std::string& remedy) {
  std::vector<std::int64_t> numbers;
  for (const Value& value : expand(item, bindings)) {
    const std::optional<std::int64_t> whole = as_whole(value);
    if (!whole || *whole < least || *whole > most) {
      throw InputError(item.where, fmt::format("{} cannot be {}", what, printable(to_text(value))),
                       remedy);
    }
    numbers.push_back(*whole);
  }
  return numbers;
}

}  // namespace launchtune
