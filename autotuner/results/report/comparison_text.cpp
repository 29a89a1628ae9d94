// A comparison for people: as plain text, and as Markdown.

#include "base/text.h"
#include "results/report/comparison.h"
#include "results/report/comparison_words.h"
#include "results/report/markup.h"

namespace launchtune {
namespace {

/// Failures first.
std::vector<std::string> remarks_on(const Comparison& comparison) {
  std::vector<std::string> lines = comparison.faults;
  for (const bool failing : {true, false}) {
    for (const Pair& pair : comparison.pairs) {
      const std::string text = pair.fails == failing ? explain_pair(pair) : "";
      if (!text.empty()) lines.push_back(pair_name(pair) + ": " + text);
    }
  }
  return lines;
}

}  // namespace

std::string to_text(const Comparison& comparison) {
  std::string text = headline(comparison) + '\n';
  for (const std::string& line : remarks_on(comparison)) text += "  " + line + '\n';
  text += '\n' + to_text(comparison_table(comparison)) + '\n' +
          join(describe_runs(comparison), "\n") + '\n';
  for (const std::string& warning : comparison.warnings) text += "Warning: " + warning + '\n';
  return text;
}

std::string to_markdown(const Comparison& comparison) {
  std::string text = "### launchtune " + escape_markdown(headline(comparison)) + "\n\n";
  const std::vector<std::string> remarks = remarks_on(comparison);
  for (const std::string& line : remarks) text += "- " + escape_markdown(line) + '\n';
  if (!remarks.empty()) text += '\n';
  append_markdown(text, comparison_table(comparison));
  text += escape_markdown(join(describe_runs(comparison), " ")) + '\n';
  for (const std::string& warning : comparison.warnings)
    text += "\n> Warning: " + escape_markdown(warning) + '\n';
  // A pull request would turn it into a notification.
  return replace_all(std::move(text), "@", "@&#8203;");
}

}  // namespace launchtune
