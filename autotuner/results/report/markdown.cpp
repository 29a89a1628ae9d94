#include <fmt/core.h>

#include "base/text.h"
#include "results/report/explanation.h"
#include "results/report/formats.h"
#include "results/report/markup.h"
#include "results/report/sizes.h"
#include "results/report/table.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

void append_section(std::string& text, const Run& run, const Sweep& sweep, std::size_t most_rows) {
  text += "\n## " + escape_markdown(sweep_heading(run, sweep)) + "\n\n";
  for (const std::string& sentence : answer(run, sweep)) text += escape_markdown(sentence) + "\n\n";
  for (const std::string& warning : sweep.warnings)
    text += "> Warning: " + escape_markdown(warning) + "\n\n";
  for (const std::string& sentence : further_answer(run, sweep))
    text += escape_markdown(sentence) + "\n\n";
  for (const Passage& passage : explain(sweep, kFindingsInBrief)) {
    text += escape_markdown(passage.title) + ":\n\n";
    for (const std::string& line : passage.lines) text += "- " + escape_markdown(line) + '\n';
    text += '\n';
  }
  if (const Table table = ranking_table(sweep, most_rows); !table.rows.empty())
    append_markdown(text, table);
  text += escape_markdown(tally(sweep)) + '\n';
  const Failures failed = failures(sweep, most_rows);
  if (!failed.lines.empty()) text += '\n';
  for (const std::string& line : failed.lines) text += "- " + escape_markdown(line) + '\n';
  if (failed.left_out > 0) text += fmt::format("- and {} more\n", failed.left_out);
}

}  // namespace

std::string to_markdown(const Run& run, std::size_t most_rows) {
  std::string text = fmt::format("# launchtune {}\n\n{}\n", name_of(run.kind),
                                 escape_markdown(describe_machine(run)));
  for (const std::string& notice : run_notices(run))
    text += "\n> " + escape_markdown(notice) + '\n';
  if (starts_with_summary(run)) {
    append_markdown(text += '\n', summary_table(run));
    text.pop_back();
  }
  for (const Scaling& scaling : find_scaling(run)) {
    text += "\n## " + escape_markdown(scaling_heading(scaling)) + "\n\n";
    for (const std::string& sentence : scaling_answer(run, scaling))
      text += escape_markdown(sentence) + "\n\n";
    append_markdown(text, scaling_table(run, scaling));
    text.pop_back();
  }
  for (const Sweep& sweep : run.sweeps) append_section(text, run, sweep, most_rows);
  return text;
}

}  // namespace launchtune
