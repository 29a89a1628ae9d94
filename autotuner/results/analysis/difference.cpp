#include "results/analysis/difference.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/analysis/evidence.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"
#include "results/analysis/residency.h"
#include "results/analysis/timeline.h"

namespace launchtune {
namespace {

/// An SM starts a block in about 0.1 us, so blocks that come this fast wait on that.
constexpr double kBriefBlockUs = 0.25;

/// What moved too little to give this share of the gain is not named.
constexpr double kLeastShare = 0.1;

struct Side {
  const Row& row;
  int blocks_per_sm;
  double occupancy;  ///< As the grid and a step's limit allow.
  Evidence seen;
};

Side side_of(const Sweep& sweep, std::size_t index, std::optional<StepIndex> step,
             const Diagnosis* diagnosis, int sms) {
  const Row& row = sweep.rows[index];
  return {row, step ? sweep.step_at(*step).blocks_per_sm : row.residency->blocks_per_sm,
          step ? sweep.step_at(*step).occupancy : resident_occupancy(row, sms),
          diagnosis != nullptr ? evidence_from(diagnosis->counters) : Evidence()};
}

/// Collects what moved, each with the factor by which it did.
class Reasons {
 public:
  Reasons(const Sweep& sweep, int sms)
      : new_(side_of(sweep, winning_row(sweep), winning_step(sweep), diagnosis_of_winner(sweep),
                     sms)),
        old_(side_of(sweep, sweep.baseline, std::nullopt, diagnosis_of_baseline(sweep), sms)),
        deciding_(deciding_ladder(sweep)),
        gain_(gain_over_baseline(sweep).value_or(1)),
        sms_(sms) {
    const Ladder* own = ladder_of(sweep, sweep.baseline);
    if (own != nullptr && own->verdict) old_shape_ = own->verdict->shape;
    const Timeline* now = timeline_of_winner(sweep);
    const Timeline* before = timeline_of_baseline(sweep);
    if (now != nullptr && before != nullptr)
      tails_.emplace(tail_of(now->activity), tail_of(before->activity));
  }

  std::vector<std::string> list() {
    note_spills();
    note_warps();
    note_work();
    if (old_.seen.memory_matters()) note_memory();
    if (sms_ > 0) note_grid();
    if (tails_) note_tail(tails_->first, tails_->second);
    std::erase_if(found_,
                  [&](const Reason& each) { return each.factor < std::pow(gain_, kLeastShare); });
    if (found_.empty()) note_stall();
    std::ranges::stable_sort(found_, std::greater(), &Reason::factor);

    std::vector<std::string> clauses;
    const int registers = new_.row.resources->registers;
    if (new_.row.configuration.limits_registers() && registers > old_.row.resources->registers &&
        new_.row.configuration.parameters == old_.row.configuration.parameters) {
      clauses.push_back(fmt::format("the cap lets the compiler use {} registers, from {}",
                                    registers, old_.row.resources->registers));
    }
    for (Reason& each : found_) clauses.push_back(std::move(each.clause));
    return clauses;
  }

 private:
  struct Reason {
    double factor;
    std::string clause;
  };

  [[nodiscard]] bool winner_lacks_warps() const {
    return deciding_ != nullptr && deciding_->verdict->shape == LadderShape::rising;
  }

  /// Of the baseline, unless either ladder shows that it had enough.
  [[nodiscard]] bool may_lack_warps() const {
    return old_shape_.value_or(LadderShape::rising) == LadderShape::rising &&
           (deciding_ == nullptr || winner_lacks_warps() ||
            deciding_->steps[deciding_->verdict->step].occupancy > old_.occupancy);
  }

  /// `what` has a place for the percentage.
  void note_fall(std::optional<double> Evidence::*count, double least, const char* what) {
    const std::optional<double> now = new_.seen.*count;
    const std::optional<double> before = old_.seen.*count;
    if (now > 0 && before >= least * *now)
      found_.push_back(
          {*before / *now, fmt::format(fmt::runtime(what), 100 - 100 * *now / *before)});
  }

  void note_hits(std::optional<double> Evidence::*rate, const char* cache) {
    const std::optional<double> now = new_.seen.*rate;
    const std::optional<double> before = old_.seen.*rate;
    if (!now || !before || *now < *before + 5) return;
    found_.push_back({(101 - *before) / (101 - *now),
                      fmt::format("{}'s hit rate is {:.0f}%, from {:.0f}%", cache, *now, *before)});
  }

  void note_spills() {
    const std::optional<std::int64_t> now = new_.row.spill_stores();
    const std::optional<std::int64_t> before = old_.row.spill_stores();
    if (!now || before <= now) return;
    // Only the counter shows how often a spill runs.
    const double share = old_.seen.local_share.value_or(50) - new_.seen.local_share.value_or(0);
    if (share < 5) return;
    found_.push_back({101 / (101 - std::min(share, 100.0)),
                      fmt::format("it spills {} bytes a thread, from {}", *now, *before)});
  }

  void note_warps() {
    const double ratio = new_.occupancy / old_.occupancy;
    const bool has_more = ratio > 1.05 && may_lack_warps();
    const bool has_fewer =
        ratio < 0.95 && old_shape_ == LadderShape::slower && !winner_lacks_warps();
    if (!has_more && !has_fewer) return;
    const int registers = new_.row.resources->registers;
    const std::string means =
        has_more && registers < old_.row.resources->registers
            ? fmt::format("with {} registers, from {}, ", registers, old_.row.resources->registers)
            : "";
    found_.push_back({std::max(ratio, 1 / ratio),
                      fmt::format("{}{} warps are resident ({:.0f}%, from {:.0f}%)", means,
                                  has_more ? "more" : "fewer", std::round(100 * new_.occupancy),
                                  std::round(100 * old_.occupancy))});
  }

  void note_work() {
    note_fall(&Evidence::instructions, 1.02, "it executes {:.0f}% fewer instructions");
    const std::optional<double> now = new_.seen.threads_per_instruction;
    const std::optional<double> before = old_.seen.threads_per_instruction;
    if (before > 0 && now >= 1.1 * *before) {
      found_.push_back(
          {*now / *before,
           fmt::format("an instruction runs for {:.0f} threads, from {:.0f}", *now, *before)});
    }
  }

  void note_memory() {
    note_hits(&Evidence::l1_hits, "L1");
    if (old_.seen.dram >= 25) note_hits(&Evidence::l2_hits, "L2");
    note_fall(&Evidence::global_sectors, 1.1, "it touches {:.0f}% fewer sectors of global memory");
    if (old_.seen.l1 >= 50)
      note_fall(&Evidence::l1_cycles, 1.1, "it needs {:.0f}% fewer cycles of L1 and shared memory");
  }

  void note_grid() {
    const auto rounding = [](double count) { return std::ceil(count) / count; };
    const double now = waves_of(new_.row, 1, sms_);
    const double before = waves_of(old_.row, 1, sms_);
    const double waves_now = now / new_.blocks_per_sm;
    const double waves_before = before / old_.blocks_per_sm;
    if (rounding(before) > 1.02 * rounding(now)) {
      found_.push_back(
          {rounding(before) / rounding(now),
           before < 1
               ? fmt::format("its blocks reach {:.0f} SMs, from {:.0f}", std::min(now, 1.0) * sms_,
                             before * sms_)
               : fmt::format("the busiest SM gets {:.0f}% more work than the average, from {:.0f}%",
                             100 * rounding(now) - 100, 100 * rounding(before) - 100)});
    } else if (!tails_ && may_lack_warps() && waves_before > 1 &&
               rounding(waves_before) > 1.05 * rounding(waves_now)) {
      found_.push_back({rounding(waves_before) / rounding(waves_now),
                        fmt::format("its last wave is fuller ({:.2f} waves, from {:.2f})",
                                    waves_now, waves_before)});
    }
    if (before >= 1.5 * now && old_.row.time->median < kBriefBlockUs * before) {
      found_.push_back({before / now, fmt::format("it starts {:.0f} blocks, from {:.0f}",
                                                  now * sms_, before * sms_)});
    }
  }

  void note_tail(const Tail& now, const Tail& before) {
    if (before.lost_share < now.lost_share + 0.015 || before.lost_share >= 1) return;
    found_.push_back({(1 - now.lost_share) / (1 - before.lost_share),
                      fmt::format("it loses {:.0f}% of its time to the tail, from {:.0f}%",
                                  100 * now.lost_share, 100 * before.lost_share)});
  }

  /// Waiting is a symptom, so it is named only where no cause shows. Warps that wait for their turn
  /// are ready.
  void note_stall() {
    std::optional<Reason> most;
    for (const Stall& before : old_.seen.stalls) {
      const auto now = std::ranges::find(new_.seen.stalls, before.reason, &Stall::reason);
      if (before.reason == "not_selected" || now == new_.seen.stalls.end()) continue;
      const double fall = before.percent - now->percent;
      if (fall < (most ? most->factor : 3)) continue;
      most = {fall,
              fmt::format("its warps spend {:.0f}% of their time waiting for {}, from {:.0f}%",
                          now->percent, before.words, before.percent)};
    }
    if (most) found_.push_back(*most);
  }

  Side new_;
  Side old_;
  const Ladder* deciding_;
  std::optional<LadderShape> old_shape_;
  std::optional<std::pair<Tail, Tail>> tails_;  ///< The winner's and the baseline's.
  double gain_;
  int sms_;
  std::vector<Reason> found_;
};

}  // namespace

const Diagnosis* diagnosis_of_winner(const Sweep& sweep) {
  return find_for(sweep, sweep.diagnoses, winning_row(sweep), winning_step(sweep));
}

const Diagnosis* diagnosis_of_baseline(const Sweep& sweep) {
  return find_for(sweep, sweep.diagnoses, sweep.baseline, std::nullopt);
}

bool beats_baseline(const Sweep& sweep) {
  return sweep.rows[sweep.baseline].status == Status::ok && gain_over_baseline(sweep) > 1;
}

std::vector<std::string> reasons_for_win(const Sweep& sweep, int sms) {
  return Reasons(sweep, sms).list();
}

}  // namespace launchtune
