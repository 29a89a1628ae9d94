#include "results/report/comparison_words.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

std::string describe_run(const char* side, const Run& run) {
  return printable(
      fmt::format("{}: a {} of {}{}, {} {}.", side, name_of(run.kind), run.started,
                  run.commit.empty() ? "" : " at " + describe_commit(run.commit),
                  run.kind == RunKind::plan ? "for" : "on",
                  run.kind == RunKind::plan ? run.environment.arch : run.environment.gpu));
}

std::string describe_failure(const Row& row) {
  return printable(
      fmt::format("{}{}{}", name_of(row.status), row.reason.empty() ? "" : ": ", row.reason));
}

std::string what_became_of(const Pair& pair) {
  const auto against_threshold = [&](const char* more) {
    return fmt::format("{}, past the threshold of {:g}%{}", describe_loss(pair.shift->ratio),
                       100 * pair.threshold, more);
  };
  switch (pair.change) {
    case Change::same:
      return pair.changed_output.empty()
                 ? ""
                 : fmt::format("Its output {} has changed.", printable(pair.changed_output));
    case Change::faster:
      return fmt::format("{:.2f}x faster.", 1 / pair.shift->ratio);
    case Change::added:
      return "The base does not have it.";
    case Change::mended:
      return fmt::format("It works now. In the base: {}.", describe_failure(pair.before->row()));
    case Change::doubtful:
      return against_threshold(", but within the noise. `bench --workers 10` would tell.");
    case Change::slower:
      return against_threshold(" and the noise.");
    case Change::spills:
      return "It spills more.";
    case Change::occupancy:
      return "Its occupancy has dropped.";
    case Change::vanished:
      return "The new run does not have it.";
    case Change::broken:
      return fmt::format(
          "{}.{}", describe_failure(pair.after->row()),
          pair.before && !pair.before->is_sound() ? " It failed in the base too." : "");
    case Change::other_output:
      return fmt::format(
          "From the same inputs, its output {} differs from the base's by more than its tolerance. "
          "If that is meant, make this run the base, or add --allow outputs.",
          printable(pair.changed_output));
  }
  return "";
}

std::string exact_time(double us) { return fmt::format("{:.{}f} us", us, us < 100 ? 2 : 1); }

std::string figure_of(const std::optional<Spot>& spot) {
  if (!spot) return "-";
  const Row& row = spot->row();
  if (const std::optional<Timing>& time = spot->time()) return exact_time(time->median);
  if (!spot->is_sound()) return std::string(name_of(row.status));
  return fmt::format("{} regs, {} spilled, {}", row.resources->registers, describe_spills(row),
                     describe_occupancy(row.residency->occupancy));
}

}  // namespace

std::string headline(const Comparison& comparison) {
  const auto count = [&](Change change) {
    return std::ranges::count(comparison.pairs, change, &Pair::change);
  };
  std::vector<std::string> parts;
  for (auto change = static_cast<int>(Change::other_output); change >= 0; --change) {
    const auto each = static_cast<Change>(change);
    if (count(each) > 0)
      parts.push_back(
          fmt::format("{} {}", count(each), replace_all(std::string(name_of(each)), "_", " ")));
  }
  return fmt::format(
      "{}: {}.{}", comparison.failures() > 0 ? "FAIL" : "PASS", join(parts, ", "),
      comparison.next->kind == RunKind::plan ? " These are plans, so nothing was timed." : "");
}

std::vector<std::string> describe_runs(const Comparison& comparison) {
  std::vector<std::string> lines{describe_run("Base", *comparison.base),
                                 describe_run("New", *comparison.next)};
  const std::vector<Difference> changed = machine_differences(*comparison.base, *comparison.next);
  if (!changed.empty()) lines.push_back(fmt::format("Changed: {}.", describe_differences(changed)));
  const auto paired = std::ranges::count_if(comparison.pairs, &Pair::is_paired);
  if (paired > 0) {
    lines.push_back(fmt::format(
        "Paired: for {} of {}, the base's code was timed again, in turns with the new code.",
        paired, counted(comparison.pairs.size(), "kernel")));
  }
  return lines;
}

std::string pair_name(const Pair& pair) {
  const std::string label = printable(label_of(*pair.sweep));
  return pair.role == Role::shipped ? label : fmt::format("{} ({})", label, name_of(pair.role));
}

std::vector<Difference> pair_differences(const Pair& pair) {
  return pair.before && pair.after ? spot_differences(*pair.before, *pair.after)
                                   : std::vector<Difference>();
}

std::string explain_pair(const Pair& pair) {
  std::vector<std::string> sentences{what_became_of(pair)};
  std::vector<Difference> changed = pair_differences(pair);
  std::erase_if(changed, [](const Difference& each) {
    return each.what == "card";
  });  // one warning says so for all
  if (!changed.empty())
    sentences.push_back(fmt::format("Changed: {}.", describe_differences(changed)));
  if (pair.overtaken) {
    const Row& best = pair.sweep->rows[*pair.overtaken];
    sentences.push_back(fmt::format("It is no longer the best: it is {} than {}.",
                                    describe_loss(pair.after->time()->median / best.time->median),
                                    describe_choice(best)));
  }
  std::erase(sentences, "");
  return join(sentences, " ");
}

Table comparison_table(const Comparison& comparison) {
  Table table{{{"kernel"},
               {"configuration"},
               {"base", true},
               {"new", true},
               {"change", true},
               {"95%", true},
               {"result"}}};
  for (const Pair& pair : comparison.pairs) {
    const std::optional<Spot>& either = pair.after ? pair.after : pair.before;
    const std::string before = pair.is_paired()
                                   ? exact_time(pair.after->time()->median / pair.shift->ratio)
                                   : figure_of(pair.before);
    table.rows.push_back(
        {pair_name(pair), either ? describe_spot(*either) : "", before, figure_of(pair.after),
         pair.shift ? describe_shift(pair.shift->ratio) : "",
         pair.shift ? fmt::format("+-{:.1f}%", 100 * pair.shift->margin) : "",
         (pair.fails ? "FAIL: " : "") + replace_all(std::string(name_of(pair.change)), "_", " ")});
  }
  drop_empty_columns(table);
  return table;
}

}  // namespace launchtune
