#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "results/report/tuning.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

constexpr std::size_t kLongestShownName = 60;
constexpr std::size_t kMostKernelsShown = 12;

std::string shown_name(const TunedKernel& kernel) {
  return printable(kernel.name.size() > kLongestShownName
                       ? kernel.name.substr(0, kLongestShownName) + "..."
                       : kernel.name);
}

bool is_clearly_faster(const BeforeAfter& figure) { return figure.speedup_low > 1; }

/// `unit_ms` is what one of the figure's units is in milliseconds.
std::string describe_figure(const BeforeAfter& figure, double unit_ms) {
  std::string text = fmt::format("{} before, {} after", describe_ms(unit_ms * figure.before),
                                 describe_ms(unit_ms * figure.after));
  if (!figure.speedup_low || !figure.speedup_high) return text;
  const double speedup = figure.before / figure.after;
  return fmt::format("{}: {} (95% interval {:.3f}x to {:.3f}x)", text,
                     is_clearly_faster(figure)  ? fmt::format("{:.2f}x faster", speedup)
                     : *figure.speedup_high < 1 ? describe_loss(1 / speedup)
                                                : "no clear change",
                     *figure.speedup_low, *figure.speedup_high);
}

const char* wall_time_verdict(const Tuning& tuning) {
  if (is_clearly_faster(tuning.wall_s)) return "";
  if (tuning.wall_s.speedup_high.value_or(1) < 1)
    return " The program as a whole is slower. That includes the host's work of swapping each "
           "launch, which a rebuild does not have: time the rebuild before you ship it.";
  return is_clearly_faster(tuning.kernel_time_ms)
             ? " The program as a whole is not measurably faster."
             : " The program is not measurably faster.";
}

std::string proof_sentence(const Tuning& tuning) {
  return fmt::format("It ran {} times each way, in turns, and always ended with exit status {}{}.",
                     tuning.runs, tuning.exit_status,
                     tuning.check.empty() ? ". To test its result as well, give --check"
                                          : " and passed " + quote(tuning.check));
}

std::vector<const TunedKernel*> changed_by_worth(const Tuning& tuning) {
  std::vector<const TunedKernel*> changed;
  for (const TunedKernel& kernel : tuning.kernels) {
    if (kernel.changed) changed.push_back(&kernel);
  }
  std::ranges::stable_sort(changed, {}, [](const TunedKernel* kernel) {
    return kernel->time_ms.after - kernel->time_ms.before;
  });
  return changed;
}

std::string unchanged_lines(const Tuning& tuning) {
  std::string text;
  std::size_t count = 0;
  for (const TunedKernel& kernel : tuning.kernels) {
    if (kernel.changed || ++count > kMostKernelsShown) continue;
    text += fmt::format("  {} ({:.1f}% of the kernel time): {}.\n", shown_name(kernel),
                        100 * kernel.time_ms.before / tuning.kernel_time_ms.before,
                        printable(kernel.reason));
  }
  if (count > kMostKernelsShown)
    text += fmt::format("  and {} more, which the report lists\n", count - kMostKernelsShown);
  return text.empty() ? "" : "\nLeft as they are:\n" + text;
}

}  // namespace

std::string describe_ms(double ms) { return describe_time(1e3 * ms); }

std::vector<std::string> tuning_answer(const Tuning& tuning) {
  const BeforeAfter& kernels = tuning.kernel_time_ms;
  const double share = 100 * kernels.before / 1e3 / tuning.wall_s.before;
  const std::string share_text =
      share > 100 ? "overlap, and add up to more than the wall time"
                  : fmt::format("are {:.{}f}% of the wall time", share, share < 1 ? 2 : 0);
  if (changed_by_worth(tuning).empty()) {
    return {"The program is no faster: nothing was changed.",
            fmt::format("It takes {}. Its kernels take {}, and {}.",
                        describe_ms(1e3 * tuning.wall_s.before), describe_ms(kernels.before),
                        share_text)};
  }
  return {fmt::format("Kernel time: {}.", describe_figure(kernels, 1)),
          fmt::format("Wall time: {}.", describe_figure(tuning.wall_s, 1e3)),
          fmt::format("The kernels {}.{}", share_text, wall_time_verdict(tuning)),
          proof_sentence(tuning)};
}

Table edit_table(const Tuning& tuning) {
  Table table{{{"saves", true}, {"speed-up", true}, {"kernel"}, {"where"}, {"edit"}}};
  for (const TunedKernel* kernel : changed_by_worth(tuning)) {
    const BeforeAfter& time = kernel->time_ms;
    std::vector<std::string> lead{describe_ms(time.before - time.after),
                                  fmt::format("{:.2f}x", time.before / time.after),
                                  shown_name(*kernel)};
    for (const SourceEdit& edit : kernel->edits) {
      std::vector<std::string>& cells = table.rows.emplace_back(std::exchange(lead, {"", "", ""}));
      cells.push_back(printable(join(edit.places, ", ")));
      cells.push_back(printable(edit.text) + (edit.is_in_patch ? " (in the patch)" : ""));
    }
  }
  drop_empty_columns(table);
  return table;
}

std::string to_text_report(const Tuning& tuning, const std::string& folder) {
  std::string text = printable(fmt::format("{}  {}", join(tuning.program, " "), tuning.gpu)) + "\n";
  for (const std::string& sentence : tuning_answer(tuning)) text += sentence + "\n";
  for (const std::string& warning : tuning.warnings)
    text += "Warning: " + printable(warning) + "\n";
  const Table edits = edit_table(tuning);
  if (!edits.rows.empty()) text += "\n" + to_text(edits);
  text += unchanged_lines(tuning);
  if (edits.rows.empty()) return text;

  text +=
      printable(fmt::format("To try it with no rebuild: launchtune apply {} -- PROGRAM", folder))
          .insert(0, "\n");
  if (!tuning.patch_command.empty())
    text += "\nThe patch has the caps. " + printable(tuning.patch_command);
  return fmt::format("{}\nTo check a rebuild: launchtune export {} --check PROGRAM\n", text,
                     printable(folder));
}

}  // namespace launchtune
