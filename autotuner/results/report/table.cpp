#include "results/report/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

/// Rows with the same code and launch, shown as one.
struct Fold {
  std::size_t shown = 0;
  std::size_t others = 0;
  bool best = false;
  bool baseline = false;
};

std::vector<Fold> fold_rows(const Sweep& sweep) {
  const auto is_best = [&](std::size_t i) { return sweep.verdict && sweep.verdict->best == i; };
  const auto preference = [&](std::size_t i) {
    return std::make_tuple(!is_best(i), i != sweep.baseline,
                           sweep.rows[i].configuration.limits_registers());
  };
  std::vector<Fold> folds;
  std::map<std::size_t, std::size_t> fold_of_row;
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const Row& row = sweep.rows[i];
    if (row.status != Status::ok && row.status != Status::planned) continue;
    const auto [place, is_new] = fold_of_row.try_emplace(sweep.measured_row(i), folds.size());
    if (is_new) folds.push_back({.shown = i});
    Fold& fold = folds[place->second];
    if (!is_new) ++fold.others;
    if (preference(i) < preference(fold.shown)) fold.shown = i;
    fold.best = fold.best || is_best(i);
    fold.baseline = fold.baseline || i == sweep.baseline;
  }
  std::ranges::stable_sort(folds, {}, [&](const Fold& fold) {
    const Row& row = sweep.rows[fold.shown];
    return std::make_tuple(row.rank, !fold.best, row.time ? row.time->median : 0);
  });
  return folds;
}

std::string note_on(const Fold& fold, const Row& row) {
  std::vector<std::string> notes;
  if (fold.best) notes.emplace_back("recommended");
  if (fold.baseline) notes.emplace_back("baseline");
  if (row.resources->cap_ignored)
    notes.emplace_back(row.configuration.min_blocks ? "min_blocks ignored" : "cap ignored");
  if (row.configuration.mechanism() == Mechanism::maxrregcount_over_bounds)
    notes.emplace_back("over bounds");
  if (row.drops_setmaxnreg) notes.emplace_back("setmaxnreg dropped");
  if (fold.others > 0) notes.push_back(fmt::format("+{} identical", fold.others));
  return join(notes, ", ");
}

/// The same cells for every row. A cell is empty where its column does not apply.
std::vector<std::string> cells_of(const Fold& fold, const Row& row) {
  const std::optional<Timing>& time = row.time;
  const int digits = time && time->median < 100 ? 2 : 1;
  std::vector<std::string> cells{row.rank ? std::to_string(*row.rank) : "",
                                 describe_block(row.configuration.block)};
  for (const IntegerAxis& axis : kIntegerAxes) {
    const std::optional<int> value = row.configuration.*axis.value;
    cells.push_back(value ? fmt::format("{}{}", *value, axis.unit)
                    : &axis == &kCapAxis && !row.configuration.maxnreg ? "none"
                                                                       : "");
  }
  cells.insert(
      cells.end(),
      {printable(to_text(row.configuration.parameters)), std::to_string(row.resources->registers),
       describe_spills(row),
       time ? "" : std::to_string(row.resources->static_shared_bytes + row.dynamic_shared_bytes),
       time ? "" : std::to_string(row.residency->blocks_per_sm),
       describe_occupancy(row.residency->occupancy),
       row.achieved_occupancy ? describe_occupancy(*row.achieved_occupancy) : "",
       printable(join(row.residency->limiter, "+")),
       time ? fmt::format("{:.{}f} us", time->median, digits) : "",
       time ? fmt::format("{:.{}f}-{:.{}f}", time->low, digits, time->high, digits) : "",
       time ? std::to_string(time->samples.size()) : "", note_on(fold, row)});
  return cells;
}

}  // namespace

void drop_empty_columns(Table& table) {
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    if (!std::ranges::all_of(table.rows, [&](const auto& cells) { return cells[column].empty(); }))
      continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (auto& cells : table.rows) cells.erase(cells.begin() + offset);
  }
}

Table ranking_table(const Sweep& sweep, std::size_t most) {
  Table table;
  table.columns = {{"rank", true}, {"block"}};
  for (const IntegerAxis& axis : kIntegerAxes) table.columns.push_back({axis.label, true});
  table.columns.insert(table.columns.end(), {{"parameters"},
                                             {"regs", true},
                                             {"spills", true},
                                             {"shared", true},
                                             {"blocks", true},
                                             {"occupancy", true},
                                             {"achieved", true},
                                             {"limiter"},
                                             {"time", true},
                                             {"95%", true},
                                             {"n", true},
                                             {"note"}});
  for (const Fold& fold : fold_rows(sweep)) {
    if (table.rows.size() < most || fold.best || fold.baseline) {
      table.rows.push_back(cells_of(fold, sweep.rows[fold.shown]));
    } else {
      ++table.left_out;
    }
  }
  drop_empty_columns(table);
  return table;
}

Failures failures(const Sweep& sweep, std::size_t most_each, bool with_unlaunchable) {
  Failures result;
  for (const Status status : {Status::wrong_result, Status::crashed, Status::timed_out,
                              Status::compile_error, Status::not_measured, Status::unlaunchable}) {
    if (status == Status::unlaunchable && !with_unlaunchable) break;
    std::vector<const Row*> firsts;
    std::map<std::string_view, std::size_t> count_of;
    for (const Row& row : sweep.rows) {
      if (row.status == status && count_of[row.reason]++ == 0) firsts.push_back(&row);
    }
    for (std::size_t i = 0; i < firsts.size(); ++i) {
      const std::size_t count = count_of[firsts[i]->reason];
      if (i >= most_each) {
        result.left_out += count;
        continue;
      }
      result.lines.push_back(fmt::format("{}: {}{}: {}", name_of(status), describe_row(*firsts[i]),
                                         count > 1 ? fmt::format(" (and {} more)", count - 1) : "",
                                         printable(firsts[i]->reason)));
    }
  }
  return result;
}

}  // namespace launchtune
