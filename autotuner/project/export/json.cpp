#include <nlohmann/json.hpp>

#include "base/export_marks.h"
#include "base/json_text.h"
#include "project/export/files.h"
#include "results/json/values.h"

namespace launchtune {
namespace {

Json encode_launch(const Pick& pick) {
  const Row& row = *pick.row;
  Json json;
  json["problem"] = encode_settings(pick.sweep->problem);
  json["block"] = row.configuration.block;
  json["grid"] = row.grid == kUnknownGrid ? Json() : Json(row.grid);
  json["shared_bytes"] = pick.shared_bytes();
  json["carveout_percent"] = or_null(pick.carveout_percent());
  json["parameters"] = encode_settings(row.configuration.parameters);
  json["mechanism"] = name_of(row.configuration.mechanism());
  add_integer_axes(row.configuration, json);
  if (row.mode) {
    json["launch"] = {{"cluster", row.mode->cluster},
                      {"cooperative", row.mode->cooperative},
                      {"grid_counts_clusters", row.mode->grid_counts_clusters}};
  }
  json["registers"] = member(row.resources, &Resources::registers);
  json["code_hash"] = member(row.resources, &Resources::code_hash);
  json["time_us"] = row.time ? Json(pick.us()) : Json();
  return json;
}

Json encode_kernel(const Export& what, const Subject& subject) {
  const Sweep& largest = *subject.sizes.back();
  Json json;
  json["name"] = subject.name();
  json["arch"] = fmt::format("sm_{}", subject.arch);
  json["gpu"] = or_null(subject.run->environment.gpu);
  json["toolkit"] = or_null(subject.run->environment.toolkit);
  json["source"] = subject.source.lexically_relative(what.folder).string();
  json["source_hash"] = largest.source_hash;
  json["baseline"] = encode_launch({&largest, &largest.rows[largest.baseline]});
  const auto shipped = std::ranges::find(what.shipment.kernels, &subject, &Shipped::subject);
  if (shipped == what.shipment.kernels.end()) return json;
  json["entry"] = shipped->entry;
  json["flags"] = shipped->flags.words();
  if (shipped->maxnreg) json["maxnreg"] = *shipped->maxnreg;
  json["any_size"] = encode_launch(shipped->any_size);
  json["fallback"] = encode_launch(shipped->fallback);
  for (const Pick& pick : shipped->picks) json["sizes"].push_back(encode_launch(pick));
  if (!shipped->by_range) return json;
  for (const SizeRange& range : shipped->by_range->ranges) {
    json["ranges"].push_back({{"name", shipped->by_range->axis},
                              {"from", range.from},
                              {"to", range.to},
                              {"launch", encode_launch({range.launch.sweep, range.launch.row})}});
  }
  return json;
}

}  // namespace

std::string to_export_json(const Export& what) {
  Json json;
  json["about"] = kGeneratedMark.substr(3);
  json["format"] = 1;
  json["sources"] = Json::array();
  for (const auto& [arch, sources] : what.shipment.builds) {
    for (const auto& [source, flags] : sources) {
      json["sources"].push_back({{"path", source.lexically_relative(what.folder).string()},
                                 {"arch", fmt::format("sm_{}", arch)},
                                 {"options", flags.options},
                                 {"macros", flags.macros}});
    }
  }
  for (const Subject& subject : what.subjects)
    json["kernels"].push_back(encode_kernel(what, subject));
  json["notes"] = what.shipment.notes;
  return json_text(json, 2) + "\n";
}

}  // namespace launchtune
