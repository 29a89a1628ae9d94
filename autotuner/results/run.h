#pragma once

// The one thing that launchtune stores. docs/run-format.md describes each field.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "base/buffer_kinds.h"
#include "base/dim3.h"
#include "base/gpu_limits.h"
#include "base/launch_mode.h"
#include "base/output_digest.h"
#include "results/audit.h"
#include "results/configuration.h"
#include "results/explanation.h"

namespace launchtune {

constexpr int kRunFormat = 1;

enum class Status {
  ok,
  planned,
  not_measured,
  unlaunchable,
  compile_error,
  wrong_result,
  crashed,
  timed_out
};
enum class AboveKnee { hurts, flat, nothing_higher };
enum class RunKind { run, plan, bench };
std::string_view name_of(Status status);
std::string_view name_of(AboveKnee above);
std::string_view name_of(RunKind kind);
std::string_view name_of(CacheState cache);

/// Of a regression, as a fraction.
constexpr double kLargestThreshold = 100;

/// In place of a compiler's name, where the source is a cubin.
constexpr std::string_view kNoCompiler = "none";

/// What the compiler made of a row.
struct Resources {
  std::string compiler;
  std::string code_hash;
  int registers = 0;
  bool cap_ignored = false;
  std::int64_t spill_store_bytes = 0;
  std::int64_t spill_load_bytes = 0;
  std::int64_t local_bytes = 0;
  std::int64_t static_shared_bytes = 0;

  /// Only the compiler's log tells spills from local arrays. Where this is false, both counts are 0
  /// and mean nothing.
  [[nodiscard]] bool knows_spills() const { return compiler != kNoCompiler || local_bytes == 0; }
};

/// How a launchable row fits on one SM.
struct Residency {
  int blocks_per_sm = 0;
  double occupancy = 0;
  std::vector<std::string> limiter;
};

constexpr Dim3 kUnknownGrid{0, 0, 0};

struct Row {
  Configuration configuration;
  Dim3 grid{1, 1, 1};  ///< kUnknownGrid in the plan of a kernel whose registration sets it.
  std::vector<std::string> flags;
  std::int64_t dynamic_shared_bytes = 0;
  Status status = Status::not_measured;
  std::string reason;
  std::optional<Resources> resources;
  std::optional<Residency> residency;
  std::optional<double> achieved_occupancy;
  std::string why_no_achieved_occupancy;
  std::optional<Timing> time;
  std::optional<int> rank;
  std::optional<std::size_t> same_as;
  std::optional<Rejection> rejection;
  std::optional<LaunchMode> mode;        ///< Unless it is an ordinary launch.
  std::optional<bool> drops_setmaxnreg;  ///< Set only if ptxas left out those instructions.

  [[nodiscard]] std::optional<std::int64_t> spill_stores() const;
  [[nodiscard]] std::optional<std::int64_t> spill_loads() const;
};

struct Verdict {
  std::size_t best = 0;
  std::size_t fastest = 0;
  std::optional<double> speedup;  ///< Of the best over the baseline, if the baseline has a time.
  double knee_occupancy = 0;
  bool knee_is_lowest = false;
  AboveKnee above_knee = AboveKnee::nothing_higher;
  bool borderline = false;
  std::optional<std::size_t>
      occupancy_api_row;                  ///< The row that stands for Sweep::occupancy_api_threads.
  std::optional<bool> chosen_in_program;  ///< Set only if `tune` has chosen `best` there.
};

/// What was seen of the GPU's state while a sweep was timed.
struct Conditions {
  std::optional<int> sm_clock_min_mhz;
  std::optional<int> sm_clock_max_mhz;
  std::optional<int> memory_clock_mhz;
  std::optional<int> other_processes;
  int remeasured = 0;  ///< Samples set aside because the GPU was slow at the time.
  bool disturbed = false;
};

/// How the times were taken.
struct Sampling {
  std::size_t placements = 1;  ///< Of the buffers, over which the finalists were timed.
  std::optional<double> timer_step_us;
  std::size_t launches_per_sample = 1;  ///< Of the baseline or, in a bench, of what is shipped.
};

/// How achieved occupancy was read: for so many rows and steps by each of CUPTI's two ways.
struct OccupancySources {
  std::size_t pm_sampling = 0;
  std::size_t range_profiler = 0;
  std::optional<double> largest_gap;  ///< Between the two, on the rows that had both.
  std::string why_no_sampling;
};

/// The recommendation and the baseline, timed together with a cache that is not the sweep's.
struct OtherCache {
  CacheState cache = CacheState::cold;
  Timing best;
  std::optional<Timing> baseline;  ///< Unless it is the recommendation, or has failed.
};

/// What a sweep was compiled from, for an export and its check.
struct Origin {
  std::map<std::string, std::string>
      files;  ///< The hash of each, by its path from the config's folder.
  /// Those that hold something that a patch may change, each with its hash without that.
  std::map<std::string, std::string> capped_files;
  /// The swept macros that the source defines with no #ifndef, and whose values a patch carries.
  std::vector<std::string> patched_macros;
  std::vector<std::string>
      project_flags;  ///< Those of the rows' flags that the project's build has itself.
  std::vector<std::string> other_kernels;  ///< In the same source.
  std::map<std::string, std::string>
      kernel_hashes;  ///< By code_hash. They leave out the rest of the source's code.
};

/// Samples from one process understate the noise, and it takes this many to estimate it.
constexpr std::size_t kFewestWorkers = 3;

/// An earlier bench's code, timed in turns with the shipped configuration.
struct Pairing {
  std::string code;                   ///< As in BenchResult. Empty if that bench stored none.
  std::vector<double> worker_ratios;  ///< The shipped time over the earlier code's, in each worker.
  std::string why_not;                ///< Why there are no ratios.
};

/// How `bench` timed the shipped configuration.
struct BenchResult {
  std::size_t row = 0;
  std::optional<int>
      carveout_percent;  ///< Only if a ladder's step is shipped. The row then has its shared bytes.
  std::vector<double> worker_us;  ///< The median in each worker process.
  std::string code;  ///< Names its machine code in the run's folder. Older benches have none.
  std::vector<Pairing> pairings;
};

/// How a sweep's rows were chosen, if it had a budget.
struct Search {
  std::string strategy;
  std::uint64_t seed = 0;
  std::string budget;
  std::size_t space = 0;  ///< The configurations that it chose from.
};

struct Sweep {
  std::string kernel;
  Settings problem;
  std::string gpu_uuid;
  std::string cache;
  std::string source_hash;
  double knee_tolerance = 0.02;
  std::size_t baseline = 0;
  std::optional<int>
      occupancy_api_threads;  ///< What cudaOccupancyMaxPotentialBlockSize picks for the baseline.
  std::vector<Row> rows;
  std::optional<Conditions> conditions;
  std::vector<std::string> warnings;
  std::optional<Verdict> verdict;
  std::optional<double> bytes;  ///< What the config says that one launch moves.
  std::optional<double> operations;
  std::optional<double>
      empty_launch_us;  ///< Of a kernel with no body, in the recommended row's grid and block.
  std::vector<Ladder> ladders;
  std::optional<Challenge> challenge;
  std::vector<Diagnosis> diagnoses;
  std::optional<Origin> origin;                ///< Older runs have none.
  std::optional<double> regression_threshold;  ///< A fraction, if the config sets one.
  std::optional<Outputs> outputs;              ///< Where the baseline is the only reference.
  std::optional<BenchResult> shipped;          ///< In a bench, and only there.
  std::optional<Search> search;
  std::optional<Audit> audit;        ///< Plans, benches and older runs have none.
  std::optional<Sampling> sampling;  ///< Unless there was one placement, and no step was found.
  std::vector<OtherCache> other_caches;
  std::optional<OccupancySources> occupancy_sources;
  std::string why_one_block;  ///< What a capture tried, if it found no way to vary the block.
  std::vector<Timeline> timelines;
  std::string why_no_timeline;  ///< Of the winner or the baseline, though sampling worked.

  [[nodiscard]] bool is_sample() const { return search && rows.size() < search->space; }
  /// The row that was measured for this one.
  [[nodiscard]] std::size_t measured_row(std::size_t row) const {
    return rows.at(row).same_as.value_or(row);
  }
  [[nodiscard]] const Step& step_at(StepIndex index) const {
    return ladders[index.ladder].steps[index.step];
  }
};

/// Text that is unknown is empty here, and null in the file.
struct Environment {
  std::string gpu;
  std::string arch;
  std::string driver;
  std::string toolkit;
  std::string launchtune;
  std::optional<int> sms;
  std::optional<GpuLimits> limits;  ///< Only of an architecture that is newer than launchtune.
};

/// Part `number` of `count`, from 1. It has every `count`th sweep of the suite, starting with sweep
/// `number`.
struct Shard {
  std::size_t number = 1;
  std::size_t count = 1;
  std::size_t suite_sweeps = 0;

  [[nodiscard]] bool has(std::size_t sweep_index) const {
    return sweep_index % count == number - 1;
  }
  [[nodiscard]] std::size_t size() const { return (suite_sweeps + count - number) / count; }
};

struct Run {
  RunKind kind = RunKind::run;
  bool complete = false;
  std::string started;
  std::string commit;
  std::string config_json = "null";
  Environment environment;
  std::map<std::string, double> phases_s;
  std::vector<std::string> warnings;
  std::vector<Sweep> sweeps;
  std::optional<Shard> shard;
};

/// As a run notes when it started.
std::string utc_now();

std::size_t count_rows(const Run& run);

/// Unless it is there already.
void add_warning(std::vector<std::string>& warnings, std::string warning);

/// The kernel's first sweep, or null.
const Sweep* sweep_named(const Run& run, const std::string& name);

/// "stencil w=4096 h=4096".
std::string label_of(const std::string& kernel, const Settings& problem);
inline std::string label_of(const Sweep& sweep) { return label_of(sweep.kernel, sweep.problem); }

/// The run's sweep of the same kernel and problem, or null.
const Sweep* find_sweep(const Run& run, const std::string& kernel, Settings problem);

/// The sweep's row with this configuration.
std::optional<std::size_t> find_row(const Sweep& sweep, const Configuration& configuration);

/// The axes that a table of the whole run has a column for: those of format 1, and those in use.
std::vector<IntegerAxis> axes_of(const Run& run);

}  // namespace launchtune
