#include "results/report/history.h"
#include "results/report/spot_json.h"

namespace launchtune {
namespace {

Json encode_point(const TrendPoint& point) {
  return {{"run", point.from->name},
          {"started", point.from->run.started},
          {"commit", or_null(point.from->run.commit)},
          {"status", name_of(point.spot.row().status)},
          {"time_us", member(point.spot.time(), &Timing::median)}};
}

Json encode_points(const std::vector<TrendPoint>& points) {
  Json list = Json::array();
  for (const TrendPoint& point : points) list.push_back(encode_point(point));
  return list;
}

Json encode_trend(const Trend& trend) {
  Json steps = Json::array();
  for (const Jump& jump : trend.jumps) {
    steps.push_back({{"first", encode_point(trend.points[jump.point])},
                     {"before", encode_point(trend.points[jump.point - 1])},
                     {"ratio", jump.ratio},
                     {"confirmed", jump.confirmed},
                     {"changes", encode_differences(differences_at(trend, jump))}});
  }
  const Spot& spot = trend.any();
  const bool timed = !trend.points.empty();
  return {{"kernel", spot.sweep->kernel},
          {"problem", encode_settings(spot.sweep->problem)},
          {"role", name_of(trend.role)},
          {"gpu", spot.run->environment.gpu},
          {"cache", spot.sweep->cache},
          {"reference", timed ? encode_point(trend.reference) : Json()},
          {"ratio", timed ? Json(trend.ratio) : Json()},
          {"creep", timed ? Json(trend.creep) : Json()},
          {"behind", trend.behind},
          {"steps", std::move(steps)},
          {"points", encode_points(trend.points)},
          {"failures", encode_points(trend.failures)}};
}

}  // namespace

std::string to_json(const History& history) {
  Json trends = Json::array();
  for (const Trend& trend : history.trends) trends.push_back(encode_trend(trend));
  return dump_indented({{"format", 1},
                        {"runs", history.runs->size()},
                        {"skipped", history.skipped},
                        {"kernels", std::move(trends)}});
}

}  // namespace launchtune
