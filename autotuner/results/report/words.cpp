#include "results/report/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "results/analysis/clearance.h"
#include "results/analysis/ladder.h"
#include "results/analysis/rejections.h"
#include "results/report/audit_words.h"
#include "results/report/cache_words.h"
#include "results/report/explanation.h"
#include "results/report/occupancy_words.h"

namespace launchtune {
namespace {

std::string loss_of(const Row& row, const Row& against) {
  return describe_loss(row.time->median / against.time->median);
}

std::string recommendation(const Sweep& sweep, const Verdict& verdict) {
  const Row& best = sweep.rows[verdict.best];
  const Row& baseline = sweep.rows[sweep.baseline];
  std::string time = describe_time(best.time->median);
  if (sweep.bytes || sweep.operations)
    time += " (" + describe_throughput(sweep, best.time->median) + ")";
  const bool beaten = winning_step(sweep).has_value();
  if (verdict.best == sweep.baseline && beaten)
    return fmt::format("Without a limit, keep the baseline ({}): {}.", describe_row(best), time);
  if (verdict.best == sweep.baseline && (has_weak_check(sweep) || verdict.chosen_in_program))
    return fmt::format("Keep the baseline ({}): {}.", describe_row(best), time);
  if (verdict.best == sweep.baseline) {
    return fmt::format("Keep the baseline ({}): {}. {}", describe_row(best), time,
                       best.rank > 1
                           ? "-maxrregcount gains too little to be worth a flag on the whole file."
                           : "No measured configuration is clearly faster.");
  }
  std::string use = (beaten ? "Without a limit, use " : "Use ") + describe_choice(best);
  if (best.dynamic_shared_bytes > 0)
    use += fmt::format(" ({} bytes of dynamic shared memory)", best.dynamic_shared_bytes);
  if (!verdict.speedup) {
    return fmt::format("{}: {}. The baseline ({}) has no time: {}.", use, time,
                       describe_row(baseline), name_of(baseline.status));
  }
  if (verdict.chosen_in_program && baseline.time) {
    return fmt::format("{}, as chosen in the program. Alone it takes {}, and the baseline ({}) {}.",
                       use, time, describe_row(baseline), describe_time(baseline.time->median));
  }
  return fmt::format("{}: {}, {:.2f}x faster than the baseline ({}).", use, time, *verdict.speedup,
                     describe_row(baseline));
}

std::string shipped_sentence(const Sweep& sweep) {
  const Row& row = sweep.rows[sweep.shipped->row];
  const std::string what = fmt::format("The shipped configuration ({})", describe_shipped(sweep));
  if (!row.time) return fmt::format("{} has no time: {}.", what, name_of(row.status));
  const auto [least, most] = std::ranges::minmax(sweep.shipped->worker_us);
  return fmt::format("{} takes {}. The medians of {} workers lie within {:.1f}%.", what,
                     describe_time(row.time->median), sweep.shipped->worker_us.size(),
                     100 * (most / least - 1));
}

std::string sample_sentence(const Run& run, const Sweep& sweep) {
  const Search& search = *sweep.search;
  const std::string share =
      fmt::format("{} of the {} configurations ({:.2g}%)", sweep.rows.size(), search.space,
                  std::min(99.0, 100 * static_cast<double>(sweep.rows.size()) /
                                     static_cast<double>(search.space)));
  if (run.kind == RunKind::plan)
    return fmt::format(
        "It has a budget, so only {} are compiled, at random. --budget none lists all.", share);
  return fmt::format(
      "The search saw {}, so a faster one may exist (budget {}, strategy {}, seed {}).", share,
      printable(search.budget), printable(search.strategy), search.seed);
}

std::string occupancy_api_sentence(const Sweep& sweep) {
  const std::string pick = fmt::format("cudaOccupancyMaxPotentialBlockSize would pick {} threads",
                                       *sweep.occupancy_api_threads);
  if (!sweep.verdict) return pick + " for the baseline's binary.";
  if (!sweep.verdict->occupancy_api_row && sweep.is_sample())
    return pick + ", which the search did not try with the baseline's settings.";
  if (!sweep.verdict->occupancy_api_row)
    return pick + "; to see what that costs, sweep it with the baseline's settings.";
  const Row& row = sweep.rows[*sweep.verdict->occupancy_api_row];
  const Row& best = sweep.rows[sweep.verdict->best];
  if (!row.time) return fmt::format("{}, which has no time: {}.", pick, name_of(row.status));
  const std::string shape =
      row.configuration.block[0] == volume(row.configuration.block)
          ? ""
          : fmt::format(" (at best, as {})", describe_block(row.configuration.block));
  if (row.rank < best.rank)
    return fmt::format("{}{}: {}, but the check cannot show that it is right.", pick, shape,
                       describe_time(row.time->median));
  return fmt::format("{}{}: {}, {}.", pick, shape, describe_time(row.time->median),
                     row.rank == best.rank ? "which ties with the best" : loss_of(row, best));
}

}  // namespace

std::string describe_block(const Dim3& block) {
  if (block[2] != 1) return fmt::format("{}x{}x{}", block[0], block[1], block[2]);
  return block[1] != 1 ? fmt::format("{}x{}", block[0], block[1]) : std::to_string(block[0]);
}

std::string describe_spills(const Row& row) {
  return row.spill_stores() ? std::to_string(*row.spill_stores()) : "?";
}

std::string describe_row(const Row& row) {
  const Configuration& configuration = row.configuration;
  std::string text = "block " + describe_block(configuration.block);
  if (!configuration.limits_registers()) text += ", no cap";
  for (const IntegerAxis& axis : kIntegerAxes) {
    const std::optional<int> value = configuration.*axis.value;
    if (value) text += fmt::format(", {} {}{}", axis.label, *value, axis.unit);
    if (&axis == &kCapAxis && configuration.over_bounds) text += " over its bounds";
  }
  if (!configuration.parameters.empty())
    text += ", " + printable(to_text(configuration.parameters));
  return text;
}

std::string describe_shipped(const Sweep& sweep) {
  const Row& row = sweep.rows[sweep.shipped->row];
  if (!sweep.shipped->carveout_percent) return describe_row(row);
  return fmt::format("{}, {} shared bytes in a carve-out of {}%", describe_row(row),
                     row.dynamic_shared_bytes, *sweep.shipped->carveout_percent);
}

std::string describe_occupancy(double fraction) {
  return fmt::format("{:.0f}%", std::round(100 * fraction));
}

std::string describe_time(double us) {
  if (us >= 1e6) return fmt::format("{:.2f} s", us / 1e6);
  if (us >= 1e4) return fmt::format("{:.1f} ms", us / 1e3);
  return fmt::format("{:.{}f} us", us, us < 100 ? 1 : 0);
}

std::string describe_loss(double ratio) {
  if (ratio >= 2) return fmt::format("{:.1f}x slower", ratio);
  return fmt::format("{:.{}f}% slower", 100 * (ratio - 1), ratio < 1.05 ? 1 : 0);
}

std::string describe_choice(const Row& row) {
  std::vector<std::string> parts;
  if (!row.configuration.limits_registers()) parts.emplace_back("no register cap");
  if (row.configuration.min_blocks)
    parts.push_back(fmt::format("__launch_bounds__({}, {})", volume(row.configuration.block),
                                *row.configuration.min_blocks));
  if (row.configuration.maxnreg)
    parts.push_back(fmt::format("__maxnreg__({})", *row.configuration.maxnreg));
  if (row.configuration.maxrregcount)
    parts.push_back(fmt::format("-maxrregcount={}", *row.configuration.maxrregcount));
  if (row.configuration.mechanism() == Mechanism::maxrregcount_over_bounds)
    parts.emplace_back(kOverrideFlag);
  for (const IntegerAxis& axis : launch_attributes()) {
    const std::optional<int> value = row.configuration.*axis.value;
    if (!value) continue;
    parts.push_back(fmt::format(fmt::runtime(axis.choice), *value));
    if (axis.value == kWavesAxis.value && row.grid != kUnknownGrid)
      parts.back() += fmt::format(" (here {})", describe_block(row.grid));
  }
  if (!row.configuration.parameters.empty())
    parts.push_back(printable(to_text(row.configuration.parameters)));
  return fmt::format("block {} with {}", describe_block(row.configuration.block),
                     join(parts, " and "));
}

std::string describe_waves(double waves) {
  return waves < 0.1 ? fmt::format("{:.1g}", waves)
                     : fmt::format("{:.{}f}", waves, waves < 10 ? 2 : 0);
}

std::string describe_throughput(const Sweep& sweep, double us) {
  std::vector<std::string> rates;
  for (const auto& [amount, unit] :
       {std::pair(sweep.bytes, "GB/s"), std::pair(sweep.operations, "GFLOP/s")}) {
    if (!amount) continue;
    const double rate = *amount / us / 1e3;
    rates.push_back(rate < 100 ? fmt::format("{:.3g} {}", rate, unit)
                               : fmt::format("{:.0f} {}", rate, unit));
  }
  return join(rates, ", ");
}

std::string describe_machine(const Run& run) {
  const Environment& machine = run.environment;
  return printable(fmt::format("Started {}. {}, CUDA {}{}.", run.started, machine.arch,
                               machine.toolkit,
                               machine.driver.empty() ? "" : ", driver " + machine.driver));
}

std::string sweep_heading(const Run& run, const Sweep& sweep) {
  std::vector<std::string> parts{sweep.kernel};
  if (!sweep.problem.empty()) parts.push_back(to_text(sweep.problem));
  parts.push_back(run.kind == RunKind::plan
                      ? fmt::format("plan for {}, nothing measured", run.environment.arch)
                      : fmt::format("{}, {} cache", run.environment.gpu, sweep.cache));
  return printable(join(parts, "  "));
}

std::vector<std::string> answer(const Run& run, const Sweep& sweep) {
  std::vector<std::string> sentences;
  if (sweep.verdict) {
    if (!sweep.why_one_block.empty())
      sentences.push_back("Could not vary the block: " + printable(sweep.why_one_block) + ".");
    sentences.push_back(winning_step(sweep) ? recommend_step(sweep)
                                            : recommendation(sweep, *sweep.verdict));
    std::ranges::move(cache_sentences(sweep), std::back_inserter(sentences));
    sentences.push_back(occupancy_sentence(run, sweep));
    std::ranges::move(reason_sentences(run, sweep), std::back_inserter(sentences));
    if (sweep.audit) sentences.push_back(check_sentence(sweep));
    if (assumes_its_block(sweep) && !sweep.is_sample()) {
      sentences.emplace_back(
          "No other block passes the output check, so the kernel appears to assume its block size. "
          "If it does not, correct the config's `threads` or `grid`, and its `shared_bytes`.");
    }
    std::ranges::move(rejection_sentences(sweep), std::back_inserter(sentences));
    const auto missing = std::ranges::count(sweep.rows, Status::not_measured, &Row::status);
    if (missing > 0) {
      sentences.push_back(
          fmt::format("This answer is partial: {} of {} configurations were not measured.", missing,
                      sweep.rows.size()));
    }
  } else if (sweep.shipped) {
    sentences = {shipped_sentence(sweep)};
  } else if (run.kind == RunKind::run) {
    sentences = rejection_sentences(sweep);
    const bool has_times = std::ranges::count(sweep.rows, Status::ok, &Row::status) > 0;
    sentences.insert(sentences.begin(),
                     has_times ? "The run was stopped before the finalists were timed, so nothing "
                                 "is recommended. Most of these times rest on one sample."
                               : "No configuration has a verified time, so nothing is ranked.");
  }
  if (sweep.is_sample()) sentences.push_back(sample_sentence(run, sweep));
  if (sweep.occupancy_api_threads && run.kind == RunKind::plan)
    sentences.push_back(occupancy_api_sentence(sweep));
  return sentences;
}

std::vector<std::string> further_answer(const Run& run, const Sweep& sweep) {
  if (!sweep.verdict) return {};
  std::vector<std::string> sentences{
      winning_step(sweep) ? recommendation(sweep, *sweep.verdict) : "", supporting_knee(run, sweep),
      sweep.occupancy_api_threads ? occupancy_api_sentence(sweep) : ""};
  std::erase(sentences, "");
  return sentences;
}

std::string tally(const Sweep& sweep) {
  std::map<Status, std::size_t> counts;
  std::size_t repeats = 0;
  for (const Row& row : sweep.rows) {
    ++counts[row.status];
    if (row.same_as) ++repeats;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(status)));
  std::string text =
      fmt::format("{}: {}.", counted(sweep.rows.size(), "configuration"), join(parts, ", "));
  if (repeats > 0)
    text += fmt::format(" Folded into a row with the same code and launch: {}.", repeats);
  return text;
}

std::vector<std::string> run_notices(const Run& run) {
  std::vector<std::string> notices;
  if (!run.complete) notices.emplace_back("This run is incomplete: it was stopped before its end.");
  if (run.shard) {
    notices.push_back(
        fmt::format("This is shard {}/{}, with {} of {}. `launchtune merge` joins the shards.",
                    run.shard->number, run.shard->count, run.sweeps.size(),
                    counted(run.shard->suite_sweeps, "sweep")));
  }
  for (const std::string& warning : run.warnings) notices.push_back(printable(warning));
  return notices;
}

}  // namespace launchtune
