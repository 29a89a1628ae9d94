#include <fmt/core.h>

#include <algorithm>

#include "results/report/history.h"
#include "results/report/markup.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

constexpr double kChartWidth = 1160;
constexpr double kChartHeight = 250;
constexpr double kPlotLeft = 76;
constexpr double kPlotRight = kChartWidth - 24;
constexpr double kPlotTop = 24;
constexpr double kPlotBottom = kChartHeight - 30;

/// Runs lie evenly along x, so that a pause does not squeeze the rest. Times rise along y.
class TrendChart {
 public:
  TrendChart(const History& history, const Trend& trend) : runs_(*history.runs), trend_(trend) {
    for (std::size_t i = 0; i < runs_.size(); ++i) place_of_[&runs_[i]] = i;
    low_ = trend.reference.us() * (1 - std::min(trend.threshold, 0.5));
    high_ = trend.reference.us() * (1 + trend.threshold);
    for (const TrendPoint& point : trend.points) {
      low_ = std::min(low_, point.us());
      high_ = std::max(high_, point.us());
    }
    const double margin = std::max(high_ - low_, 0.01 * high_) / 12;
    low_ = std::max(low_ - margin, 0.0);
    high_ += margin;
  }

  [[nodiscard]] std::string draw() const {
    return fmt::format("<svg viewBox=\"0 0 {} {}\" role=\"img\">{}{}{}{}{}</svg>\n", kChartWidth,
                       kChartHeight, element("title", "Time in each run"), axes(), guides(),
                       series(), events());
  }

 private:
  [[nodiscard]] double x_of(std::size_t place) const {
    return std::lerp(kPlotLeft, kPlotRight,
                     (static_cast<double>(place) + 0.5) / static_cast<double>(runs_.size()));
  }
  [[nodiscard]] double x_of(const TrendPoint& point) const {
    return x_of(place_of_.at(point.from));
  }
  [[nodiscard]] double y_of(double us) const {
    return std::lerp(kPlotBottom, kPlotTop, (us - low_) / (high_ - low_));
  }

  static std::string text_at(double x, double y, const char* anchor, const std::string& text,
                             const char* style = "") {
    return fmt::format(
        "<text class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", style, x, y,
        anchor, escape_html(text));
  }
  [[nodiscard]] std::string level_line(double us, const char* style) const {
    return fmt::format("<path class=\"{}\" d=\"M{} {:.1f}H{}\"/>\n", style, kPlotLeft, y_of(us),
                       kPlotRight);
  }

  [[nodiscard]] std::string axes() const {
    const double rough = (high_ - low_) / 5;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double tick = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    std::string text;
    for (int i = 0; i < 8; ++i) {
      const double us = (std::ceil(low_ / tick) + i) * tick;
      if (us <= high_)
        text += level_line(us, "grid") +
                text_at(kPlotLeft - 6, y_of(us) + 4, "end", fmt::format("{:.6g} us", us));
    }
    const std::size_t every = (runs_.size() + 7) / 8;
    for (std::size_t i = every / 2; i < runs_.size(); i += every)
      text += text_at(x_of(i), kPlotBottom + 20, "middle", runs_[i].run.started.substr(0, 10));
    return text;
  }

  [[nodiscard]] std::string guides() const {
    const double reference = trend_.reference.us();
    const double limit = reference * (1 + trend_.threshold);
    return level_line(reference, "guide") + level_line(limit, "guide") +
           text_at(kPlotRight, y_of(reference) + 14, "end",
                   trend_.pinned ? "pinned baseline" : "first run", "label") +
           text_at(kPlotLeft + 4, y_of(limit) - 4, "start", describe_shift(1 + trend_.threshold),
                   "label");
  }

  [[nodiscard]] std::string series() const {
    constexpr std::size_t kMostWithRoom = 150;
    std::string line;
    std::string marks;
    for (const TrendPoint& point : trend_.points) {
      line += fmt::format("{:.1f},{:.1f} ", x_of(point), y_of(point.us()));
      marks += fmt::format(
          R"(<circle class="mark" cx="{:.1f}" cy="{:.1f}" r="{}">{}</circle>)", x_of(point),
          y_of(point.us()), runs_.size() > kMostWithRoom ? 1 : 3,
          element("title", fmt::format("{:.2f} us, {}, in {}", point.us(),
                                       describe_spot(point.spot), describe_dated(*point.from))));
    }
    return fmt::format(
        "<g class=\"series-0\"><polyline class=\"trace thin\" points=\"{}\"/>\n{}</g>\n", line,
        marks);
  }

  [[nodiscard]] std::string events() const {
    std::string text = "<g class=\"series-1\">\n";
    for (const Jump& jump : trend_.jumps) {
      const double x = x_of(trend_.points[jump.point]);
      text += fmt::format(R"(<path class="trace thin step" d="M{:.1f} {}V{}"/>)", x, kPlotTop,
                          kPlotBottom) +
              text_at(x, kPlotTop - 6, "middle", describe_shift(jump.ratio), "label");
    }
    for (const TrendPoint& failure : trend_.failures) {
      text +=
          fmt::format(R"(<path class="mark failure" d="M{:.1f} {}l5 -9h-10z">{}</path>)",
                      x_of(failure), kPlotBottom,
                      element("title", fmt::format("{} in {}", name_of(failure.spot.row().status),
                                                   describe_dated(*failure.from))));
    }
    return text + "</g>\n";
  }

  const std::deque<DatedRun>& runs_;
  const Trend& trend_;
  std::map<const DatedRun*, std::size_t> place_of_;
  double low_ = 0;
  double high_ = 0;
};

}  // namespace

std::string to_html(const History& history) {
  std::string text = page_top("launchtune history", "launchtune history", describe_span(history));
  for (const std::string& skipped : history.skipped)
    text += element("p", "Skipped: " + skipped, "warning");
  std::string sections;
  text += "<nav><dl>\n";
  for (std::size_t i = 0; i < history.trends.size(); ++i) {
    const Trend& trend = history.trends[i];
    const std::vector<std::string> sentences = trend_sentences(trend);
    text += fmt::format("<dt><a href=\"#trend-{}\">{} ({})</a></dt>{}", i,
                        escape_html(label_of(*trend.any().sweep)), name_of(trend.role),
                        element("dd", sentences[0]));
    sections += fmt::format(
        "<section id=\"trend-{}\">\n{}{}{}{}</section>\n", i, element("h2", trend_heading(trend)),
        element("p", sentences[0], trend.behind || trend.is_broken ? "verdict warning" : "verdict"),
        list_of({sentences.begin() + 1, sentences.end()}),
        trend.points.empty() ? "" : TrendChart(history, trend).draw());
  }
  return text + "</dl></nav>\n" + sections + "</body>\n</html>\n";
}

}  // namespace launchtune
