#include "tune/audit/sanitizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <future>
#include <thread>

#include "base/signals.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "results/analysis/clearance.h"

namespace launchtune {
namespace {

constexpr std::array kSanitizerTools{AuditTest::memcheck, AuditTest::racecheck};
constexpr double kLaunchLimitS = 10;
constexpr double kFullLaunchLimitS = 120;
/// In all, for rows that are not about to be recommended.
constexpr double kOthersLimitS = 30;
/// Racecheck is about a thousand times slower than the kernel, and shared memory is private to a
/// block.
constexpr double kRacecheckBlocks = 32;
constexpr double kWholeGridBelowUs = 20;
/// A shorter budget cuts the limits in proportion, down to the least patience.
constexpr double kAmpleBudgetS = 80;
constexpr double kLeastPatience = 0.08;
constexpr double kPatienceForOthers = 0.25;
/// To start the tools, and to stop one.
constexpr double kToolStartS = 1.5;
constexpr double kMostLeavingS = 2;

double patience_under(AuditMode mode, double budget_s) {
  return budget_s > 0 && mode != AuditMode::full
             ? std::clamp(budget_s / kAmpleBudgetS, kLeastPatience, 1.0)
             : 1;
}

/// The worker of a tool that was killed is not this process's child, and leaves the GPU a moment
/// after the tool has ended. Until then it would disturb what is timed next.
void await_leaving(KernelRunner& runner, int others_before) {
  for (const Stopwatch watch; runner.telemetry().other_processes > std::max(others_before, 0) &&
                              watch.seconds() < kMostLeavingS;)
    std::this_thread::sleep_for(std::chrono::milliseconds(kStopPollMs));
}

}  // namespace

SanitizerTests::SanitizerTests(WorkerHandle& worker, KernelRunner& runner, AuditMode mode,
                               double budget_s)
    : worker_(worker),
      runner_(runner),
      plan_(runner.plan()),
      mode_(mode),
      patience_(patience_under(mode, budget_s)) {}

double SanitizerTests::longest_turn_s(double budget_s) {
  return kToolStartS + patience_under(AuditMode::automatic, budget_s) * kLaunchLimitS;
}

std::string SanitizerTests::why_not_needed(const Suspect& suspect, AuditTest test) const {
  if (mode_ == AuditMode::full && test == AuditTest::memcheck) return "";
  if (!plan_.uses_shared_memory(suspect.row)) return "it uses no shared memory";
  const bool is_baseline_shape =
      have_same_shape(plan_.rows()[suspect.row], plan_.rows()[plan_.baseline()]);
  return is_baseline_shape && mode_ != AuditMode::full ? "it has the baseline's block" : "";
}

Launch SanitizerTests::fitted(Launch launch, AuditTest test) const {
  launch.timeout_s = mode_ == AuditMode::full ? kFullLaunchLimitS : patience_ * kLaunchLimitS;
  const std::optional<Timing>& baseline = runner_.measured().result(plan_, plan_.baseline()).time;
  const bool is_short = baseline && baseline->median < patience_ * kWholeGridBelowUs;
  if (test == AuditTest::memcheck || mode_ == AuditMode::full || is_short) return launch;
  auto room = static_cast<std::int64_t>(patience_ * kRacecheckBlocks);
  for (const std::size_t axis : {2, 1, 0}) {
    launch.grid.at(axis) =
        std::min(launch.grid.at(axis), axis == 0 ? room : std::min<std::int64_t>(room, 2));
    room /= launch.grid.at(axis);
  }
  return launch;
}

SanitizerTests::Report SanitizerTests::run_tool(AuditTest test,
                                                const std::vector<Launch>& launches) {
  const TempDir folder;
  const fs::path log = folder.path() / "log";
  std::vector<std::string> arguments{"--tool",
                                     std::string(name_of(test)),
                                     "--log-file",
                                     replace_all(log, "%", "%%"),
                                     "--show-backtrace",
                                     "no",
                                     "--print-limit",
                                     "100",
                                     "--report-api-errors",
                                     "no"};
  std::set<std::string> kernels;
  for (const Launch& launch : launches)
    kernels.insert(plan_.variants()[launch.module].binary->symbol);
  for (const std::string& kernel : kernels)
    arguments.insert(arguments.end(), {"--kernel-name", "kne=" + kernel});

  Report report;
  try {
    WorkerHandle worker([&] { return worker_.start_sanitized(arguments); });
    Measurements unused;
    KernelRunner runner(worker, plan_, unused);
    runner.use(runner_.buffer_set());
    for (const Launch& launch : launches) {
      const Outcome outcome = runner.probe(fitted(launch, test), {}, ProbeUse::discard);
      if (outcome.result != Outcome::Result::passed) report.unfinished = outcome.reason;
      if (report.unfinished.empty()) ++report.finished;
    }
  } catch (const DeviceLost& lost) {
    report = {{}, lost.what(), lost.timed_out, report.finished};
  } catch (const Error& error) {
    report.unfinished = error.what();
  }
  if (std::error_code ignored; fs::exists(log, ignored))
    report.findings = parse_sanitizer_log(read_input(log, {}));
  return report;
}

SanitizerTests::Reports SanitizerTests::run_tools(const std::vector<Suspect*>& suspects) {
  const ScopeTimer timer(spent_s_);
  std::map<AuditTest, std::vector<Launch>> wanted;
  for (const AuditTest test : kSanitizerTools) {
    for (const Suspect* suspect : suspects) {
      if (why_not_needed(*suspect, test).empty()) wanted[test].push_back(suspect->launch);
    }
  }
  const int others_before = runner_.telemetry().other_processes;
  std::map<AuditTest, std::future<Report>> running;
  for (const auto& [test, launches] : wanted)
    running[test] = std::async(std::launch::async, &SanitizerTests::run_tool, this, test, launches);
  Reports reports;
  for (auto& [test, report] : running) reports[test] = report.get();
  if (std::ranges::any_of(reports, [](const auto& each) { return each.second.timed_out; }))
    await_leaving(runner_, others_before);
  if (std::ranges::any_of(reports, [](const auto& each) { return !each.second.findings.empty(); }))
    return reports;
  for (auto& [test, report] : reports) {
    if (report.unfinished.empty() || report.timed_out) continue;
    runner_
        .release();  // the GPU may have room for only one set of buffers, or for only one context
    report = run_tool(test, wanted[test]);
  }
  return reports;
}

/// One suspect's part of reports that have no findings. It lacks a tool that did not reach it.
SanitizerTests::Reports SanitizerTests::share_of(const Suspect& suspect,
                                                 const std::vector<Suspect*>& due,
                                                 const Reports& together) const {
  Reports own;
  for (const auto& entry : together) {
    const auto earlier = std::count_if(
        due.begin(), std::ranges::find(due, &suspect),
        [&](const Suspect* each) { return why_not_needed(*each, entry.first).empty(); });
    if (std::cmp_less(earlier, entry.second.finished)) own[entry.first] = {};
    if (std::cmp_equal(earlier, entry.second.finished)) own.insert(entry);
  }
  return own;
}

void SanitizerTests::judge(Suspect& suspect, AuditTest test, const Report& report,
                           const Launch& trusted) {
  if (report.findings.empty() && report.timed_out) {
    return suspect.note(test, AuditOutcome::skipped,
                        fmt::format("it did not finish in {:.3g} s{}", fitted({}, test).timeout_s,
                                    mode_ == AuditMode::full ? "" : "; --audit full waits longer"));
  }
  if (report.findings.empty() && !report.unfinished.empty())
    return suspect.note(test, AuditOutcome::skipped,
                        "compute-sanitizer could not run it: " + report.unfinished);
  if (report.findings.empty()) {
    const auto blocks = static_cast<std::uint64_t>(volume(fitted(suspect.launch, test).grid));
    return suspect.note(test, AuditOutcome::passed, "no findings in " + counted(blocks, "block"));
  }
  if (!of_baseline_.contains(test)) of_baseline_[test] = run_tool(test, {trusted});
  const auto code_of = [&](const Launch& launch) {
    return plan_.variants()[launch.module].binary->resources.code_hash;
  };
  const bool same_code = code_of(trusted) == code_of(suspect.launch);
  if (const SanitizerFinding* found =
          first_new_finding(report.findings, of_baseline_[test].findings, same_code)) {
    return suspect.convict(test,
                           {fmt::format("{} finds {}", name_of(test), found->text),
                            {test == AuditTest::racecheck ? Cause::race : Cause::invalid_access}});
  }
  const std::string& shared = of_baseline_[test].findings[0].text;
  suspect.note(test, AuditOutcome::warning, "the baseline shares its findings, such as " + shared);
  runner_.measured().warn(fmt::format(
      "In the baseline too, compute-sanitizer's {} finds {}. Run that tool on your program.",
      name_of(test), shared));
}

void SanitizerTests::run(const Launch& trusted, std::vector<Suspect>& suspects,
                         bool first_is_winner) {
  const std::vector<Suspect*> standing = still_standing(suspects);
  const auto is_winner = [&](const Suspect* suspect) {
    return first_is_winner && suspect == suspects.data();
  };
  std::vector<Suspect*> due = standing;
  if (patience_ < kPatienceForOthers) std::erase_if(due, std::not_fn(is_winner));
  // Most launches are clean, and starting the tool takes longer than running them.
  const Reports together = worker_.can_sanitize() ? run_tools(due) : Reports();
  // The fastest go first, so after one that is too slow for a tool, the rest would only wait too.
  const bool is_settled = std::ranges::all_of(together, [&](const auto& each) {
    const Report& report = each.second;
    return report.findings.empty() &&
           (report.unfinished.empty() || (report.timed_out && mode_ != AuditMode::full));
  });
  for (Suspect* suspect : standing) {
    const bool has_time =
        spent_s_ < patience_ * kOthersLimitS || mode_ == AuditMode::full || is_winner(suspect);
    const Reports own = std::ranges::count(due, suspect) == 0 ? Reports()
                        : due.size() == 1                     ? together
                        : is_settled                          ? share_of(*suspect, due, together)
                        : has_time                            ? run_tools({suspect})
                                                              : Reports();
    for (const AuditTest test : kSanitizerTools) {
      if (suspect->defect) break;
      if (const std::string reason = why_not_needed(*suspect, test); !reason.empty()) {
        suspect->note(test, AuditOutcome::not_needed, reason);
      } else if (!worker_.can_sanitize()) {
        suspect->note(test, AuditOutcome::skipped,
                      "compute-sanitizer is neither beside nvcc nor in PATH");
      } else if (own.contains(test)) {
        judge(*suspect, test, own.at(test), trusted);
      } else {
        suspect->is_unfinished = true;
      }
    }
  }
}

}  // namespace launchtune
