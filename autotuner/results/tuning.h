#pragma once

// What `launchtune tune` found for a whole program. docs/tune.md describes each field.

#include <optional>
#include <string>
#include <vector>

#include "base/launch_shape.h"
#include "results/run.h"

namespace launchtune {

constexpr int kTuningFormat = 1;

/// A launch rule, in the form that is applied to a running program.
struct SwapRule {
  struct Field {
    ParameterField place;
    std::string follows;  ///< An expression of the block and the grid. Empty for a size.
  };
  /// The grid is the size over the divisor, rounded up.
  struct Axis {
    std::string divisor;  ///< Such as "block.x". Empty where the blocks are kept.
    /// The fields whose product is the size. With none, the size is what the grid covered.
    std::vector<std::size_t> factors;
  };

  Dim3 block{1, 1, 1};  ///< The program's own.
  std::vector<Axis> axes;
  std::vector<Field> fields;
  std::string shared_bytes = "0";
  std::vector<Dim3> grids;  ///< The program's grids at which the rule was verified.
  bool covers_other_grids = false;
};

/// Another way to launch a kernel.
struct KernelChange {
  Dim3 block{1, 1, 1};
  std::optional<int> maxnreg;
  std::optional<std::int64_t> grid_x;  ///< Whatever the program's own is.
  /// These two limit the resident blocks, as a ladder's step does.
  std::int64_t least_shared_bytes = 0;
  std::optional<int> carveout_percent;

  std::string entry;  ///< Of its own code. Empty if the program's code runs.
  std::string cubin;  ///< The file that has the entry, from the tuning's folder.
  std::string cubin_hash;
  /// For a kernel that uses its module's variables: the program's image, which the cubin replaces.
  std::string replaces;
};

/// All that is needed to change a kernel in a running program.
struct KernelSwap {
  std::string symbol;
  std::vector<std::string> code_hashes;  ///< A kernel with other code is left alone.
  SwapRule rule;
  std::vector<KernelChange> changes;  ///< A stored tuning has one.
};

/// Something to change in the program's source.
struct SourceEdit {
  std::string text;
  std::vector<std::string> places;  ///< Such as "solver.cu:40". Empty if they are not known.
  bool is_in_patch = false;
};

/// A mean over the program's runs, as it was and as tuned.
struct BeforeAfter {
  double before = 0;
  double after = 0;
  /// How far the 95% bounds lie to either side. It takes two runs.
  std::optional<double> before_margin;
  std::optional<double> after_margin;
  /// The 95% bounds on `before` over `after`, unless nothing was changed.
  std::optional<double> speedup_low;
  std::optional<double> speedup_high;
};

struct TunedKernel {
  std::string name;
  std::string symbol;
  bool changed = false;
  std::string reason;
  std::size_t launches = 0;
  BeforeAfter time_ms;
  std::string sweep;  ///< Its name in the runs, if it was swept.
  /// The gain of a change that won alone, but could not be tried in the program.
  std::optional<double> unproven_speedup;
  // These three are for a kernel that is changed.
  std::optional<std::size_t> row;  ///< Of that sweep.
  std::vector<SourceEdit> edits;
  std::optional<KernelSwap> swap;
};

struct Tuning {
  bool complete = false;
  std::string started;
  std::vector<std::string> program;
  std::string gpu;
  int architecture = 0;  ///< 90 for sm_90.
  int exit_status = 0;
  std::string check;     ///< The user's command, if there was one.
  std::size_t runs = 0;  ///< Of the proof, each way.
  BeforeAfter kernel_time_ms;
  BeforeAfter wall_s;
  std::string patch_command;  ///< Empty if there is no patch.
  std::map<std::string, double> phases_s;
  std::vector<std::string> warnings;
  std::vector<TunedKernel> kernels;  ///< The costliest first.
};

}  // namespace launchtune
