#include "app/tune.h"

#include <fmt/core.h>

#include "app/draft_sources.h"
#include "app/export.h"
#include "app/tune_sweeps.h"
#include "base/signals.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "base/word_list.h"
#include "plan/compile/names.h"
#include "plan/compile/written_caps.h"
#include "project/program/final.h"
#include "project/program/outcome.h"
#include "project/program/proof.h"
#include "results/analysis/clearance.h"
#include "results/analysis/tuned_run.h"
#include "results/json/run_json.h"
#include "results/report/tuning.h"

namespace launchtune {
namespace {

/// The share of the budget after which no further kernel is replayed.
constexpr double kReplayShare = 0.45;

double budget_in_seconds(const std::string& text) {
  const Budget budget = parse_budget_option(text);
  if (budget.evaluations == 0) return budget.seconds > 0 ? budget.seconds : HUGE_VAL;
  throw InputError(Location::of_file("--budget"), fmt::format("{} is not a time", quote(text)),
                   "Give a time such as 60s or 5min, or `none`.");
}

std::vector<std::string> check_command(const std::string& text) {
  std::vector<std::string> words = split_command(text, Location::of_file("--check"));
  const auto is_shell_syntax = [](const std::string& word) {
    return is_one_of(word, "| || && ; < > >> 2> 2>&1");
  };
  if (std::ranges::any_of(words, is_shell_syntax)) {
    throw InputError(Location::of_file("--check"), "this needs a shell, and none is used",
                     "Put it into a script, or write --check \"sh -c '...'\".");
  }
  if (!words.empty()) words[0] = find_program(words, "--check");
  return words;
}

/// Keeps other runs off the GPUs, and leaves the GPUs' memory to the program.
class HeldGpus {
 public:
  HeldGpus(const TuneOptions& options, const Feedback& feedback) : gpus_(find_toolkit()) {
    const std::vector<WorkerHandle*> workers = gpus_.claim(options.devices, feedback);
    if (!options.allow_mps) refuse_mps(workers);
    info_ = workers[0]->device().info();
    for (WorkerHandle* worker : workers) {
      worker->dismiss_all();
      worker->await_dismissed();
    }
  }

  [[nodiscard]] const Gpus& gpus() const { return gpus_; }
  [[nodiscard]] const DeviceInfo& info() const { return info_; }

 private:
  Gpus gpus_;
  DeviceInfo info_;
};

/// What could not be varied, or "".
std::string limit_of(const TuneTarget& target, const Sweep& sweep) {
  const Draft& draft = *target.first.draft;
  std::vector<std::string> limits;
  if (!target.second.draft && target.profile.second > 0) {
    limits.push_back("its block is kept, since " + draft.rule.why_one_block);
  } else if (!sweep.why_one_block.empty()) {
    limits.emplace_back("its block is fixed");
  } else if (has_weak_check(sweep)) {
    limits.emplace_back("its block is kept, since its output is too weak a test");
  }
  if (draft.snapshot.facts.max_threads) {
    limits.emplace_back("it has __launch_bounds__, which allow no cap");
  } else if (!draft.source) {
    limits.push_back(draft.snapshot.has_ptx
                         ? "its PTX does not give the program's code, so no cap was tried"
                         : "it has no PTX, so no cap was tried: " +
                               how_to_add_ptx(draft.snapshot.arch));
  }
  return join(limits, "; ");
}

class ProgramTuner {
 public:
  ProgramTuner(const TuneOptions& options, const Feedback& feedback)
      : options_(options),
        feedback_(feedback),
        budget_s_(budget_in_seconds(options.budget)),
        check_(check_command(options.check)),
        held_(std::in_place, options, feedback),
        folder_(options.out, options.force),
        tuning_{.started = utc_now(),
                .program = options.program,
                .gpu = held_->info().name,
                .architecture = held_->info().limits.architecture(),
                .check = options.check},
        runner_(options.program, check_, folder_.path(), tuning_.architecture) {}

  TuneResult tune() {
    folder_.save(tuning_);
    in_phase("profile", [&] { profile(); });
    in_phase("capture", [&] { capture_targets(targets_, options_, folder_, runner_, feedback_); });
    in_phase("replay", [&] {
      draft_configs(targets_, options_, held_->gpus(), held_->info().limits,
                    kReplayShare * budget_s_, feedback_);
    });
    held_.reset();  // a sweep takes the lock itself
    in_phase("sweep", [&] {
      run_ = sweep_targets(targets_, options_, folder_, budget_s_ - own_s(), feedback_);
    });
    held_.emplace(options_, feedback_);
    in_phase("final_and_proof", [&] { contest(); });
    in_phase("export", [&] { ship(); });

    tuning_.complete = true;
    tuning_.exit_status = runner_.exit_status();
    std::ranges::copy(runner_.warnings(), std::back_inserter(tuning_.warnings));
    tuning_.phases_s["program"] = runner_.spent_s();
    tuning_.phases_s["total"] = watch_.seconds();
    folder_.save(tuning_);
    write_file(folder_.report(), to_html(tuning_, run_));
    return {std::move(tuning_), folder_.path()};
  }

 private:
  [[nodiscard]] double own_s() const { return watch_.seconds() - runner_.spent_s(); }

  void in_phase(const char* name, const std::function<void()>& work) {
    const double before_s = own_s();
    work();
    tuning_.phases_s[name] = own_s() - before_s;
  }

  void profile() {
    feedback_.notice(
        printable(fmt::format("running the program to time its kernels; its output "
                              "goes to {}",
                              (folder_.path() / kLogFolder).string())));
    SwapServer server({}, folder_.path(), tuning_.architecture);
    first_ = runner_.run_first(server);
    profiled_ = profile_kernels(server.listing().times(), options_.kernels);
    if (profiled_.empty())
      throw InputError({}, "the program launched no kernel", "Check its arguments.");
    for (const ProfiledKernel& kernel : profiled_) {
      if (kernel.why_skipped.empty()) targets_.emplace_back().profile = kernel;
    }
  }

  void contest() {
    std::vector<Contest> contests;
    for (TuneTarget& target : targets_) {
      for (const KernelRecord::Launch& launch : first_.kernels[target.profile.symbol].launches)
        target.contest.first_run_ms.push_back(launch.ms);
      contests.push_back(std::move(target.contest));
    }
    std::size_t runs = 0;
    const char* stage = "final";
    const RunProgram run = [&](const Lineup& lineup) {
      feedback_.progress("the program", fmt::format("{}, run {}", stage, ++runs), 0, 0);
      return runner_.run(lineup);
    };
    hold_final(contests, run);
    stage = "proof";
    runs = 0;
    Proof proof = prove_in_program(contests, first_, run);
    feedback_.pause();
    for (std::size_t i = 0; i < contests.size(); ++i) targets_[i].contest = std::move(contests[i]);

    tuning_.runs = proof.runs;
    tuning_.kernel_time_ms = proof.kernel_time_ms;
    tuning_.wall_s = proof.wall_s;
    for (const ProfiledKernel& profile : profiled_)
      tuning_.kernels.push_back(outcome_of(profile, proof.kernels_ms[profile.symbol]));
    run_ = with_choices(tuning_, std::move(run_));
  }

  TunedKernel outcome_of(const ProfiledKernel& profile, const BeforeAfter& time_ms) {
    TunedKernel kernel{source_name(profile.symbol), profile.symbol,   false,
                       profile.why_skipped,         profile.launches, time_ms};
    const auto target = std::ranges::find(
        targets_, profile.symbol, [](const TuneTarget& each) { return each.profile.symbol; });
    if (target == targets_.end()) return kernel;
    kernel.reason = target->first.failure;
    if (const Sweep* sweep = sweep_named(run_, target->name)) {
      kernel.sweep = target->name;
      describe_outcome(target->contest, *sweep, target->places, limit_of(*target, *sweep), kernel);
    }
    return kernel;
  }

  /// The sweeps that `export` and `bench` should see: the changed kernels, and their templates'
  /// other instances, which a cap would reach too.
  [[nodiscard]] Run shipped_run() const {
    std::set<std::string> changed;
    std::map<std::string, std::string> functions;
    for (const TunedKernel& kernel : tuning_.kernels) {
      functions[kernel.sweep] = function_name(kernel.name);
      if (kernel.changed) changed.insert(functions[kernel.sweep]);
    }
    Run run = run_;
    std::erase_if(run.sweeps, [&](const Sweep& sweep) {
      return !sweep.verdict || !changed.contains(functions[sweep.kernel]);
    });
    return run;
  }

  void note_patched_cap(TunedKernel& kernel, int cap) {
    if (kernel.swap && kernel.swap->changes[0].maxnreg == cap) {
      kernel.edits.at(0).is_in_patch = true;
      return;
    }
    tuning_.warnings.push_back(fmt::format(
        "The patch gives {} the {} of its template's other instances, which was timed only alone.",
        kernel.name, maxnreg_attribute(cap)));
  }

  void ship() {
    const Run run = shipped_run();
    if (run.sweeps.empty()) return;
    write_file(folder_.path() / "run.json", to_json(run), Durability::lasting);
    try {
      // No compromise is accepted, since it was never run in the program.
      const ExportResult result = export_winners({{folder_.path()}, folder_.exported()}, {});
      for (const std::string& finding : result.findings)
        tuning_.warnings.push_back("There is no patch. " + finding);
      std::ranges::copy(result.patch_side_effects, std::back_inserter(tuning_.warnings));
      tuning_.patch_command = result.patch_command;
      for (TunedKernel& kernel : tuning_.kernels) {
        if (const auto cap = result.patched_caps.find(kernel.sweep);
            cap != result.patched_caps.end())
          note_patched_cap(kernel, cap->second);
      }
    } catch (const InputError& error) {
      tuning_.warnings.push_back(
          fmt::format("There is no patch: {}. {}", error.what(), error.remedy()));
    }
  }

  const TuneOptions& options_;
  const Feedback& feedback_;
  Stopwatch watch_;
  double budget_s_;
  std::vector<std::string> check_;
  std::optional<HeldGpus> held_;
  TuneFolder folder_;
  Tuning tuning_;
  ProgramRunner runner_;
  ProgramRun first_;
  std::vector<ProfiledKernel> profiled_;
  std::deque<TuneTarget> targets_;
  Run run_;
};

}  // namespace

TuneResult tune_program(const TuneOptions& options, const Feedback& feedback) {
  // Whatever can be wrong with the options shows before the program has run.
  find_program(options.program, "tune");
  typed_flags(options.project);
  if (!options.project.database.empty())
    CompileDatabases().sources_in(options.project.database, {});
  for (const fs::path& source : options.sources) {
    if (std::error_code ignored; !fs::exists(source, ignored))
      throw InputError(Location::of_file(source), "there is no such file or folder",
                       "Give --source the program's sources, or their folder.");
  }
  catch_stop_signals();
  return ProgramTuner(options, feedback).tune();
}

}  // namespace launchtune
