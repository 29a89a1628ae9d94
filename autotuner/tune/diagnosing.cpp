#include "tune/diagnosing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "results/analysis/diagnosis.h"
#include "results/analysis/evidence.h"
#include "tune/counting.h"

namespace launchtune {
namespace {

/// The two ways see different launches, in different states of the cache.
constexpr double kLargestGap = 0.1;
/// And the sampled launch may be its code's first, whose warps wait so long for instructions.
constexpr double kFirstLaunchUs = 1;

using CounterValues = std::vector<std::map<std::string, double>>;

/// What is profiled of one sweep.
struct Inquiry {
  Task* task;
  std::vector<Diagnosis> subjects;
  std::vector<OccupancyReading> unread;

  [[nodiscard]] std::vector<std::string> metrics() const {
    return profiled_metrics(task->plan.kernel().measure);
  }

  /// The subjects', and then the others.
  [[nodiscard]] std::vector<Launch> launches() const {
    std::vector<Launch> all;
    all.reserve(subjects.size() + unread.size());
    for (const Diagnosis& each : subjects) all.push_back(launch_of(*task, {each.row, each.step}));
    for (const OccupancyReading& each : unread) all.push_back(launch_of(*task, each));
    return all;
  }

  /// What it holds while another sweep's buffers are open. Some memory cannot be held at all.
  [[nodiscard]] double bytes_aside() const {
    const BufferSet& buffer_set = task->plan.buffer_set();
    double bytes = buffer_set.registration.library.empty() ? 0 : HUGE_VAL;
    for (const Buffer& buffer : buffer_set.buffers)
      bytes += buffer.fixed_at != 0 ? HUGE_VAL : 3 * static_cast<double>(buffer.bytes());
    return bytes;
  }
};

bool has_samples(const Task& task) {
  return std::ranges::any_of(task.measured.readings, &OccupancyReading::is_sampled);
}

/// Takes the profiler's achieved occupancy out of the counters, unless the user asked for it.
void confirm_samples(const Sweep& sweep, std::vector<Diagnosis>& profiled, Task& task) {
  std::vector<double> gaps;
  bool agrees = true;
  for (Diagnosis& each : profiled) {
    const auto counter = each.counters.find(kAchievedOccupancy);
    if (counter == each.counters.end()) continue;
    const Row& row = sweep.rows[each.row];
    if (const std::optional<double> sampled =
            each.step ? sweep.step_at(*each.step).achieved_occupancy : row.achieved_occupancy) {
      gaps.push_back(std::abs(*sampled - counter->second / 100));
      agrees = agrees && gaps.back() <= kLargestGap + kFirstLaunchUs / row.time->median;
    }
    if (std::ranges::count(each.requested, kAchievedOccupancy) == 0) each.counters.erase(counter);
  }
  if (gaps.empty() || !has_samples(task)) return;

  Measurements& measured = task.measured;
  measured.largest_gap = std::round(1e5 * std::ranges::max(gaps)) / 1e5;
  if (agrees) return;
  measured.why_no_sampling = "its readings disagreed with the range profiler's";
  std::erase_if(measured.readings, [](const OccupancyReading& each) { return each.is_sampled; });
}

/// `values` has one entry for each of its launches, or none, because of `problem`.
void conclude(Inquiry& inquiry, CounterValues values, const std::string& problem) {
  Task& task = *inquiry.task;
  const MeasureSpec& measure = task.plan.kernel().measure;
  values.resize(inquiry.subjects.size() + inquiry.unread.size());
  auto next = values.begin();
  for (Diagnosis& each : inquiry.subjects) {
    each.counters = std::move(*next++);
    if (each.counters.empty())
      each.why_no_counters = problem.empty() ? "CUPTI gave no values" : problem;
    for (const MetricSpec& metric : measure.metrics) {
      if (std::ranges::count(each.requested, metric.name) == 0)
        each.requested.push_back(metric.name);
    }
  }
  confirm_samples(build_sweep(task.plan, task.measured), inquiry.subjects, task);
  if (measure.diagnosis) task.measured.diagnoses = inquiry.subjects;

  std::vector<OccupancyReading> found;
  for (const OccupancyReading& each : inquiry.unread) {
    const std::map<std::string, double>& counters = *next++;
    if (const auto percent = counters.find(kAchievedOccupancy); percent != counters.end())
      found.push_back({each.row, each.step, std::round(percent->second * 1e3) / 1e5});
  }
  std::ranges::copy(found, std::back_inserter(task.measured.readings));
  task.journal.add_counts(found);
}

void profile_alone(WorkerHandle& worker, Inquiry& inquiry) {
  Task& task = *inquiry.task;
  Profiled profiled;
  try {
    profiled = KernelRunner(worker, task.plan, task.measured)
                   .profile(inquiry.launches(), inquiry.metrics());
  } catch (const DeviceLost& lost) {
    if (!std::exchange(inquiry.unread, {}).empty()) return profile_alone(worker, inquiry);
    profiled = {{},
                lost_under_profiler(lost),
                "Check the kernel with compute-sanitizer, or use --no-diagnosis."};
  }
  if (!profiled.problem.empty() && task.plan.kernel().measure.diagnosis) {
    task.measured.warn(
        fmt::format("The diagnosis has no counters: {}. {}", profiled.problem, profiled.remedy));
  }
  conclude(inquiry, std::move(profiled.values), profiled.problem);
}

/// A pass costs much the same for many launches as for few. Returns false if anything goes wrong,
/// since it is then not known which sweep is to blame.
bool profile_together(WorkerHandle& worker, std::span<Inquiry> inquiries) {
  std::vector<std::ptrdiff_t> ends{0};
  CounterValues values;
  try {
    for (const Inquiry& each : inquiries) {
      const std::vector<Launch> launches = each.launches();
      KernelRunner(worker, each.task->plan, each.task->measured).set_aside(launches);
      ends.push_back(ends.back() + std::ssize(launches));
    }
    worker.await_dismissed();
    values = worker.device().profile({}, inquiries[0].metrics()).values;
  } catch (const DeviceLost&) {
    values.clear();
  } catch (const EnvironmentError&) {
    values.clear();
  }
  if (values.empty() || std::ssize(values) != ends.back()) {
    worker.discard();
    return false;
  }
  for (std::size_t i = 0; i < inquiries.size(); ++i)
    conclude(inquiries[i], {values.begin() + ends[i], values.begin() + ends[i + 1]}, "");
  return true;
}

/// How many of the first can share their passes.
std::size_t group_size(std::span<const Inquiry> inquiries) {
  double room = static_cast<double>(inquiries[0].task->plan.gpu().memory_bytes) / 4;
  const auto end = std::ranges::find_if(inquiries, [&](const Inquiry& each) {
    room -= each.bytes_aside();
    return room < 0 || each.metrics() != inquiries[0].metrics();
  });
  return std::max<std::size_t>(end - inquiries.begin(), 1);
}

bool are_the_same(const std::vector<Diagnosis>& some, const std::vector<Diagnosis>& others) {
  const auto place = [](const Diagnosis& each) {
    return std::tuple(each.row, each.step ? each.step->ladder : SIZE_MAX,
                      each.step ? each.step->step : 0);
  };
  return std::ranges::equal(some, others, {}, place, place);
}

}  // namespace

std::vector<std::string> profiled_metrics(const MeasureSpec& measure) {
  if (!measure.diagnosis) return {kAchievedOccupancy};
  std::vector<std::string> metrics = diagnosis_metrics();
  metrics.emplace_back(kAchievedOccupancy);
  for (const MetricSpec& metric : measure.metrics) {
    if (std::ranges::count(metrics, metric.name) == 0) metrics.push_back(metric.name);
  }
  return metrics;
}

void read_diagnoses(WorkerHandle& worker, const std::vector<Task*>& tasks,
                    const Feedback& feedback) {
  std::vector<Inquiry> inquiries;
  for (Task* task : tasks) {
    if (!task->plan.kernel().measure.diagnosis && !has_samples(*task)) continue;
    const Sweep sweep = build_sweep(task->plan, task->measured);
    if (!sweep.verdict) continue;
    Inquiry& inquiry = inquiries.emplace_back(task, choose_subjects(sweep), unread_targets(sweep));
    if (inquiry.unread.size() > kMostReadInPassing) inquiry.unread.clear();
  }

  if (!inquiries.empty()) worker.device().wake_profiler(inquiries[0].metrics());
  for (std::span<Inquiry> left = inquiries; !left.empty();) {
    const std::span<Inquiry> group = left.first(group_size(left));
    left = left.subspan(group.size());
    feedback.progress(group[0].task->plan.label(), "diagnosing", 0, 0);
    if (group.size() > 1 && profile_together(worker, group)) continue;
    for (Inquiry& each : group) profile_alone(worker, each);
  }

  // A step that was read in passing may have changed its ladder's verdict.
  for (const Inquiry& done : inquiries) {
    if (done.unread.empty() || !done.task->plan.kernel().measure.diagnosis) continue;
    Inquiry again{done.task, choose_subjects(build_sweep(done.task->plan, done.task->measured))};
    if (!are_the_same(again.subjects, done.subjects)) profile_alone(worker, again);
  }
}

void vet_metrics(WorkerHandle& worker, const Spec& spec) {
  std::vector<MetricSpec> wanted;
  for (const KernelSpec& kernel : spec.kernels) {
    const MeasureSpec& measure = kernel.measure;
    if (measure.diagnosis)
      wanted.insert(wanted.end(), measure.metrics.begin(), measure.metrics.end());
  }
  if (wanted.empty()) return;
  std::vector<std::string> names;
  names.reserve(wanted.size());
  for (const MetricSpec& metric : wanted) names.push_back(metric.name);
  // In a worker of its own, since CUPTI may slow the one that times.
  const std::vector<MetricFault> faults = worker.start_another()->vet_metrics(names);
  if (faults.empty()) return;
  throw InputError(std::ranges::find(wanted, faults[0].metric, &MetricSpec::name)->where,
                   faults[0].problem, faults[0].remedy);
}

}  // namespace launchtune
