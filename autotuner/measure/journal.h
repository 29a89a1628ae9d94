#pragma once

// What a run writes down as it goes, so that it can be resumed. docs/long-runs.md has the format.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/stopwatch.h"
#include "measure/measurements.h"
#include "results/identity.h"

namespace launchtune {

struct Sample {
  double us = 0;
  std::size_t batch = 0;
  bool in_slow_round = false;
  std::size_t placement = 0;
};

/// A row that has passed its check.
struct FirstSample {
  std::size_t row = 0;
  std::string code_hash;
  double rough_us = 0;
  int blocks_per_sm = 0;
};

/// What earlier attempts found out about a sweep.
struct ResumeState {
  struct Timed {
    FirstSample first;
    std::vector<Sample> samples;
  };
  struct Failure {
    std::string code_hash;
    Status status = Status::crashed;
    std::string reason;
    std::optional<Rejection> rejection;
  };

  std::string card;  ///< Where `timed` and `readings` are from.
  std::optional<std::size_t> control;
  std::vector<double> readings;  ///< Of the control, between the batches.
  std::map<std::size_t, Timed> timed;
  std::map<std::size_t, Failure> failures;
  std::vector<OccupancyReading> counts;
  std::vector<std::size_t>
      chosen;  ///< The points of the pool that a search has given rows, after the baseline.
  double searched_s = 0;
  std::vector<std::size_t> rebuilt;  ///< Rows that were given the code that a build makes.

  /// Adds to `rebuilt`, and drops what was known of their old code.
  void note_rebuilt(const std::vector<std::size_t>& rows);
};

/// One sweep's part of a journal. Each write throws EnvironmentError if it fails.
class SweepJournal {
 public:
  /// One that keeps nothing.
  SweepJournal() = default;
  /// Its files are `stem`.log and `stem`.json.
  explicit SweepJournal(fs::path stem) : stem_(std::move(stem)) {}

  /// Reads the log up to its first damaged line, from where it is then continued. Call it before
  /// any write.
  ResumeState recall();
  /// The whole sweep, if its timing was finished.
  [[nodiscard]] std::optional<Sweep> recall_timed() const;
  /// Throws the InputError for a row whose code is not what the journal has.
  void check_code(const SweepPlan& plan, std::size_t row, const std::string& code_hash) const;

  /// Timing starts, and either goes on from the earlier times or replaces them.
  void start(const std::string& card, std::size_t control, bool continues);
  /// A search gives a point its row, after so much of its budget.
  void add_choice(std::size_t point, double searched_s);
  void add_first_sample(const FirstSample& first);
  void add_sample(std::size_t row, double us);
  /// Writes the checks and the samples since the last batch, with the control's time after them.
  void end_batch(std::optional<double> reading);
  void add_failure(std::size_t row, const ResumeState::Failure& failure);
  /// These rows have new code, so the sweep's timing is not finished.
  void add_rebuilt(const std::vector<std::size_t>& rows);
  /// They are all sampled, or none is.
  void add_counts(const std::vector<OccupancyReading>& counts);
  void keep_timed(const Sweep& sweep);
  /// For when its rows can no longer be trusted.
  void forget();

 private:
  [[nodiscard]] fs::path file(const char* extension) const { return stem_.string() + extension; }
  void append(const std::string& record);

  fs::path stem_;
  std::size_t sound_bytes_ = 0;
  Stopwatch since_flushed_;
  std::vector<FirstSample> first_samples_;
  std::vector<std::pair<std::size_t, double>> samples_;
};

/// Whether a run can be resumed from this folder.
bool holds_journal(const fs::path& folder);

/// Starts a journal in the folder, or throws InputError if the one that is there is of another run.
void begin_journal(const fs::path& folder, const Identity& identity);

/// Removes the journal's own files, and then the folder if it is empty.
void remove_journal(const fs::path& folder);

}  // namespace launchtune
