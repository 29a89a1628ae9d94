#include "results/analysis/evidence.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace launchtune {
namespace {

// An H100 reads two of L1's counters in a pass, and a pass costs about 25 ms. So each of them must
// earn its place.
constexpr const char* kDram = "dram__bytes.sum.pct_of_peak_sustained_elapsed";
constexpr const char* kDramRate = "dram__bytes.sum.per_second";
constexpr const char* kL2 = "lts__t_sectors.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kL1 = "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kIssue = "smsp__issue_active.avg.pct_of_peak_sustained_active";
constexpr const char* kFp64 = "sm__inst_executed_pipe_fp64.avg.pct_of_peak_sustained_active";
/// Counting the FMA pipe's busy cycles would take an H100 another pass.
constexpr const char* kFma = "sm__inst_executed_pipe_fma.avg.pct_of_peak_sustained_active";
/// From sm_86 on the FMA pipe has two halves, and only this one multiplies integers.
constexpr const char* kFmaHeavy =
    "sm__inst_executed_pipe_fmaheavy.avg.pct_of_peak_sustained_active";
constexpr const char* kAlu = "sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_active";
constexpr const char* kSpecial = "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_active";
constexpr const char* kTensor = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active";
constexpr const char* kInstructions = "sm__inst_executed.sum";
constexpr const char* kL1Hits = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum";
constexpr const char* kL2Hits = "lts__t_sector_hit_rate.pct";
constexpr const char* kLoadSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kLoads = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kLoadLines = "l1tex__t_set_accesses_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kStoreSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum";
constexpr const char* kStores = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum";
constexpr const char* kLocalLoadSectors = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum";

constexpr const char* kConflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
constexpr const char* kL1Cycles = "l1tex__data_pipe_lsu_wavefronts.sum";
// The counters of branches themselves work by patching the kernel, so divergence is seen in its
// effect.
constexpr const char* kThreads = "smsp__thread_inst_executed_per_inst_executed.ratio";

constexpr std::array<std::pair<const char*, const char*>, 10> kStalls{{
    {"long_scoreboard", "global or local memory"},
    {"short_scoreboard", "shared memory or special functions"},
    {"wait", "the result of an earlier instruction"},
    {"lg_throttle", "room in L1's queue"},
    {"mio_throttle", "room in the queue for shared memory and special functions"},
    {"math_pipe_throttle", "a busy arithmetic unit"},
    {"not_selected", "their turn to issue"},
    {"barrier", "a barrier"},
    {"branch_resolving", "a branch's target"},
    {"no_instruction", "the instruction cache"},
}};

std::string stall_metric(const char* reason) {
  return fmt::format("smsp__warp_issue_stalled_{}_per_warp_active.pct", reason);
}

/// The sum of these counters, if all are there.
std::optional<double> total(const std::map<std::string, double>& counters,
                            const std::vector<std::string>& names) {
  double sum = 0;
  for (const std::string& name : names) {
    const auto found = counters.find(name);
    if (found == counters.end()) return std::nullopt;
    sum += found->second;
  }
  return sum;
}

std::optional<double> ratio(std::optional<double> part, std::optional<double> whole,
                            double scale = 1) {
  if (!part || !whole || *whole <= 0) return std::nullopt;
  return scale * *part / *whole;
}

}  // namespace

std::vector<BusyUnit> Evidence::units() const {
  std::vector<BusyUnit> all{{"DRAM", dram},
                            {"L2", l2},
                            {"L1 and shared memory", l1},
                            {"instruction issue", issue},
                            {"the FMA pipe", fma},
                            {"the ALU pipe", alu},
                            {"the FP64 pipe", fp64},
                            {"the special-function pipe", special_functions},
                            {"the tensor pipe", tensor}};
  std::ranges::stable_sort(all, std::greater(), &BusyUnit::percent);
  return all;
}

double Evidence::stalled_on(std::initializer_list<std::string_view> reasons) const {
  double percent = 0;
  for (const Stall& stall : stalls)
    percent += std::ranges::count(reasons, stall.reason) > 0 ? stall.percent : 0;
  return percent;
}

bool Evidence::memory_matters() const {
  return stalls.empty() || stalled_on({"long_scoreboard", "lg_throttle"}) >= 20 ||
         std::max({dram, l2, l1}) >= 50;
}

std::vector<std::string> diagnosis_metrics() {
  std::vector<std::string> names{
      kDram,      kDramRate,    kL2,      kL1,        kIssue,        kFp64,   kL1Hits,
      kL2Hits,    kLoadSectors, kLoads,   kLoadLines, kStoreSectors, kStores, kLocalLoadSectors,
      kConflicts, kL1Cycles,    kThreads, kFma,       kFmaHeavy,     kAlu,    kSpecial,
      kTensor,    kInstructions};
  for (const auto& stall : kStalls) names.push_back(stall_metric(stall.first));
  return names;
}

Evidence evidence_from(const std::map<std::string, double>& counters) {
  const auto one = [&](const std::string& name) { return total(counters, {name}); };
  // Hits and their total can come from different passes, so a rate can overshoot.
  const auto rate = [](std::optional<double> percent) { return percent > 100 ? 100 : percent; };
  Evidence evidence{.dram = one(kDram),
                    .dram_gb_per_s = ratio(one(kDramRate), 1e9),
                    .l2 = one(kL2),
                    .l1 = one(kL1),
                    .issue = one(kIssue),
                    .fma = std::max(one(kFma), one(kFmaHeavy)),
                    .alu = one(kAlu),
                    .fp64 = one(kFp64),
                    .special_functions = one(kSpecial),
                    .tensor = one(kTensor),
                    .instructions = one(kInstructions),
                    .l1_cycles = one(kL1Cycles),
                    .l1_hits = rate(ratio(one(kL1Hits), one(kLoadSectors), 100)),
                    .l2_hits = rate(one(kL2Hits)),
                    .sectors_per_load = ratio(one(kLoadSectors), one(kLoads)),
                    .lines_per_load = ratio(one(kLoadLines), one(kLoads)),
                    .sectors_per_store = ratio(one(kStoreSectors), one(kStores)),
                    .global_sectors = total(counters, {kLoadSectors, kStoreSectors}),
                    .local_share = ratio(one(kLocalLoadSectors),
                                         total(counters, {kLocalLoadSectors, kLoadSectors}), 100),
                    .conflict_share = ratio(one(kConflicts), one(kL1Cycles), 100),
                    .threads_per_instruction = one(kThreads)};
  for (const auto& [reason, words] : kStalls) {
    if (const std::optional<double> percent = one(stall_metric(reason)))
      evidence.stalls.push_back({reason, words, *percent});
  }
  std::ranges::stable_sort(evidence.stalls, std::greater(), &Stall::percent);
  return evidence;
}

std::vector<std::pair<std::string, std::string>> requested_counters(const Diagnosis& diagnosis) {
  std::vector<std::pair<std::string, std::string>> counters;
  for (const std::string& name : diagnosis.requested) {
    const std::optional<double> value = total(diagnosis.counters, {name});
    counters.emplace_back(name, value ? fmt::format("{:.12g}", *value) : "no value");
  }
  return counters;
}

std::vector<Reading> readings_of(const std::map<std::string, double>& counters) {
  const Evidence seen = evidence_from(counters);
  std::vector<Reading> readings{
      {"DRAM throughput", seen.dram_gb_per_s, " GB/s"},
      {"DRAM, of its peak", seen.dram, "%"},
      {"L2, of its peak", seen.l2, "%"},
      {"L1 and shared memory, of their peak", seen.l1, "%"},
      {"Issue slots in use", seen.issue, "%"},
      {"FMA pipe in use", seen.fma, "%"},
      {"ALU pipe in use", seen.alu, "%"},
      {"FP64 pipe in use", seen.fp64, "%"},
      {"Special-function pipe in use", seen.special_functions, "%"},
      {"Tensor pipe in use", seen.tensor, "%"},
      {"Instructions executed, in millions", ratio(seen.instructions, 1e6), ""},
      {"L1 hit rate of global loads", seen.l1_hits, "%"},
      {"L2 hit rate", seen.l2_hits, "%"},
      {"Sectors per load request", seen.sectors_per_load, ""},
      {"Cache lines per load request", seen.lines_per_load, ""},
      {"Sectors per store request", seen.sectors_per_store, ""},
      {"Local memory's share of loaded sectors", seen.local_share, "%"},
      {"Data-path cycles lost to bank conflicts", seen.conflict_share, "%"},
      {"Active threads per instruction", seen.threads_per_instruction, ""}};
  for (const auto& [reason, words] : kStalls) {
    readings.push_back(
        {fmt::format("Warps waiting for {}", words), total(counters, {stall_metric(reason)}), "%"});
  }
  return readings;
}

}  // namespace launchtune
