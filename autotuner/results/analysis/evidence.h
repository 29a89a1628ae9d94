#pragma once

// The counters that a diagnosis reads, and what they come to.

#include <optional>
#include <string>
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

/// Percentages are of the hardware's peak. A figure is absent if a counter that it needs is.
struct Evidence {
  std::optional<double> dram;
  std::optional<double> dram_gb_per_s;
  std::optional<double> l2;
  std::optional<double> l1;
  std::optional<double> issue;
  std::optional<double> fp64;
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
