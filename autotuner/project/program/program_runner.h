#pragma once

#include <functional>

#include "project/program/swap_server.h"

namespace launchtune {

/// One timed run of the user's program.
struct ProgramRun {
  double wall_s = 0;
  std::map<std::string, KernelRecord> kernels;  ///< By symbol.
  std::string failure;  ///< How its result differs from the untuned program's, or "".

  [[nodiscard]] double kernel_ms() const;
};

constexpr const char* kLogFolder = "logs";

using RunProgram = std::function<ProgramRun(const Lineup&)>;

/// Runs the user's program again and again, with its output in files, and judges each result.
class ProgramRunner {
 public:
  /// `check` is the user's test of a result, or empty. `folder` is the tuning's.
  ProgramRunner(std::vector<std::string> program, std::vector<std::string> check, fs::path folder,
                int architecture);

  /// The first run, which sets what the others are held to. Throws InputError if it fails.
  ProgramRun run_first(SwapServer& server);
  /// A run that changes no launch. Throws InputError if it ends otherwise than the first did.
  void run_observed(const CaptureSettings& settings, Observer& observer);
  /// With an empty lineup, it throws as run_observed does.
  ProgramRun run(const Lineup& lineup);

  [[nodiscard]] int exit_status() const { return status_; }
  /// The wall time of all runs and checks so far.
  [[nodiscard]] double spent_s() const { return spent_s_; }
  /// What the timed runs' records lack.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  [[nodiscard]] fs::path log(const char* name, const char* extension) const;
  Watched launch(const CaptureSettings& settings, Observer& observer, double timeout_s);
  ProgramRun timed(const SwapServer& server, const Watched& watched);
  [[nodiscard]] std::set<std::string> printed_words() const;
  std::string why_check_fails();
  std::string failure_of(const Watched& watched, double timeout_s);
  void expect_usual(const Watched& watched);
  void keep_logs(const char* name) const;

  std::vector<std::string> program_;
  std::vector<std::string> check_;
  fs::path folder_;
  int architecture_;
  int status_ = 0;
  double wall_s_ = 0;
  double spent_s_ = 0;
  std::set<std::string> words_;
  bool words_vary_ = false;
  std::vector<std::string> warnings_;
};

/// The words of a program's output. Numbers, units and names with digits in them vary from run to
/// run, and are left out.
std::set<std::string> words_in(std::string_view output);

}  // namespace launchtune
