#include "sweep/counting.h"

#include <algorithm>

namespace launchtune {
namespace {

constexpr std::size_t kRowsAtOnce = 96;
/// Past this many lost workers, the profiler is at fault and not a row.
constexpr int kMostLosses = 4;

class Counting {
 public:
  explicit Counting(Rig& rig) : rig_(rig) {}

  /// Throws Error if counters cannot be read.
  void read(SweepPlan& plan, const Progress& progress) {
    std::vector<std::size_t> rows;
    for (std::size_t i = 0; i < plan.sweep.rows.size(); ++i) {
      if (plan.sweep.rows[i].status == Status::ok && !plan.sweep.rows[i].same_as) rows.push_back(i);
    }
    Bench bench(rig_, plan);
    for (std::size_t done = 0; done < rows.size(); done += kRowsAtOnce) {
      progress(plan.sweep, "reading counters", done, rows.size());
      const std::vector<std::size_t> batch(rows.data() + done, rows.data() + std::min(done + kRowsAtOnce, rows.size()));
      if (read_batch(bench, plan, batch) || batch.size() == 1) continue;
      for (const std::size_t row : batch) read_batch(bench, plan, {row});
    }
  }

 private:
  bool read_batch(Bench& bench, SweepPlan& plan, const std::vector<std::size_t>& rows) {
    const Counted counted = bench.count(rows);
    if (!counted.remedy.empty()) throw Error(counted.problem, counted.remedy);
    if (counted.problem.empty()) {
      for (std::size_t i = 0; i < rows.size(); ++i)
        plan.sweep.rows[rows[i]].achieved_occupancy = counted.occupancy.at(i);
      return true;
    }
    if (++losses_ > kMostLosses)
      throw Error(counted.problem, "Check the kernel with compute-sanitizer, or use --counters off.");
    if (rows.size() == 1) {
      plan.sweep.rows[rows[0]].why_no_achieved_occupancy = counted.problem;
      plan.warn("A row that passed its check has no achieved occupancy, because " + counted.problem + ".");
    }
    return false;
  }

  Rig& rig_;
  int losses_ = 0;
};

}  // namespace

std::optional<Error> read_counters(Rig& rig, std::deque<SweepPlan>& plans, const Progress& progress) {
  Counting counting(rig);
  try {
    for (SweepPlan& plan : plans) counting.read(plan, progress);
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

}  // namespace launchtune
