// The page's words and small tables are written here, so that they show without scripts. page/
// draws the rest.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "results/analysis/evidence.h"
#include "results/report/explanation.h"
#include "results/report/formats.h"
#include "results/report/html_data.h"
#include "results/report/markup.h"
#include "results/report/page.h"
#include "results/report/sizes.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

/// A column for each diagnosis, and a line for each figure that any of them has.
Table counter_table(const Sweep& sweep) {
  Table table{{{"counter"}}};
  std::map<std::string, std::size_t> line_of;
  const auto put = [&](const std::string& label, std::string value) {
    const auto [place, is_new] = line_of.try_emplace(label, table.rows.size());
    if (is_new) table.rows.emplace_back(sweep.diagnoses.size() + 1)[0] = label;
    table.rows[place->second][table.columns.size() - 1] = std::move(value);
  };
  for (const Diagnosis& diagnosis : sweep.diagnoses) {
    table.columns.push_back({describe_subject(sweep, diagnosis.row, diagnosis.step), true});
    for (const Reading& reading : readings_of(diagnosis.counters)) {
      put(reading.label,
          reading.value ? fmt::format("{:.1f}{}", *reading.value, reading.unit) : "");
    }
    for (const auto& [name, value] : requested_counters(diagnosis)) put(name, value);
  }
  std::erase_if(table.rows, [](const auto& cells) {
    return std::ranges::count(cells, "") + 1 == std::ssize(cells);
  });
  return table;
}

/// The place where the scripts draw, and what they draw from.
std::string figures(std::string_view kind, const std::string& data) {
  return fmt::format("<div data-draw=\"{}\"><script type=\"application/json\">{}</script></div>\n",
                     kind, data);
}

std::string sweep_section(const Run& run, std::size_t index) {
  const Sweep& sweep = run.sweeps[index];
  std::string text =
      fmt::format("<section id=\"sweep-{}\">\n", index) + element("h2", sweep_heading(run, sweep));
  text += answer_of(answer(run, sweep));
  for (const std::string& warning : sweep.warnings)
    text += element("p", "Warning: " + warning, "warning");
  std::string evidence;
  for (const std::string& sentence : further_answer(run, sweep)) evidence += element("p", sentence);
  for (const Passage& passage : explain(sweep, kAllRows))
    evidence += element("h3", passage.title) + list_of(passage.lines);
  if (!evidence.empty())
    text +=
        "<details><summary>The ladders and the diagnosis</summary>\n" + evidence + "</details>\n";
  if (const Table table = counter_table(sweep); !table.rows.empty()) {
    text +=
        "<details><summary>The counters behind this</summary>\n" + table_of(table) + "</details>\n";
  }
  text += figures("sweep", sweep_data(sweep));
  text += element("p", tally(sweep), "aside");
  constexpr std::size_t kMostReasons = 3;
  Failures failed = failures(sweep, kMostReasons);
  if (failed.left_out > 0)
    failed.lines.push_back(fmt::format("and {} more, which the table lists", failed.left_out));
  if (!failed.lines.empty()) text += element("h3", "Failures") + list_of(failed.lines);
  text += "</section>\n";
  return text;
}

std::string scaling_section(const Run& run, const Scaling& scaling, std::size_t index) {
  return fmt::format("<section id=\"sizes-{}\">\n", index) +
         element("h2", scaling_heading(scaling)) + answer_of(scaling_answer(run, scaling)) +
         figures("scaling", scaling_data(run, scaling)) + table_of(scaling_table(run, scaling)) +
         "</section>\n";
}

}  // namespace

std::string sweeps_to_page_end(const Run& run) {
  std::string text;
  for (std::size_t i = 0; i < run.sweeps.size(); ++i) text += sweep_section(run, i);
  return text + fmt::format("<script>\n{}</script>\n</body>\n</html>\n", page_script());
}

std::string to_html(const Run& run) {
  const std::string title = fmt::format("launchtune {}", name_of(run.kind));
  std::string text = page_top(run.sweeps.empty() ? title : title + ": " + run.sweeps[0].kernel,
                              title, describe_machine(run));
  text +=
      "<noscript><p class=\"warning\">The charts and the table of rows need "
      "JavaScript.</p></noscript>\n";
  for (const std::string& notice : run_notices(run)) text += element("p", notice, "warning");

  const std::vector<Scaling> scalings = find_scaling(run);
  if (run.sweeps.size() > 1) {
    text += "<nav>" + table_of(summary_table(run), "#sweep-");
    for (std::size_t i = 0; i < scalings.size(); ++i) {
      text += fmt::format("<p><a href=\"#sizes-{}\">{}</a></p>\n", i,
                          escape_html(scaling_heading(scalings[i])));
    }
    text += "</nav>\n";
  }
  for (std::size_t i = 0; i < scalings.size(); ++i) text += scaling_section(run, scalings[i], i);
  return text + sweeps_to_page_end(run);
}

}  // namespace launchtune
