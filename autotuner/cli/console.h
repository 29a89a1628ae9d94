#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/feedback.h"
#include "base/stopwatch.h"
#include "results/run.h"

namespace launchtune {

/// Writes to standard output. Throws EnvironmentError if that fails, unless the reader has merely gone.
void print_result(std::string_view text);
void print_note(std::string_view text);
void print_error(const Error& error);

/// Repeats a run's warnings on standard error. If the report that shows them goes to the same place, it does not.
void print_warnings(const Run& run, bool report_shows_them);

/// Progress on standard error: a bar on a terminal, and a plain line now and then in a log.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(bool quiet);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { clear(); }

  /// Progress goes to this display, and notices to standard error.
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
