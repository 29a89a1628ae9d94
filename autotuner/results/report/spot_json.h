#pragma once

// What the JSON of comparisons and of histories shares.

#include "base/json_text.h"
#include "results/json/values.h"
#include "results/report/changes.h"

namespace launchtune {

inline Json encode_differences(const std::vector<Difference>& differences) {
  Json list = Json::array();
  for (const auto& [what, before, after] : differences)
    list.push_back({{"what", what}, {"base", before}, {"new", after}});
  return list;
}

inline std::string dump_indented(const Json& json) { return json_text(json, 1) + '\n'; }

}  // namespace launchtune
