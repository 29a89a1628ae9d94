#pragma once

// The one interface through which a sweep sees a GPU.

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/activity.h"
#include "base/buffer_kinds.h"
#include "base/dim3.h"
#include "base/gpu_limits.h"
#include "base/launch_mode.h"
#include "base/output_digest.h"
#include "base/scalar.h"
#include "base/texture.h"
#include "base/value_profile.h"
#include "gpu/protocol/probe.h"
#include "gpu/protocol/registration.h"

namespace launchtune {

struct DeviceInfo {
  std::string name;
  std::string uuid;
  std::string driver;
  GpuLimits limits;
  std::uint64_t l2_bytes = 0;
  int visible_gpus = 1;    ///< This one is the first of them.
  bool under_mps = false;  ///< Its context is shared with other processes, which a fault can end.
};

/// Scalars in a file. An empty path means none.
struct FileData {
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
};

struct Fill {
  enum class Kind { pattern, uniform, normal, file };
  Kind kind = Kind::pattern;
  std::string pattern;  ///< One scalar to repeat, or the whole buffer.
  double first = 0;     ///< The low end, or the mean.
  double second = 1;    ///< The high end, which is excluded, or the deviation.
  std::uint64_t seed = 0;
  FileData file;
};

/// Counts are in scalars, so a float4 counts as four.
struct Buffer {
  std::string name;
  bool is_symbol = false;
  Scalar scalar = Scalar::f32;
  unsigned lanes = 1;
  std::uint64_t capacity = 0;  ///< The largest count of any launch.
  Access access = Access::read_write;
  bool restore = true;
  Check check = Check::elements;
  Tolerance tolerance;
  Fill fill;
  FileData expected;
  std::uint64_t fixed_at = 0;  ///< The address that the config gives it, or 0.
  std::uint64_t declared_at =
      0;  ///< Only in the worker: the address, if a registration owns the memory.
  bool scales_absolute =
      false;  ///< The config gives no absolute tolerance, so that follows the output's magnitude.
  double rounding_noise =
      0;  ///< How far rounding the inputs moves this output, once that has been measured.
  std::uint64_t least_count = 0;  ///< Of any launch. This and the next stay in the main process.
  bool holds_structs = false;

  [[nodiscard]] std::uint64_t bytes() const { return capacity * size_of(scalar); }
  [[nodiscard]] bool is_checked_output() const {
    return access != Access::read && check != Check::none;
  }
};

/// What all the launches of one sweep share.
struct BufferSet {
  std::vector<Buffer> buffers;
  CacheState cache = CacheState::cold;
  double timeout_s = 10;
  Registration
      registration;  ///< If there is one, every buffer that is no symbol is one that it declares.
  /// For __device__ variables that are no buffer, if they hold floats or doubles.
  Tolerance float_variables;
  Tolerance double_variables;
  std::vector<std::string> unchecked_variables;
  std::vector<BoundTexture> textures;
  ContextLimits limits;
  bool uses_heap = false;  ///< The kernel's module calls malloc.
};

struct Module {
  struct Variable {
    std::string symbol;
    std::string config_name;  ///< Empty if the config does not set it.
    bool constant = false;
    std::string name;  ///< As the source spells it.
  };

  std::size_t id = 0;
  std::string cubin;
  std::string entry;
  std::vector<Variable> variables;
};

/// A kernel parameter or a symbol's value, with gaps for the addresses of buffers. A gap holds the
/// pointer's offset in bytes.
struct Bytes {
  struct Address {
    std::size_t offset = 0;
    std::size_t buffer = 0;

    bool operator==(const Address&) const = default;
  };

  std::string name;
  std::string data;
  std::vector<Address> addresses;

  bool operator==(const Bytes&) const = default;
};

struct Launch {
  std::size_t module = 0;
  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};
  std::int64_t shared_bytes = 0;
  std::vector<Bytes> arguments;
  std::vector<Bytes> symbols;
  std::vector<std::uint64_t> counts;  ///< For each buffer.
  int carveout_percent =
      -1;  ///< The function's preferred shared-memory carve-out. -1 leaves it to the driver.
  double timeout_s = 0;  ///< If not 0, it replaces the buffer set's.
  std::vector<Setting>
      parameters;  ///< Only for a registration, which makes the arguments from these and the block.

  // These say how it is timed.
  std::size_t placement = 0;        ///< Of the buffers. Outputs are checked in placement 0.
  std::optional<CacheState> cache;  ///< In place of the buffer set's.
  bool is_dithered = false;         ///< It starts at a random phase of the timer.
  /// Its warm-up may be the launch before it in its batch, if that runs the same code on the same
  /// data.
  bool may_share_warm_up = false;
  /// The GPU idles briefly after its sample, so that a run of them stays under the power limit.
  bool is_paced = false;

  LaunchMode mode;

  bool operator==(const Launch&) const = default;
};

/// What a registration makes of one launch.
struct Proposal {
  Dim3 grid{1, 1, 1};
  std::int64_t shared_bytes = 0;
  std::vector<Bytes> arguments;
  std::vector<ArgumentKind> kinds;
  std::vector<Bytes> symbols;         ///< By name.
  std::vector<std::uint64_t> counts;  ///< For each declared buffer.
  std::string rejected;               ///< Why it is skipped.
};

struct Survey {
  std::vector<Declaration> buffers;
  bool checks_output = false;
  std::vector<Proposal> proposals;
};

/// What a check gives beside its verdict.
struct CheckTiming {
  /// A launch that passes and takes longer than this also serves as the warm-up for one sample.
  double sample_above_us = HUGE_VAL;
  /// One that takes longer than this is the sample itself.
  double far_behind_us = HUGE_VAL;
  /// The GPU idles before and after it, so that PM sampling can tell it from its neighbours.
  bool is_isolated = false;
  /// After its sample, the buffers are reset for the next check. Another sample may come first, so
  /// this is only for buffers that cannot stay in L2.
  bool may_reset_ahead = false;
};

/// When a launch had the GPU to itself, by the system's clock.
struct Span {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  std::int64_t warps = 0;  ///< In its whole grid.
};

/// How a launch that was run alone turned out.
struct Outcome {
  enum class Result { passed, wrong, refused };
  Result result = Result::passed;
  std::string reason;
  bool spoiled =
      false;  ///< The pristine inputs or the reference were damaged. The device is of no more use.
  int blocks_per_sm = 0;       ///< By the driver.
  double first_launch_us = 0;  ///< Rough: the cache is as the reset of the buffers left it.
  double sample_us = 0;        ///< 0 if none was taken.
  std::vector<std::string> weaknesses;   ///< From adopt: why these outputs make a weak check.
  Outputs outputs;                       ///< From adopt. Its hash covers the buffers alone.
  Mismatch mismatch;                     ///< If it is wrong.
  std::vector<OutputSummary> summaries;  ///< From a probe that is kept or measured.
  bool widened = false;                  ///< From ProbeUse::widen: whether any element differed.
  bool was_one_launch = false;           ///< The sample is the checked launch.
  Span span;                             ///< If it was isolated.
  std::int64_t heap_taken = 0;  ///< From a check: the bytes that launches so far have not freed.
};

constexpr const char* kAchievedOccupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";

/// Achieved occupancy as a fraction for each launch, or the cause and the remedy if counters cannot
/// be read.
struct Counted {
  std::vector<double> occupancy;
  std::string problem;
  std::string remedy;
};

/// For each launch, the metrics that have a value, by name. Or the cause and the remedy, as in
/// Counted.
struct Profiled {
  std::vector<std::map<std::string, double>> values;
  std::string problem;
  std::string remedy;
};

/// The chip's name as CUPTI has it, or why PM sampling cannot start.
struct SamplerStart {
  std::string chip;
  std::string problem;
};

/// A metric that cannot be read on this GPU.
struct MetricFault {
  std::string metric;
  std::string problem;
  std::string remedy;
};

/// -1 is unknown.
struct Telemetry {
  int sm_clock_mhz = -1;
  int memory_clock_mhz = -1;
  int other_processes = -1;
  bool gated =
      true;  ///< False once launches have proved to block, so that times include launch latency.
};

/// A launch faulted or hung. The device is of no more use, and a new one must be started.
class DeviceLost : public std::runtime_error {
 public:
  DeviceLost(const std::string& reason, bool was_timeout)
      : std::runtime_error(reason), timed_out(was_timeout) {}

  bool timed_out;
  bool was_killed = false;  ///< By SIGKILL, which comes from outside and is no fault of a kernel's.
  std::optional<std::size_t> culprit;  ///< The launch's place in its batch, if known.
};

/// Each call may throw DeviceLost, InputError for a fault of a registration, or EnvironmentError
/// for any other.
class Device {
 public:
  virtual ~Device() = default;

  /// The compute capability, such as 90, if it can be told before the driver has started. Else 0.
  virtual int early_architecture() { return 0; }
  /// Does not touch the GPU, so it disturbs no other run.
  virtual DeviceInfo info() = 0;
  /// Starts making the context, which the first use would otherwise wait for.
  virtual void wake() {}
  /// Runs a registration, and asks it for these launches. It closes the open buffer set.
  virtual Survey survey(const Registration& registration, const std::vector<Launch>& launches) = 0;
  /// Allocates and fills the buffers, in place of the last set's buffers, modules and reference.
  virtual void open(const BufferSet& buffer_set) = 0;
  virtual void load(const Module& module) = 0;
  /// Runs a launch and keeps its outputs as the reference, except where a file gives them.
  virtual Outcome adopt(const Launch& launch) = 0;
  /// Runs a launch on restored inputs, poisoned outputs and poisoned shared memory, and compares.
  virtual Outcome check(const Launch& launch, const CheckTiming& timing) = 0;
  /// The same under other conditions, with a reference of its own.
  virtual Outcome probe(const Launch& launch, const Probe& probe, ProbeUse use) = 0;
  /// For each buffer, a profile of its contents before any launch. That of a `write` buffer is
  /// empty.
  virtual std::vector<ValueProfile> profile_inputs() = 0;
  /// Runs a launch with these buffers slightly altered, and returns those that it writes. That also
  /// finds an output which already held its result.
  virtual std::vector<std::size_t> find_written(const Launch& launch,
                                                const std::vector<std::size_t>& buffers) = 0;
  /// Writes to a file what the last launch left in a buffer.
  virtual void dump(std::size_t buffer, const std::string& path) = 0;
  /// Makes room for the open buffers in other parts of the GPU's memory. Returns the number of
  /// placements, from 1 to `wanted`, that there is room for. A higher placement wraps around.
  virtual std::size_t add_placements(std::size_t wanted) = 0;
  /// One reading of the timer for each launch, in microseconds.
  virtual std::vector<double> time(const std::vector<Launch>& launches) = 0;
  /// Runs each launch from the state that a sample starts in, with the GPU idle for so long before
  /// and after it. As in `profile`, a launch may be the next one's warm-up. If the first has
  /// `may_share_warm_up`, it has just run.
  virtual std::vector<Span> run_isolated(const std::vector<Launch>& launches,
                                         std::int64_t idle_ns) = 0;
  /// With no launches, this tests whether counters can be read.
  virtual Counted count(const std::vector<Launch>& launches) = 0;
  /// Closes the open buffer set, but keeps it for the next `profile`, which runs these launches of
  /// it before its own.
  virtual void set_aside(const std::vector<Launch>& launches) = 0;
  /// Runs each launch once for every pass that the metrics need, each time from the state that a
  /// sample starts in. Metrics that this GPU lacks are left out.
  virtual Profiled profile(const std::vector<Launch>& launches,
                           const std::vector<std::string>& metrics) = 0;
  /// Starts the host's part of setting up a later `profile`, which does not touch the GPU.
  virtual void prepare_profile(const std::string& /*chip*/,
                               const std::vector<std::string>& /*metrics*/) {}
  /// Starts the rest of that set-up which can go on while another worker holds the counters. No
  /// launch may be timed after it.
  virtual void wake_profiler(const std::vector<std::string>& /*metrics*/) {}

  // PM sampling sees the whole GPU, so one worker can watch another's launches, with no context.

  /// Starts the part of the set-up that needs no driver, and so disturbs no other run.
  virtual void load_counters() {}
  /// Starts the set-up, which the first start would otherwise wait for.
  virtual void prepare_sampling() {}
  virtual SamplerStart start_sampling() = 0;
  /// It takes effect within some milliseconds, and before any later call returns.
  virtual void stop_sampling() = 0;
  virtual void await_stop() {}
  /// Achieved occupancy in each span, or -1 where the samples do not show exactly that launch.
  /// While sampling runs, it answers only for the first spans, whose samples have been decoded.
  /// Spans must be asked for in their order, and once.
  virtual std::vector<double> read_samples(const std::vector<Span>& spans) = 0;
  /// Samples more counters at this interval, for a few launches. Sampling must have been stopped
  /// and read.
  virtual void start_trace(std::int64_t interval_ns) = 0;
  /// One for each span. It is empty unless the samples show the whole of exactly that launch.
  virtual std::vector<Activity> finish_trace(const std::vector<Span>& spans) = 0;

  /// Finds nothing where CUPTI itself is of no use.
  virtual std::vector<MetricFault> vet_metrics(const std::vector<std::string>& metrics) = 0;
  /// A few samples of a kernel that does nothing, in microseconds.
  virtual std::vector<double> time_empty(const Dim3& grid, const Dim3& block) = 0;
  /// Readings of many spans whose lengths rise evenly, over several of any timer's steps.
  virtual std::vector<double> time_spans() = 0;
  virtual Telemetry telemetry() = 0;
};

}  // namespace launchtune
