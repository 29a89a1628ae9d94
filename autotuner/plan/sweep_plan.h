#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/registered.h"
#include "plan/space/launches.h"
#include "plan/variant.h"

namespace launchtune {

/// What planning has found out about a sweep as a whole. Sweep describes the members.
struct PlanFacts {
  std::string source_hash;
  std::optional<Origin> origin;  ///< Once every row is compiled.
  std::optional<int> occupancy_api_threads;
  std::optional<double> bytes;
  std::optional<double> operations;
  std::optional<Search> search;
  std::optional<BenchResult> shipped;  ///< With no times.
  std::vector<std::string> warnings;
  std::string why_one_block;
};

/// A sweep from its candidates to rows that are ready to measure. It knows no
/// measurement: a row that can be launched has the status `planned`.
class SweepPlan {
 public:
  /// Evaluates every candidate's launch, so that a mistake in the config shows before anything
  /// runs. Without a `device`, a kernel's registration is not run.
  SweepPlan(Space space, std::shared_ptr<VariantMaker> maker, Device* device);

  /// Queues the baseline's and the reference kernel's compilation.
  void request_essentials(BuildQueue& queue);
  void request_all(BuildQueue& queue);
  /// Waits for the essentials. Throws InputError if they do not compile or do not match the config.
  /// The queue must outlive the plan.
  void validate(BuildQueue& queue);

  /// Whether a search may still add rows.
  [[nodiscard]] bool is_open() const { return open_; }
  struct Prefetched {
    Build build;
    bool is_new = false;  ///< No earlier point needed this code.
  };
  /// Queues the compilation for a point of the pool.
  Prefetched prefetch(std::size_t point, BuildQueue& queue);
  /// The same, and adds a row for it.
  void admit(std::size_t point, BuildQueue& queue);
  /// Stops compiling for the points that have not become rows. No more may be admitted.
  void cancel_unused(BuildQueue& queue);
  void close();
  /// Whether a row is the first with its code.
  [[nodiscard]] bool brings_variant(std::size_t row) const { return brings_variant_[row]; }

  [[nodiscard]] std::size_t resolved() const { return resolved_; }
  [[nodiscard]] bool all_resolved() const { return resolved_ == rows_.size(); }
  /// Waits for the next row's variant, and fills the row in. Returns whether it needs measuring: it
  /// can launch, and repeats no earlier row.
  bool resolve_next();
  /// The same, and then for the rows that are compiled by now. Returns those that need measuring.
  std::vector<std::size_t> resolve_more();
  /// The same, for all the rows that are left.
  std::vector<std::size_t> resolve_rest();
  /// Gives these rows the code of their `shipped_unit`. Returns all the rows whose code that
  /// changes. Every row is then to be resolved again.
  std::vector<std::size_t> use_shipped_code(const std::vector<std::size_t>& rows,
                                            BuildQueue& queue);
  /// Writes into the folder the buffers that are filled by an expression of the index.
  void write_fills(const fs::path& folder);
  /// Notes that the rows were chosen at random, whatever the config's strategy.
  void mark_as_random() { facts_.search->strategy = "random"; }
  /// Makes this the plan of a bench that times the last row. A ladder's step is that row with a
  /// carve-out, and at least `padded_bytes` of dynamic shared memory.
  void ship_last_row(std::optional<int> carveout_percent, std::int64_t padded_bytes);

  [[nodiscard]] const KernelSpec& kernel() const { return *space_.kernel; }
  [[nodiscard]] std::string label() const { return label_of(kernel().name, space_.problem); }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] std::size_t baseline() const { return space_.baseline; }
  [[nodiscard]] const PlanFacts& facts() const { return facts_; }
  [[nodiscard]] const BufferSet& buffer_set() const { return buffer_set_; }
  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const GpuLimits& gpu() const { return gpu_; }
  [[nodiscard]] const std::deque<Variant>& variants() const { return variants_; }
  [[nodiscard]] const Variant& variant_of(std::size_t row) const {
    return variants_[variant_of_row_[row]];
  }
  /// The row that is measured for this one.
  [[nodiscard]] std::size_t measured_row(std::size_t row) const {
    return rows_[row].same_as.value_or(row);
  }
  /// Whether two compiled rows have the same code and launch.
  [[nodiscard]] bool are_alike(std::size_t one, std::size_t other) const;
  [[nodiscard]] Launch launch_of(std::size_t row) const;
  [[nodiscard]] const std::optional<Launch>& reference_launch() const { return reference_; }
  [[nodiscard]] Module module(std::size_t id) const;
  /// The row must have been compiled.
  [[nodiscard]] bool uses_shared_memory(std::size_t row) const;
  /// Whether a registration judges the output itself.
  [[nodiscard]] bool has_own_check() const {
    return registered_ && registered_->survey().checks_output;
  }
  /// Whether the baseline's module has __device__ variables that are no buffer, and that a kernel
  /// may write.
  [[nodiscard]] bool has_variables() const;
  /// Why the baseline may have faulted, with the remedy, or "".
  [[nodiscard]] std::string likely_cause_of_fault() const;

 private:
  void add_rows();
  [[nodiscard]] Launch launch_for(const Candidate& candidate, const CodeFit& fit = {}) const;
  [[nodiscard]] CodeFit fit_of(std::size_t row) const;
  /// Gives a compiled row the grid that follows from its code. Returns why it cannot be launched.
  std::optional<std::string> fit_launch(std::size_t row);
  void recognise_groups();
  /// Its place among the variants, and whether it is new.
  std::pair<std::size_t, bool> variant_for(const Candidate& candidate);
  void add_row(const Launch& launch);
  void describe_row(std::size_t row);
  void add_warnings();
  void close_compilation();
  void warn(std::string warning) { add_warning(facts_.warnings, std::move(warning)); }
  /// Null without a registration that has been run.
  [[nodiscard]] const Proposal* proposal_of(std::size_t row) const;
  [[nodiscard]] std::size_t fingerprint_of(std::size_t row, Launch launch) const;

  Space space_;
  GpuLimits gpu_;
  std::shared_ptr<VariantMaker> maker_;
  std::vector<Row> rows_;
  PlanFacts facts_;
  BufferSet buffer_set_;
  bool open_ = false;
  bool needs_cooperative_ = false;
  BuildQueue* queue_ = nullptr;
  std::optional<RegisteredLaunches> registered_;
  std::deque<Variant> variants_;
  std::map<std::pair<std::size_t, BuiltInAxes>, std::size_t> variant_for_;
  std::vector<bool> brings_variant_;
  std::vector<std::size_t> variant_of_row_;
  std::vector<std::size_t> fingerprints_;
  std::optional<Launch> reference_;
  std::map<std::pair<std::size_t, std::string>, std::size_t>
      first_row_with_;  ///< By fingerprint and code.
  std::size_t resolved_ = 0;
};

/// Plans a sweep of each space, queues all compilation, and returns once every baseline has proved
/// sound.
std::deque<SweepPlan> plan_sweeps(std::vector<Space> spaces, const GpuLimits& gpu,
                                  const std::string& arch, BuildQueue& queue,
                                  Device* device = nullptr);

}  // namespace launchtune
