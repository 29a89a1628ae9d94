#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "results/report/explanation.h"
#include "results/report/formats.h"
#include "results/report/plot.h"
#include "results/report/sizes.h"
#include "results/report/table.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

void append_evidence(std::string& text, const Run& run, const Sweep& sweep) {
  const std::vector<std::string> further = further_answer(run, sweep);
  if (!further.empty()) text += '\n' + join(further, "\n") + '\n';
  for (const Passage& passage : explain(sweep, kFindingsInBrief)) {
    text += '\n' + passage.title + ":\n";
    for (const std::string& line : passage.lines) text += "  " + line + '\n';
  }
  if (const std::string plot = plot_frontier(sweep); !plot.empty()) text += '\n' + plot;
}

void append_failures(std::string& text, const Failures& failed) {
  for (const std::string& line : failed.lines) text += "  " + line + '\n';
  if (failed.left_out > 0) text += fmt::format("  ... and {} more\n", failed.left_out);
}

void append_sweep(std::string& text, const Run& run, const Sweep& sweep, std::size_t most_rows,
                  Detail detail) {
  text += sweep_heading(run, sweep) + '\n';
  for (const std::string& sentence : answer(run, sweep)) text += sentence + '\n';
  for (const std::string& warning : sweep.warnings) text += "Warning: " + printable(warning) + '\n';
  const bool is_brief = detail == Detail::brief && sweep.verdict;
  if (is_brief) {
    for (const std::string& line : requested_lines(sweep)) text += line + '\n';
  } else {
    append_evidence(text, run, sweep);
  }
  if (const Table table = ranking_table(sweep, most_rows); !table.rows.empty())
    text += '\n' + to_text(table);
  const Failures failed =
      failures(sweep,
               most_rows == kAllRows ? kAllRows
               : is_brief            ? 1
                                     : 3,
               !is_brief || sweep.rows[sweep.baseline].status == Status::unlaunchable);
  if (!is_brief || !failed.lines.empty()) text += '\n' + tally(sweep) + '\n';
  append_failures(text, failed);
}

}  // namespace

std::string to_text(const Table& table) {
  std::string text;
  std::vector<std::string> titles;
  std::vector<std::size_t> widths;
  for (const Column& column : table.columns) {
    titles.push_back(column.title);
    widths.push_back(column.title.size());
  }
  for (const auto& cells : table.rows) {
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  const auto append_line = [&](const std::vector<std::string>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths[i] - cells[i].size(), ' ');
      text += table.columns[i].numeric ? padding + cells[i] : cells[i] + padding;
      text += "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  append_line(titles);
  for (const auto& cells : table.rows) append_line(cells);
  if (table.left_out > 0)
    text += fmt::format("... and {} more; --top 0 shows all\n", table.left_out);
  return text;
}

std::string to_text_report(const Run& run, std::size_t most_rows, Detail detail) {
  std::string text;
  for (const std::string& notice : run_notices(run)) text += notice + '\n';
  if (starts_with_summary(run)) text += (text.empty() ? "" : "\n") + to_text(summary_table(run));
  for (const Sweep& sweep : run.sweeps) {
    if (!text.empty()) text += '\n';
    append_sweep(text, run, sweep, most_rows, detail);
  }
  // Last, where a terminal leaves it in view.
  for (const Scaling& scaling : find_scaling(run)) {
    text += '\n' + scaling_heading(scaling) + '\n';
    for (const std::string& sentence : scaling_answer(run, scaling)) text += sentence + '\n';
    text += '\n' + to_text(scaling_table(run, scaling));
  }
  return text;
}

}  // namespace launchtune
