#include "results/analysis/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/gpu_limits.h"
#include "base/text.h"
#include "results/analysis/evidence.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"
#include "results/analysis/residency.h"

namespace launchtune {
namespace {

/// A unit that is busy for this percentage of the time has little left to give.
constexpr double kSaturated = 75;
/// A share, in percent, of traffic or of cycles that is worth naming.
constexpr double kNotable = 25;

/// One diagnosis, with all that its rules may ask.
struct Subject {
  const Row& row;
  Evidence seen;
  bool counted;
  double us;
  int blocks_per_sm;
  const Ladder* ladder;  ///< Null for a step, since a ladder's shape speaks of its top.

  [[nodiscard]] std::int64_t resident_threads() const {
    return blocks_per_sm * volume(row.configuration.block);
  }
  /// The threads in a warp, on average.
  [[nodiscard]] double lanes() const {
    return static_cast<double>(volume(row.configuration.block)) /
           static_cast<double>(warps_in(row.configuration.block));
  }
  [[nodiscard]] bool has_shape(LadderShape shape) const {
    return ladder != nullptr && ladder->verdict && ladder->verdict->shape == shape;
  }
  /// The ladder is an experiment, so it outranks what the counters suggest.
  [[nodiscard]] bool has_warps_enough() const {
    return has_shape(LadderShape::saturates) || has_shape(LadderShape::slower);
  }
};

struct Case {
  const Subject& it;
  const std::vector<Subject>& all;  ///< The recommended row comes first.
  int sms;
  std::optional<double> empty_launch_us;  ///< In the recommended row's grid.
};

using Found = std::optional<Finding>;

Found spills(const Case& c) {
  const Resources& code = *c.it.row.resources;
  if (const std::optional<double> share = c.it.seen.local_share) {
    if (*share < kNotable || !c.it.seen.memory_matters()) return std::nullopt;
    if (code.spill_store_bytes == 0) {
      return Finding{"local_memory",
                     fmt::format("Local arrays{} or calls take {} bytes a thread, and make {:.0f}% "
                                 "of all loaded sectors.",
                                 code.knows_spills() ? "" : ", spills", code.local_bytes, *share)};
    }
    return Finding{"spills",
                   fmt::format("Register spills: with {} registers it stores {} bytes a thread to "
                               "local memory, which makes {:.0f}% of all loaded sectors.",
                               code.registers, code.spill_store_bytes, *share)};
  }
  // The compiler's count cannot tell how often a spill runs, so it takes a large one and a large
  // loss.
  const Subject& best = c.all.front();
  if (code.spill_store_bytes < best.row.resources->spill_store_bytes + 64 ||
      c.it.us < 1.25 * best.us)
    return std::nullopt;
  return Finding{
      "spills",
      fmt::format("Probably register spills: with {} registers it stores {} bytes a thread to "
                  "local memory, against {} for the recommended row.",
                  code.registers, code.spill_store_bytes, best.row.resources->spill_store_bytes)};
}

/// A thread moves at most 16 bytes at once, so coalesced access stays near half a sector and an
/// eighth of a cache line for each thread. Lines show scattered loads even where broadcast ones
/// dilute the average.
bool loads_are_scattered(const Subject& it) {
  return it.seen.sectors_per_load >= 4 && (it.seen.sectors_per_load > 0.6 * it.lanes() ||
                                           it.seen.lines_per_load > 0.25 * it.lanes());
}

/// A faster launch of the same code, with fewer resident threads and more hits in L1. Another block
/// also has another pattern of access, so it counts only where every thread reads lines of its own.
const Subject* roomier_launch(const Case& c) {
  const Subject* found = nullptr;
  for (const Subject& other : c.all) {
    const bool same_block = other.row.configuration.block == c.it.row.configuration.block;
    if (!c.it.seen.l1_hits || other.seen.l1_hits < *c.it.seen.l1_hits + 10 ||
        other.us * 1.1 > c.it.us || other.resident_threads() >= c.it.resident_threads() ||
        other.row.resources->code_hash != c.it.row.resources->code_hash) {
      continue;
    }
    if (same_block || (found == nullptr && loads_are_scattered(c.it))) found = &other;
  }
  return found;
}

Found scattered_access(const Case& c) {
  const Evidence& seen = c.it.seen;
  const bool scattered = loads_are_scattered(c.it);
  if (const Subject* other = roomier_launch(c)) {
    const std::string cause =
        scattered ? fmt::format(" from uncoalesced access: a load touches {:.0f} sectors, and",
                                *seen.sectors_per_load)
                  : ":";
    return Finding{"cache_thrashing",
                   fmt::format("Cache thrashing{} L1's hit rate falls from {:.0f}% with {} "
                               "resident threads to {:.0f}% with {}.",
                               cause, *other->seen.l1_hits, other->resident_threads(),
                               *seen.l1_hits, c.it.resident_threads())};
  }
  if (!c.it.seen.memory_matters()) return std::nullopt;
  if (scattered) {
    const std::string hits =
        seen.l1_hits ? fmt::format(", and {:.0f}% of sectors hit in L1", *seen.l1_hits) : "";
    return Finding{"uncoalesced",
                   fmt::format("Loads are uncoalesced, at {:.0f} sectors a request{}.",
                               *seen.sectors_per_load, hits)};
  }
  if (seen.sectors_per_store < std::max(4.0, 0.6 * c.it.lanes())) return std::nullopt;
  return Finding{"uncoalesced", fmt::format("Stores are uncoalesced, at {:.0f} sectors a request.",
                                            *seen.sectors_per_store)};
}

Found extra_traffic(const Case& c) {
  const Subject& best = c.all.front();
  if (!c.it.seen.memory_matters() || !(best.seen.global_sectors > 0) ||
      c.it.seen.global_sectors < 2 * *best.seen.global_sectors || c.it.us < 1.25 * best.us)
    return std::nullopt;
  return Finding{
      "extra_traffic",
      fmt::format(
          "It loads and stores {:.1f}x as many sectors of global memory as the recommended row.",
          *c.it.seen.global_sectors / *best.seen.global_sectors)};
}

Found bank_conflicts(const Case& c) {
  const Evidence& seen = c.it.seen;
  const bool uses_shared =
      c.it.row.resources->static_shared_bytes + c.it.row.dynamic_shared_bytes > 0;
  if (!uses_shared || seen.conflict_share < kNotable || seen.l1 < 2 * kNotable) return std::nullopt;
  return Finding{"bank_conflicts", fmt::format("Bank conflicts take {:.0f}% of the cycles of "
                                               "shared memory's data path, which is {:.0f}% busy.",
                                               *seen.conflict_share, *seen.l1)};
}

Found divergence(const Case& c) {
  const std::optional<double> threads = c.it.seen.threads_per_instruction;
  if (!threads || *threads > 0.7 * c.it.lanes()) return std::nullopt;
  return Finding{"divergence", fmt::format("Divergent branches: an instruction runs for {:.0f} of "
                                           "a warp's {:.0f} threads, on average.",
                                           *threads, c.it.lanes())};
}

Found saturated_unit(const Case& c) {
  const Evidence& seen = c.it.seen;
  const BusyUnit busiest = seen.units()[0];
  const double most = busiest.percent.value_or(0);
  if (most < kSaturated) return std::nullopt;
  const bool has_room = c.it.has_shape(LadderShape::rising);
  const char* state = has_room ? "nearly saturated" : "saturated";
  if (seen.dram >= kSaturated) {
    const std::string rate =
        seen.dram_gb_per_s ? fmt::format(" ({:.0f} GB/s)", *seen.dram_gb_per_s) : "";
    return Finding{"bandwidth",
                   fmt::format("Memory bandwidth is {}: DRAM runs at {:.0f}% of its peak{}.",
                               has_room ? state : "already saturated", *seen.dram, rate)};
  }
  if (seen.l2 == most || seen.l1 == most) {
    return Finding{"cache_bandwidth",
                   fmt::format("The data path of {} is {}, at {:.0f}% of its peak.", busiest.name,
                               state, most)};
  }
  return Finding{"compute", fmt::format("Compute is {}: {} in {:.0f}% of cycles.", state,
                                        seen.issue == most ? "the schedulers issue an instruction"
                                                           : busiest.name + " is busy",
                                        most)};
}

Found launch_cost(const Case& c) {
  if (&c.it != c.all.data() || c.empty_launch_us < 0.7 * c.it.us) return std::nullopt;
  return Finding{"launch_cost", fmt::format("Starting the blocks takes most of the time: an empty "
                                            "kernel in this grid takes {:.1f} us of the {:.1f}.",
                                            std::min(*c.empty_launch_us, c.it.us), c.it.us)};
}

Found grid_size(const Case& c) {
  const double each = waves_of(c.it.row, 1, c.sms);
  const double blocks = each * c.sms;
  if (each < 0.9) {
    return Finding{"small_grid",
                   fmt::format("The grid is too small: with {}, {:.0f} of the {} SMs stay idle.",
                               counted(std::llround(blocks), "block"), c.sms - blocks, c.sms)};
  }
  if (std::ceil(each) > 1.2 * each) {
    return Finding{"partial_wave",
                   fmt::format("The {:.0f} blocks do not spread evenly over {} SMs: the busiest "
                               "gets {:.0f}, and the average is {:.1f}.",
                               blocks, c.sms, std::ceil(each), each)};
  }
  // Empty places for blocks cost nothing where more warps would not help.
  const double waves = each / c.it.blocks_per_sm;
  if (waves / std::ceil(waves) > 0.75 || c.it.has_warps_enough() || saturated_unit(c) || spills(c))
    return std::nullopt;
  if (waves < 1) {
    return Finding{
        "small_grid",
        fmt::format(
            "The grid is too small to fill the GPU: its {:.0f} blocks are {:.2f} of a wave.",
            blocks, waves)};
  }
  return Finding{
      "partial_wave",
      fmt::format(
          "The grid is {:.2f} waves, so in the last one {:.0f}% of the block slots are empty.",
          waves, 100 * (std::ceil(waves) - waves))};
}

Found latency(const Case& c) {
  const Subject& it = c.it;
  const std::initializer_list<std::string_view> reasons{"long_scoreboard", "short_scoreboard",
                                                        "wait"};
  if (it.has_warps_enough() || saturated_unit(c) || !it.seen.has_main_units() ||
      it.seen.stalled_on(reasons) < 2 * kNotable) {
    return std::nullopt;
  }
  // Warps that wait for spilled or thrashed data are a symptom, and more of them would make it
  // worse.
  if (!it.has_shape(LadderShape::rising) && (spills(c) || scattered_access(c) || extra_traffic(c)))
    return std::nullopt;
  const Stall& worst = *std::ranges::find_if(it.seen.stalls, [&](const Stall& stall) {
    return std::ranges::count(reasons, stall.reason) > 0;
  });
  const bool is_rising = it.has_shape(LadderShape::rising);
  const bool is_full = resident_occupancy(it.row, c.sms) >= 1;
  return Finding{
      "latency",
      fmt::format("{}: warps spend {:.0f}% of their time waiting for {}, and "
                  "only {:.0f}% of issue slots are used.{}",
                  is_rising && !is_full ? "Too few warps to hide latency" : "Latency is not hidden",
                  worst.percent, worst.words, *it.seen.issue,
                  !is_rising || !is_full ? ""
                  : worst.reason == "long_scoreboard"
                      ? " The SM is full, so give each thread more loads in flight."
                      : " The SM is full, so give each thread more independent work.")};
}

Found barriers(const Case& c) {
  const double percent = c.it.seen.stalled_on({"barrier"});
  if (percent < kNotable || saturated_unit(c) || !c.it.seen.has_main_units()) return std::nullopt;
  return Finding{"barriers",
                 fmt::format("Warps spend {:.0f}% of their time waiting at barriers.", percent)};
}

Found block_count(const Case& c) {
  const Residency& fit = *c.it.row.residency;
  if (c.it.blocks_per_sm < fit.blocks_per_sm || fit.occupancy >= 1 ||
      std::ranges::count(fit.limiter, "blocks") == 0 ||
      waves_of(c.it.row, fit.blocks_per_sm, c.sms) < 1) {
    return std::nullopt;
  }
  return Finding{
      "block_limit",
      fmt::format(
          "An SM holds at most {} blocks, which keeps blocks of {} threads to {:.0f}% occupancy.",
          fit.blocks_per_sm, volume(c.it.row.configuration.block), 100 * fit.occupancy)};
}

Finding no_cause(const Subject& it) {
  if (!it.counted) return {"unknown", "Without counters, nothing shows a cause."};
  std::vector<std::string> figures;
  if (const BusyUnit busiest = it.seen.units()[0]; busiest.percent) {
    figures.push_back(
        fmt::format("the busiest unit is {} ({:.0f}%)", busiest.name, *busiest.percent));
  }
  if (!it.seen.stalls.empty()) {
    figures.push_back(fmt::format("warps wait most for {} ({:.0f}%)", it.seen.stalls[0].words,
                                  it.seen.stalls[0].percent));
  }
  return {"none", fmt::format("The counters show no clear cause{}{}.", figures.empty() ? "" : ": ",
                              join(figures, ", "))};
}

/// Causes come before the symptoms that they bring: spills also saturate a cache.
constexpr std::array kRules{spills,     scattered_access, extra_traffic, bank_conflicts,
                            divergence, saturated_unit,   launch_cost,   grid_size,
                            latency,    barriers,         block_count};

Subject subject_of(const Sweep& sweep, const Diagnosis& diagnosis) {
  const Row& row = sweep.rows[diagnosis.row];
  const Step* step = diagnosis.step ? &sweep.step_at(*diagnosis.step) : nullptr;
  const bool is_winner =
      !winning_step(sweep) && are_twins(sweep, diagnosis.row, sweep.verdict->best);
  const Ladder* ladder = is_winner ? deciding_ladder(sweep) : ladder_of(sweep, diagnosis.row);
  return {row,
          evidence_from(diagnosis.counters),
          !diagnosis.counters.empty(),
          step != nullptr ? step->time->median : row.time->median,
          step != nullptr ? step->blocks_per_sm : row.residency->blocks_per_sm,
          step != nullptr ? nullptr : ladder};
}

}  // namespace

void diagnose(Sweep& sweep, int sms) {
  std::vector<Subject> subjects;
  subjects.reserve(sweep.diagnoses.size());
  for (const Diagnosis& diagnosis : sweep.diagnoses)
    subjects.push_back(subject_of(sweep, diagnosis));
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    std::vector<Finding>& findings = sweep.diagnoses[i].findings;
    findings.clear();
    for (const auto rule : kRules) {
      if (Found found = rule({subjects[i], subjects, sms, sweep.empty_launch_us}))
        findings.push_back(std::move(*found));
    }
    if (findings.empty()) findings.push_back(no_cause(subjects[i]));
  }
}

Run explained_afresh(Run run) {
  for (Sweep& sweep : run.sweeps) {
    if (!sweep.verdict || run.environment.sms <= 0) continue;
    judge_ladders(sweep);
    diagnose(sweep, *run.environment.sms);
  }
  return run;
}

}  // namespace launchtune
