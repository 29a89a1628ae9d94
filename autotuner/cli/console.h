#pragma once

#include <string>
#include <string_view>

#include "app/run_folder.h"
#include "base/error.h"
#include "base/feedback.h"
#include "base/stopwatch.h"
#include "results/run.h"

namespace launchtune {

/// Writes to standard output. Throws EnvironmentError if that fails, unless the reader has merely
/// gone.
void print_result(std::string_view text);
void print_note(std::string_view text);
void print_error(const Error& error);

/// Repeats a run's warnings on standard error. If the report that shows them goes to the same
/// place, it does not.
void print_warnings(const Run& run, bool report_shows_them);

/// How much of a run to print.
struct View {
  bool details = false;
  std::optional<std::size_t> top;

  [[nodiscard]] std::size_t rows() const;
};

void print_report(const Run& run, const View& view);

/// Prints a run's report and where it is, and then throws its failure, if it has one.
void show_saved_run(const SavedRun& saved, const View& view);

/// For a command that ran the user's program, which ended with `status`. It throws `failure`, or
/// else calls `show`. But a program that failed keeps its exit status, whatever else went wrong.
int show_and_exit(int status, const std::exception_ptr& failure, const std::function<void()>& show);

/// kFinding if a sweep has no valid configuration.
int exit_status_for(const Run& run);

/// `--top 0` means all.
std::size_t rows_to_show(std::size_t top);

/// A workflow's feedback on standard error. Progress is a bar on a terminal, and a plain line now
/// and then in a log.
class Console {
 public:
  explicit Console(bool quiet = true);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear(); }

  /// The console must outlive it.
  Feedback feedback();

 private:
  void show(const std::string& sweep, std::string_view stage, std::size_t done, std::size_t total);
  /// Takes the bar off the screen.
  void clear();

  bool quiet_;
  bool terminal_;
  bool drawn_ = false;
  std::string sweep_;
  std::string stage_;
  Stopwatch since_shown_;
};

}  // namespace launchtune
