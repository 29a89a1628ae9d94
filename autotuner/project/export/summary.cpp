#include <fmt/core.h>

#include "base/text.h"
#include "project/export/files.h"
#include "results/report/sizes.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

std::string describe_pick(const Pick& pick) {
  std::string text = describe_choice(*pick.row);
  if (pick.step)
    text += fmt::format(", carve-out {} and {} shared bytes", *pick.carveout_percent(),
                        pick.shared_bytes());
  text += ": " + describe_time(pick.us());
  const Row& baseline = pick.sweep->rows[pick.sweep->baseline];
  if (pick.row == &baseline && !pick.step) {
    text += ", the baseline";
  } else if (baseline.time) {
    text += fmt::format(", {:.2f}x the baseline's speed", baseline.time->median / pick.us());
  }
  if (pick.loss > 1)
    text += fmt::format("; {} than the best at this size, which needs another build",
                        describe_loss(pick.loss));
  return text;
}

std::string describe_ranges(const RangeRule& rule) {
  std::string text;
  for (const SizeRange& range : rule.ranges) {
    text += fmt::format("  {} from {} to {}: {}\n", printable(rule.axis), range.from, range.to,
                        describe_row(*range.launch.row));
  }
  return text + "  " + left_out_sentence(rule) + "\n";
}

}  // namespace

std::string to_summary(const Shipment& shipment) {
  std::string text;
  for (const Shipped& kernel : shipment.kernels) {
    const Subject& subject = *kernel.subject;
    text += printable(
        fmt::format("{}  sm_{}  {}", subject.name(), subject.arch, subject.run->environment.gpu));
    text +=
        kernel.entry == subject.name() ? "\n" : fmt::format("  as {}\n", printable(kernel.entry));
    for (const Pick& pick : kernel.picks) {
      const std::string size = to_text(pick.sweep->problem);
      text += fmt::format("  {}{}{}\n", size, size.empty() ? "" : ": ", describe_pick(pick));
    }
    if (kernel.by_range) text += describe_ranges(*kernel.by_range);
    const Row& fallback = *kernel.fallback.row;
    const Sweep& sweep = *kernel.fallback.sweep;
    text += fmt::format(
        fmt::runtime(fallback.configuration.block == sweep.rows[sweep.baseline].configuration.block
                         ? "  Other sizes and GPUs fall back to the baseline's block, {}.\n"
                         : "  Other sizes and GPUs get block {}, since this code did not run with "
                           "the baseline's.\n"),
        describe_block(fallback.configuration.block));
  }
  return text;
}

}  // namespace launchtune
