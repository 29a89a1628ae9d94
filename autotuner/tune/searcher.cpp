#include "tune/searcher.h"

#include <algorithm>

#include "plan/space/occupancy.h"
#include "tune/audit/sanitizer.h"
#include "tune/search/search.h"
#include "tune/shipped_code.h"

namespace launchtune {
namespace {

constexpr std::size_t kRowsInPlan = 32;
constexpr std::size_t kWidest = 64;
/// What follows a search takes about this long, and as long as so many samples of the best row.
constexpr double kAftermathS = 0.6;
constexpr double kAftermathSamples = 300;
/// The diagnosis and the timelines add this. Counters may also have a cost for each row.
constexpr double kCountingS = 1;
/// So does building the leading rows again, where the compilers differ.
constexpr double kRebuildingS = 2.5;
/// However short the budget, the search keeps the rest.
constexpr double kMostForAftermath = 0.7;

template <class Read>
std::vector<double> column_of(const Space& space, Read read) {
  std::vector<double> values;
  values.reserve(space.pool.size());
  for (const Candidate& candidate : space.pool)
    values.push_back(static_cast<double>(read(candidate)));
  return values;
}

SearchSpace search_space_of(const Space& space) {
  using Kind = SearchSpaceBuilder::Kind;
  SearchSpaceBuilder builder;
  for (std::size_t axis = 0; axis < 3; ++axis)
    builder.add(column_of(space, [&](const Candidate& each) { return each.block.at(axis); }),
                Kind::size);
  for (const IntegerAxis& axis : kIntegerAxes) {
    const auto read = [&](const Candidate& each) {
      return (each.*axis.value).value_or(axis.unset);
    };
    builder.add(column_of(space, read), Kind::ordered);
  }

  const auto is_number = [](const Choice& choice) {
    return std::isfinite(Bounds::of(choice.value).most);
  };
  for (std::size_t axis = 0; axis < space.parameter_values.size(); ++axis) {
    const std::vector<Choice>& values = space.parameter_values[axis];
    const bool numeric = std::ranges::all_of(values, is_number);
    const auto read = [&](const Candidate& each) {
      const Choice& choice = *space.choices(each)[axis];
      if (!numeric)
        return static_cast<double>(std::ranges::find(values, choice.value, &Choice::value) -
                                   values.begin());
      return as_double(is_number(choice) ? choice.value
                                         : values[0].value);  // the baseline may leave it unset
    };
    builder.add(column_of(space, read), numeric ? Kind::size : Kind::unordered);
  }
  return builder.finish();
}

/// Enough to keep the cores busy while a compilation is awaited, but few against a small
/// budget, since a proposal learns nothing from the points under way.
std::size_t width_for(const Budget& budget, unsigned jobs) {
  const std::size_t width = std::min<std::size_t>(jobs + (jobs + 3) / 4, kWidest);
  return budget.evaluations > 0 ? std::clamp<std::size_t>(budget.evaluations / 8, 1, width) : width;
}

/// A point gets its row once its code is compiled, so the rows are in the order of measuring.
class RowEvaluator : public Evaluator {
 public:
  RowEvaluator(Task& task, Screening& screening, const SearchSetting& setting)
      : task_(task),
        plan_(task.plan),
        screening_(screening),
        setting_(setting),
        evaluations_(plan_.kernel().sweep.search.budget.evaluations),
        past_rows_(plan_.rows().size()) {
    const std::vector<Candidate>& pool = plan_.space().pool;
    dictated_.insert(dictated_.end(), task.past.chosen.begin(), task.past.chosen.end());
    for (const Candidate& lead : setting.leads) {
      const std::size_t point = std::ranges::find(pool, lead) - pool.begin();
      if (point < pool.size() && std::ranges::count(dictated_, point) == 0)
        dictated_.push_back(point);
    }
  }

  bool has_budget() override {
    if (begun_ < past_rows_) return true;
    return evaluations_ > 0 ? begun_ < evaluations_ : latency_s_ < seconds_left();
  }

  Begun begin(std::size_t proposed) override {
    const std::size_t number = begun_++;
    const std::size_t point = number < dictated_.size() ? dictated_[number] : proposed;
    const SweepPlan::Prefetched code = plan_.prefetch(point, setting_.queue);
    under_way_.push_back({point, code.build});
    return {point, number < past_rows_ ? plan_.brings_variant(number) : code.is_new};
  }

  std::optional<Finished> finish() override {
    const std::size_t row = plan_.resolved();
    const auto next = await_next();
    if (next == under_way_.end()) return std::nullopt;
    const UnderWay done = std::move(*next);
    under_way_.erase(next);
    if (row >= past_rows_) {
      task_.journal.add_choice(done.point, searched_s());
      plan_.admit(done.point, setting_.queue);
    }

    const std::optional<double> us = measure(row);
    if (row > 0 && row < past_rows_) catching_up_s_ = setting_.since_start.seconds();
    latency_s_ += (done.since_begun.seconds() - latency_s_) / 8;
    setting_.feedback.progress(plan_.label(), "searching", times_.size(),
                               evaluations_ > 0 ? evaluations_ : expected_rows());
    return Finished{done.point, us};
  }

 private:
  struct UnderWay {
    std::size_t point = 0;
    Build build;
    Stopwatch since_begun;
  };

  /// Against the clock, it is whichever is compiled first, or none once the time is up. Otherwise
  /// it is the oldest, so that a seed gives the same rows whichever compiler finishes first.
  std::deque<UnderWay>::iterator await_next() {
    if (evaluations_ > 0 || plan_.resolved() < past_rows_) return under_way_.begin();
    const auto first_ready = [&] {
      return std::ranges::find_if(under_way_,
                                  [](const auto& each) { return each.build.is_ready(); });
    };
    setting_.queue.wait_until([&] { return first_ready() != under_way_.end(); }, seconds_left());
    return seconds_left() > 0 ? first_ready() : under_way_.end();
  }

  std::optional<double> measure(std::size_t row) {
    std::optional<double> us;
    if (plan_.resolve_next()) {
      const ScopeTimer timer(measuring_s_);
      us = screening_.look_at(row);
    }
    if (us) counting_rows_s_ += task_.counting_s(*us);
    if (const auto twin = plan_.rows()[row].same_as) us = times_[*twin];
    times_.push_back(us);
    if (us && *us < best_us_.value_or(HUGE_VAL)) {
      best_us_ = us;
      // The winner's second build would otherwise come after the deadline.
      if (evaluations_ == 0) start_shipped_build(plan_, row, setting_.queue, true);
    }
    // Where compiling sets the pace, a batch would otherwise stay out of the journal for long.
    if (since_batch_.seconds() > 1) {
      screening_.end_batch();
      since_batch_ = {};
    }
    return us;
  }

  /// Until the search must end, for all that follows it to fit in the budget.
  [[nodiscard]] double seconds_left() const {
    const bool sanitizes =
        task_.measured.audit->mode != AuditMode::off && plan_.uses_shared_memory(plan_.baseline());
    const double aftermath_s =
        kAftermathS + (task_.reads_counters ? kCountingS : 0) +
        (sanitizes ? SanitizerTests::longest_turn_s(task_.budget_s) : 0) +
        (task_.was_rebuilt || task_.has_doubtful_baseline ? kRebuildingS : 0) +
        (task_.has_doubtful_baseline ? measuring_s_ : 0) +
        kAftermathSamples * screening_.cost_of_sample(best_us_.value_or(0)) / 1e6;
    return task_.budget_s - std::min(aftermath_s, kMostForAftermath * task_.budget_s) -
           counting_rows_s_ - searched_s();
  }

  /// Going over a resumed run's earlier rows is free.
  [[nodiscard]] double searched_s() const {
    return task_.past.searched_s + setting_.since_start.seconds() - catching_up_s_;
  }

  [[nodiscard]] std::size_t expected_rows() const {
    const auto at_this_rate = static_cast<std::size_t>(static_cast<double>(times_.size()) *
                                                       task_.budget_s / searched_s());
    return std::clamp(at_this_rate, times_.size(), plan_.space().pool.size());
  }

  Task& task_;
  SweepPlan& plan_;
  Screening& screening_;
  const SearchSetting& setting_;
  std::size_t evaluations_;
  std::size_t past_rows_;                 ///< The baseline, and those that a resumed run had.
  std::vector<std::size_t> dictated_{0};  ///< The baseline, the past's choices and the leads.
  std::size_t begun_ = 0;
  std::deque<UnderWay> under_way_;
  std::vector<std::optional<double>> times_;
  std::optional<double> best_us_;
  double latency_s_ = 0;  ///< From a point's beginning to its result, of late.
  double catching_up_s_ = 0;
  double counting_rows_s_ = 0;
  double measuring_s_ = 0;  ///< Spent again if the baseline gets other code, with another time.
  Stopwatch since_batch_;
};

}  // namespace

void search_sweep(Task& task, Screening& screening, const SearchSetting& setting) {
  const SearchSpec& spec = task.plan.kernel().sweep.search;
  const SearchSpace space = search_space_of(task.plan.space());
  RowEvaluator evaluator(task, screening, setting);
  search(*(spec.random ? std::make_unique<Strategy>(space, spec.seed)
                       : make_model_strategy(space, spec.seed)),
         evaluator, width_for(spec.budget, setting.queue.jobs()));
  task.plan.cancel_unused(setting.queue);
  task.plan.close();
}

void admit_sample(SweepPlan& plan, BuildQueue& queue) {
  const SearchSpace space{.size = plan.space().pool.size()};
  Strategy random(space, plan.facts().search->seed);
  random.begin(0);
  plan.mark_as_random();
  const Budget& budget = plan.kernel().sweep.search.budget;
  const std::size_t counted = budget.evaluations > 0 ? budget.evaluations : kRowsInPlan;
  const std::size_t rows = budget.for_whole_run ? counted : std::min(counted, kRowsInPlan);
  while (plan.rows().size() < rows && !random.is_exhausted()) {
    const std::size_t point = random.propose();
    random.begin(point);
    plan.admit(point, queue);
  }
  plan.close();
}

}  // namespace launchtune
