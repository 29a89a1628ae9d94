#include <fmt/core.h>

#include "base/text.h"
#include "report/explanation.h"
#include "report/formats.h"
#include "report/sizes.h"
#include "report/table.h"
#include "report/words.h"

namespace launchtune {
namespace {

/// Keeps users' text from becoming markup, HTML or a table border.
std::string escape(std::string_view text) {
  const std::string plain = printable(text);
  std::string escaped;
  for (const char c : plain) {
    if (c == '<') {
      escaped += "&lt;";
    } else if (c == '>') {
      escaped += "&gt;";
    } else if (c == '&') {
      escaped += "&amp;";
    } else {
      if (std::string_view("\\`*_[]|#~$").find(c) != std::string_view::npos) escaped += '\\';
      escaped += c;
    }
  }
  return escaped;
}

void append_table(std::string& text, const Table& table) {
  std::string rule = "|";
  text += '|';
  for (const Column& column : table.columns) {
    text += " " + column.title + " |";
    rule += column.numeric ? "--:|" : "---|";
  }
  text += '\n' + rule + '\n';
  for (const auto& cells : table.rows) {
    text += '|';
    for (const std::string& cell : cells) text += " " + escape(cell) + " |";
    text += '\n';
  }
  text += '\n';
  if (table.left_out > 0) text += fmt::format("Not shown: {}.\n\n", counted(table.left_out, "slower row"));
}

void append_section(std::string& text, const Run& run, const Sweep& sweep, std::size_t most_rows) {
  text += "\n## " + escape(sweep_heading(run, sweep)) + "\n\n";
  for (const std::string& sentence : answer(run, sweep)) text += escape(sentence) + "\n\n";
  for (const std::string& warning : sweep.warnings) text += "> Warning: " + escape(warning) + "\n\n";
  for (const Passage& passage : explain(sweep, kFindingsInBrief)) {
    text += escape(passage.title) + ":\n\n";
    for (const std::string& line : passage.lines) text += "- " + escape(line) + '\n';
    text += '\n';
  }
  if (const Table table = ranking_table(sweep, most_rows); !table.rows.empty()) append_table(text, table);
  text += escape(tally(sweep)) + '\n';
  const Failures failed = failures(sweep, most_rows);
  if (!failed.lines.empty()) text += '\n';
  for (const std::string& line : failed.lines) text += "- " + escape(line) + '\n';
  if (failed.left_out > 0) text += fmt::format("- and {} more\n", failed.left_out);
}

}  // namespace

std::string to_markdown(const Run& run, std::size_t most_rows) {
  std::string text = fmt::format("# launchtune {}\n\n{}\n", name_of(run.kind), escape(describe_machine(run)));
  for (const std::string& notice : run_notices(run)) text += "\n> " + escape(notice) + '\n';
  for (const Scaling& scaling : find_scaling(run)) {
    text += "\n## " + escape(scaling_heading(scaling)) + "\n\n";
    for (const std::string& sentence : scaling_answer(run, scaling)) text += escape(sentence) + "\n\n";
    append_table(text, scaling_table(run, scaling));
    text.pop_back();
  }
  for (const Sweep& sweep : run.sweeps) append_section(text, run, sweep, most_rows);
  return text;
}

}  // namespace launchtune
