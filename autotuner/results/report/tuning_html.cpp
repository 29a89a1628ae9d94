#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "results/report/formats.h"
#include "results/report/markup.h"
#include "results/report/tuning.h"

namespace launchtune {
namespace {

std::string bar(double share, int series) {
  return fmt::format(R"(<div class="bar series-{}" style="width:{:.2f}%"></div>)", series,
                     100 * std::clamp(share, 0.0, 1.0));
}

std::string describe_mean(double mean, std::optional<double> margin) {
  return describe_ms(mean) +
         (margin && mean > 0 ? fmt::format(" ±{:.1f}%", 100 * *margin / mean) : "");
}

/// `name` is HTML, and the figure is in units of `unit_ms`.
std::string time_row(const std::string& name, const BeforeAfter& figure, double unit_ms,
                     double longest_ms, const std::vector<std::string>& more) {
  const auto in_ms = [&](std::optional<double> value) {
    return value ? std::optional(*value * unit_ms) : std::nullopt;
  };
  std::string text = fmt::format("<tr><td>{}</td><td class=\"bars\">{}{}</td>", name,
                                 bar(unit_ms * figure.before / longest_ms, 0),
                                 bar(unit_ms * figure.after / longest_ms, 1));
  text +=
      element("td", describe_mean(unit_ms * figure.before, in_ms(figure.before_margin)), "number");
  text +=
      element("td", describe_mean(unit_ms * figure.after, in_ms(figure.after_margin)), "number");
  for (const std::string& cell : more)
    text += element("td", cell, &cell == &more.back() ? "prose" : "number");
  return text + "</tr>\n";
}

std::string time_table(const std::string& id, const std::string& first, const std::string& more,
                       const std::string& rows) {
  return fmt::format(
      "<div class=\"scroll\"><table id=\"{}\">\n<thead><tr><th>{}</th><th><span "
      "class=\"series-0\">before</span> above <span class=\"series-1\">after</span></th>"
      "<th class=\"number\">before</th><th class=\"number\">after</th>{}</tr></thead>\n"
      "<tbody>\n{}</tbody></table></div>\n",
      id, first, more, rows);
}

std::string totals(const Tuning& tuning) {
  const BeforeAfter& wall = tuning.wall_s;
  const BeforeAfter& kernels = tuning.kernel_time_ms;
  const double longest_ms =
      std::max({1e3 * wall.before, 1e3 * wall.after, kernels.before, kernels.after, 1e-6});
  return time_table("totals", "", "",
                    time_row("Wall time", wall, 1e3, longest_ms, {}) +
                        time_row("All kernels", kernels, 1, longest_ms, {}));
}

std::string kernel_times(const Tuning& tuning, const Run& run) {
  double longest_ms = 1e-6;
  for (const TunedKernel& kernel : tuning.kernels)
    longest_ms = std::max({longest_ms, kernel.time_ms.before, kernel.time_ms.after});
  std::string rows;
  for (const TunedKernel& kernel : tuning.kernels) {
    std::string name = escape_html(kernel.name);
    if (const Sweep* sweep = sweep_named(run, kernel.sweep))
      name = fmt::format("<a href=\"#sweep-{}\">{}</a>", sweep - run.sweeps.data(), name);
    rows +=
        time_row(fmt::format("<div class=\"prose\">{}</div>", name), kernel.time_ms, 1, longest_ms,
                 {fmt::format("{:.1f}%", 100 * kernel.time_ms.before /
                                             std::max(tuning.kernel_time_ms.before, 1e-9)),
                  std::to_string(kernel.launches),
                  (kernel.changed ? "Changed: " : "Unchanged: ") + kernel.reason + "."});
  }
  return time_table(
      "kernels", "kernel",
      R"(<th class="number">share</th><th class="number">launches</th><th>outcome</th>)", rows);
}

}  // namespace

std::string to_html(const Tuning& tuning, const Run& run) {
  const std::string program = join(tuning.program, " ");
  std::string text = page_top("launchtune tune: " + program, "launchtune tune: " + program,
                              fmt::format("Started {}. {}.", tuning.started, tuning.gpu));
  text += "<section id=\"answer\">\n" + answer_of(tuning_answer(tuning));
  for (const std::string& warning : tuning.warnings)
    text += element("p", "Warning: " + warning, "warning");
  if (const Table edits = edit_table(tuning); !edits.rows.empty()) {
    text += element("h2", "Edits, by worth") + "<div id=\"edits\">" + table_of(edits) + "</div>\n";
    if (!tuning.patch_command.empty())
      text += element("p", "The patch has the caps. " + tuning.patch_command);
  }
  text += element("h2", "Where the time goes") + totals(tuning) + kernel_times(tuning, run);
  if (!run.sweeps.empty())
    text += element("p", "Below, each kernel is timed alone, at its costliest launch.", "aside");
  return text + "</section>\n" + sweeps_to_page_end(run);
}

}  // namespace launchtune
