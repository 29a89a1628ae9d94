#include "cli/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "results/report/formats.h"

namespace launchtune {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

bool output_and_errors_meet() {
  struct stat output {};
  struct stat errors {};
  return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
         output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print_result(std::string_view text) {
  if (write_all(STDOUT_FILENO, text) || errno == EPIPE) return;
  throw EnvironmentError("cannot write to standard output: " + last_system_error(),
                         "Free some disk space.");
}

void print_note(std::string_view text) {
  write_all(STDERR_FILENO, fmt::format("launchtune: {}\n", text));
}

void print_error(const Error& error) {
  print_note(fmt::format("error: {}\n  {}", error.what(), error.remedy()));
}

void print_warnings(const Run& run, bool report_shows_them) {
  if (report_shows_them && output_and_errors_meet()) return;
  for (const std::string& warning : run.warnings) print_note("warning: " + printable(warning));
  for (const Sweep& sweep : run.sweeps) {
    for (const std::string& warning : sweep.warnings)
      print_note(fmt::format("warning: {}: {}", printable(label_of(sweep)), printable(warning)));
  }
}

std::size_t View::rows() const { return rows_to_show(top.value_or(details ? 10 : 3)); }

void print_report(const Run& run, const View& view) {
  print_result(to_text_report(run, view.rows(), view.details ? Detail::full : Detail::brief));
  if (!view.details &&
      std::ranges::any_of(run.sweeps, [](const Sweep& each) { return each.verdict.has_value(); }))
    print_result(
        "\nWith --details, `report` and `run` add the ladders, the diagnosis and more rows.\n");
}

void show_saved_run(const SavedRun& saved, const View& view) {
  print_report(saved.run, view);
  print_warnings(saved.run, true);
  if (!saved.saved_in.empty())
    print_note(fmt::format("saved run.json, report.html, report.md and results.csv in {}",
                           saved.saved_in.string()));
  if (saved.failure) std::rethrow_exception(saved.failure);
}

int show_and_exit(int status, const std::exception_ptr& failure,
                  const std::function<void()>& show) {
  try {
    if (failure) std::rethrow_exception(failure);
    show();
  } catch (const Error& error) {
    if (status == 0) throw;
    print_error(error);
  }
  return status < 0 ? kSignalled - status : status;
}

int exit_status_for(const Run& run) {
  const Status valid = run.kind == RunKind::plan ? Status::planned : Status::ok;
  const auto has_valid_row = [&](const Sweep& sweep) {
    return std::ranges::count(sweep.rows, valid, &Row::status) > 0;
  };
  return std::ranges::all_of(run.sweeps, has_valid_row) ? kFine : kFinding;
}

std::size_t rows_to_show(std::size_t top) { return top == 0 ? kAllRows : top; }

Console::Console(bool quiet)
    : quiet_(quiet),
      terminal_(isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb") {}

Feedback Console::feedback() {
  const auto notice = [this](const std::string& text) {
    clear();
    print_note(text);
  };
  return {std::bind_front(&Console::show, this), notice, [this] { clear(); }};
}

void Console::show(const std::string& sweep, std::string_view stage, std::size_t done,
                   std::size_t total) {
  const bool changed = sweep != sweep_ || stage != stage_;
  if (quiet_ || (!changed && since_shown_.seconds() < (terminal_ ? 0.05 : 10))) return;
  sweep_ = sweep;
  stage_ = stage;
  since_shown_ = {};

  std::string line = fmt::format("{}: {}", printable(sweep), stage);
  if (total > 0) line += fmt::format(" {}/{}", done, total);
  if (!terminal_) {
    write_all(STDERR_FILENO, line + '\n');
    return;
  }
  constexpr std::size_t kBarWidth = 24;
  const std::size_t filled = total > 0 ? kBarWidth * done / total : kBarWidth;
  line = fmt::format("[{}{}] {}", std::string(filled, '#'), std::string(kBarWidth - filled, '.'),
                     line);
  write_all(STDERR_FILENO, std::string(kEraseLine) + line.substr(0, terminal_width() - 1));
  drawn_ = true;
}

void Console::clear() {
  if (std::exchange(drawn_, false)) write_all(STDERR_FILENO, kEraseLine);
}

}  // namespace launchtune
