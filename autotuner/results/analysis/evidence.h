#pragma once

// The counters that a diagnosis reads, and what they come to.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// CUPTI's names for every counter that Evidence rests on. They take six passes on an H100.
std::vector<std::string> diagnosis_metrics();

struct Stall {
  std::string reason;  ///< NVIDIA's name, such as long_scoreboard.
  std::string words;   ///< What the warps wait for.
  double percent = 0;  ///< Of the resident warps' cycles.
};

/// A part of the GPU that can set a kernel's pace.
struct BusyUnit {
  std::string name;
  std::optional<double> percent;  ///< Of its peak. Absent if it was not measured.
};

/// Percentages are of the hardware's peak. A figure is absent if a counter that it needs is.
struct Evidence {
  std::optional<double> dram;
  std::optional<double> dram_gb_per_s;
  std::optional<double> l2;
  std::optional<double> l1;
  std::optional<double> issue;
  std::optional<double> fma;
  std::optional<double> alu;
  std::optional<double> fp64;
  std::optional<double> special_functions;
  std::optional<double> tensor;
  std::optional<double> instructions;  ///< Executed, each for a whole warp.
  std::optional<double> l1_cycles;
  std::optional<double> l1_hits;
  std::optional<double> l2_hits;
  std::optional<double> sectors_per_load;
  std::optional<double> lines_per_load;
  std::optional<double> sectors_per_store;
  std::optional<double> global_sectors;  ///< Loaded and stored.
  std::optional<double> local_share;     ///< Percent of the loaded sectors.
  std::optional<double> conflict_share;  ///< Percent of the busy cycles of the data path that L1
                                         ///< and shared memory share.
  std::optional<double> threads_per_instruction;
  std::vector<Stall> stalls;  ///< The largest first.

  /// The busiest first, and last those that were not measured.
  [[nodiscard]] std::vector<BusyUnit> units() const;
  /// Without these units, nothing can be said to be unsaturated.
  [[nodiscard]] bool has_main_units() const { return dram && l2 && l1 && issue; }
  [[nodiscard]] double stalled_on(std::initializer_list<std::string_view> reasons) const;
  /// A share of the traffic says nothing of a kernel that hardly has any.
  [[nodiscard]] bool memory_matters() const;
};

Evidence evidence_from(const std::map<std::string, double>& counters);

/// Each metric that the user named, with its value in words.
std::vector<std::pair<std::string, std::string>> requested_counters(const Diagnosis& diagnosis);

struct Reading {
  std::string label;
  std::optional<double> value;
  std::string unit;
};

/// The evidence for a table: the same labels in the same order for any counters.
std::vector<Reading> readings_of(const std::map<std::string, double>& counters);

}  // namespace launchtune
