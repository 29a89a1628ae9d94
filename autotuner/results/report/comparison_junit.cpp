#include <fmt/core.h>

#include "base/text.h"
#include "results/report/comparison.h"
#include "results/report/comparison_words.h"
#include "results/report/markup.h"

namespace launchtune {
namespace {

/// For content and attributes alike. A stored run is valid UTF-8, of which XML forbids only control
/// characters and two more.
std::string escape_xml(std::string_view text) {
  std::string escaped = replace_all(escape_html(text), "\"", "&quot;");
  for (const char* forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"})
    escaped = replace_all(std::move(escaped), forbidden, "?");
  return escaped;
}

std::string test_case(const std::string& name, double seconds, std::string_view failure,
                      const std::string& text) {
  const std::string escaped = escape_xml(text);
  const std::string body =
      failure.empty()
          ? fmt::format("<system-out>{}</system-out>", escaped)
          : fmt::format(R"(<failure type="{0}" message="{1}">{1}</failure>)", failure, escaped);
  return fmt::format(
      "    <testcase classname=\"launchtune\" name=\"{}\" time=\"{:.9f}\">{}</testcase>\n",
      escape_xml(name), seconds, body);
}

}  // namespace

std::string to_junit(const Comparison& comparison) {
  std::string cases;
  for (std::size_t i = 0; i < comparison.faults.size(); ++i)
    cases += test_case(fmt::format("the new run ({})", i + 1), 0, "fault", comparison.faults[i]);
  for (const Pair& pair : comparison.pairs) {
    const double seconds = pair.after && pair.after->time() ? pair.after->time()->median / 1e6 : 0;
    const std::string shift =
        pair.shift && !pair.fails ? describe_shift(pair.shift->ratio) + ". " : "";
    cases += test_case(pair_name(pair), seconds, pair.fails ? name_of(pair.change) : "",
                       shift + explain_pair(pair));
  }
  std::vector<std::string> notes = describe_runs(comparison);
  notes.insert(notes.end(), comparison.warnings.begin(), comparison.warnings.end());
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="{0}" failures="{1}" errors="0">
  <testsuite name="launchtune compare" tests="{0}" failures="{1}" errors="0" skipped="0">
{2}    <system-out>{3}</system-out>
  </testsuite>
</testsuites>
)",
                     comparison.faults.size() + comparison.pairs.size(), comparison.failures(),
                     cases, escape_xml(join(notes, " ")));
}

}  // namespace launchtune
