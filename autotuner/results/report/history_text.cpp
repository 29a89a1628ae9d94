#include <fmt/core.h>

#include "base/text.h"
#include "results/report/history.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

std::string level_sentence(const Trend& trend) {
  const std::string text =
      fmt::format("{} {}, {} against {}", trend.current && !trend.is_broken ? "Now" : "Last",
                  describe_time(trend.is_paired ? trend.points.back().us()
                                                : trend.reference.us() * trend.ratio),
                  describe_shift(trend.ratio),
                  trend.is_paired ? "the pinned baseline's code"
                  : trend.pinned  ? "the pinned baseline"
                                  : "its first run");
  if (!trend.behind) return text + ".";
  const bool crept = trend.creep > 1 + trend.threshold / 2;
  return fmt::format("{}: past the threshold of {:g}%{}.", text, 100 * trend.threshold,
                     crept ? fmt::format(". Slow creep, with no step, accounts for {}",
                                         describe_shift(trend.creep))
                           : "");
}

std::string jump_sentence(const Trend& trend, const Jump& jump) {
  const DatedRun& first = *trend.points[jump.point].from;
  const std::string& earlier = trend.points[jump.point - 1].from->run.commit;
  std::string text = fmt::format("A step of {} first appears in {}", describe_shift(jump.ratio),
                                 describe_dated(first));
  if (!earlier.empty() && earlier != first.run.commit)
    text += ", after commit " + describe_commit(earlier);
  text += jump.confirmed ? "." : ". No later run confirms it yet.";
  const std::vector<Difference> changed = differences_at(trend, jump);
  return changed.empty() ? text
                         : fmt::format("{} Changed: {}.", text, describe_differences(changed));
}

std::string standing_of(const History& history) {
  if (history.all_since_stopped) return "every later run was stopped, so nothing was compared";
  // A file that cannot be read has no date, so it may be a later run.
  if (history.findings() == 0 && !history.skipped.empty() &&
      history.runs->back().run.started <= history.pinned->run.started)
    return "no later run could be read, so nothing was compared";
  const std::size_t behind = history.behind();
  const std::size_t broken = history.broken();
  std::vector<std::string> parts;
  if (behind > 0)
    parts.push_back(fmt::format("{} {} fallen behind it", behind, behind == 1 ? "has" : "have"));
  if (broken > 0) {
    parts.push_back(fmt::format("{} that worked there {} broken in the newest run", broken,
                                broken == 1 ? "is" : "are"));
  }
  return parts.empty() ? "nothing has fallen behind it" : join(parts, ", and ");
}

}  // namespace

std::string describe_dated(const DatedRun& dated) {
  const std::string& commit = dated.run.commit;
  return fmt::format("run {}{}", printable(dated.name),
                     commit.empty() ? "" : " (commit " + describe_commit(commit) + ")");
}

std::vector<Difference> differences_at(const Trend& trend, const Jump& jump) {
  const Spot& before = trend.points[jump.point - 1].spot;
  const Spot& after = trend.points[jump.point].spot;
  std::vector<Difference> changed = spot_differences(before, after);
  for (Difference& each : machine_differences(*before.run, *after.run))
    changed.push_back(std::move(each));
  return changed;
}

std::string describe_span(const History& history) {
  std::string span =
      printable(fmt::format("{}, from {} to {}.", counted(history.runs->size(), "run"),
                            history.runs->front().run.started, history.runs->back().run.started));
  if (history.pinned == nullptr) return span;
  return fmt::format("{} The pinned baseline is {}, and {}.", span, describe_dated(*history.pinned),
                     standing_of(history));
}

std::string trend_heading(const Trend& trend) {
  const Spot& spot = trend.any();
  return printable(fmt::format("{} ({})  {}, {} cache", label_of(*spot.sweep), name_of(trend.role),
                               spot.run->environment.gpu, spot.sweep->cache));
}

std::vector<std::string> trend_sentences(const Trend& trend) {
  std::vector<std::string> sentences;
  if (!trend.points.empty()) sentences.push_back(level_sentence(trend));
  for (const Jump& jump : trend.jumps) sentences.push_back(jump_sentence(trend, jump));
  if (!trend.failures.empty()) {
    const TrendPoint& last = trend.failures.back();
    sentences.push_back(fmt::format("It has no time in {}, last in {}: {}.",
                                    counted(trend.failures.size(), "run"),
                                    describe_dated(*last.from), name_of(last.spot.row().status)));
  }
  if (!trend.current) sentences.emplace_back("The newest run does not have it.");
  return sentences;
}

std::string to_text(const History& history) {
  std::string text = describe_span(history) + '\n';
  for (const Trend& trend : history.trends) {
    text += '\n' + trend_heading(trend) + '\n';
    for (const std::string& sentence : trend_sentences(trend)) text += "  " + sentence + '\n';
  }
  return text;
}

}  // namespace launchtune
