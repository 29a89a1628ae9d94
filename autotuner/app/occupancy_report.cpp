#include "app/occupancy_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"
#include "plan/space/architecture.h"
#include "results/report/table.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

using Json = nlohmann::ordered_json;

std::string describe_neighbour(const std::optional<Neighbour>& neighbour, std::string_view bound) {
  if (!neighbour) return "none";
  if (neighbour->blocks_per_sm == 0)
    return fmt::format("{}{}: cannot launch", neighbour->value, bound);
  return fmt::format("{}{}: {} ({})", neighbour->value, bound,
                     describe_occupancy(neighbour->occupancy),
                     counted(neighbour->blocks_per_sm, "block"));
}

Table resource_table(const Question& question, const Calculation& result) {
  Table table{{{"resource"},
               {"now", true},
               {"share of SM", true},
               {"room for", true},
               {"next step up"},
               {"next step down"}}};
  const auto add = [&](const char* title, std::string_view limiter, std::int64_t now, double share,
                       const Neighbours& steps) {
    const auto room = std::ranges::find(result.allocation.room, limiter, [](const auto& each) {
      return std::string_view(each.first);
    });
    const bool monotonic = limiter != "warps";
    table.rows.push_back(
        {title, std::to_string(now), describe_occupancy(share),
         room == result.allocation.room.end() ? "" : counted(room->second, "block"),
         describe_neighbour(steps.up, monotonic ? " or fewer" : ""),
         describe_neighbour(steps.down, monotonic ? " or more" : "")});
  };
  add("registers a thread", "registers", question.kernel.registers, result.register_share,
      result.registers);
  add("shared bytes a block", "shared_memory", question.shared_bytes(), result.shared_share,
      result.shared_bytes);
  add("threads a block", "warps", volume(question.block), result.residency.occupancy,
      result.threads);
  drop_empty_columns(table);
  return table;
}

Table level_table(const Calculation& result) {
  Table table{{{"blocks", true},
               {"occupancy", true},
               {"registers", true},
               {"shared bytes a block", true},
               {"a thread", true},
               {""}}};
  for (const Level& level : result.levels) {
    table.rows.push_back({std::to_string(level.blocks_per_sm), describe_occupancy(level.occupancy),
                          std::to_string(level.registers), std::to_string(level.shared_bytes),
                          std::to_string(level.shared_bytes_per_thread),
                          level.blocks_per_sm == result.residency.blocks_per_sm ? "now" : ""});
  }
  return table;
}

std::string waves_sentence(const Question& question, const Calculation& result) {
  if (!question.grid || result.obstacle) return "";
  const std::string grid = "A grid of " + counted(volume(*question.grid), "block");
  if (!result.waves) {
    const double sms = static_cast<double>(volume(*question.grid)) / result.residency.blocks_per_sm;
    return fmt::format(
        "{} fills {:.1f} SMs once. For its waves, give the GPU's SMs with --device-sms.\n", grid,
        sms);
  }
  return fmt::format("{} is {} waves of {} blocks on {} SMs. The last is {} full.\n", grid,
                     describe_waves(result.waves->count), result.waves->blocks_per_wave,
                     question.gpu.sms, describe_occupancy(result.waves->last_fill));
}

std::string as_text(const OccupancyAnswer& answer, const Calculation& result) {
  const Question& question = answer.question;
  std::string text = answer.kernel.empty() ? "" : printable(answer.kernel) + "  ";
  text += fmt::format("{}, block {}{}\n", architecture_name(question.gpu),
                      describe_block(question.block),
                      answer.block_was_chosen
                          ? " (cudaOccupancyMaxPotentialBlockSize's pick; set another with --block)"
                          : "");
  text += result.obstacle
              ? fmt::format("It cannot launch: it {}.\n", *result.obstacle)
              : fmt::format("Occupancy {}: {} and {} of {} warps on an SM. Limited by {}.\n",
                            describe_occupancy(result.residency.occupancy),
                            counted(result.residency.blocks_per_sm, "block"), result.warps_per_sm,
                            question.gpu.threads_per_sm / kWarpSize,
                            replace_all(join(result.residency.limiter, ", "), "_", " "));
  return text + waves_sentence(question, result) + '\n' +
         to_text(resource_table(question, result)) +
         "\nThe most that this block may use at each level:\n" + to_text(level_table(result));
}

Json as_json(const Neighbours& steps) {
  const auto one = [](const std::optional<Neighbour>& step) {
    return step ? Json{{"value", step->value},
                       {"blocks_per_sm", step->blocks_per_sm},
                       {"theoretical_occupancy", step->occupancy}}
                : Json();
  };
  return {{"up", one(steps.up)}, {"down", one(steps.down)}};
}

Json as_json(const OccupancyAnswer& answer, const Calculation& result) {
  const Question& question = answer.question;
  Json json;
  json["kernel"] = answer.kernel.empty() ? Json() : Json(answer.kernel);
  json["arch"] = architecture_name(question.gpu);
  json["block"] = question.block;
  json["registers"] = question.kernel.registers;
  json["static_shared_bytes"] = question.kernel.static_shared_bytes;
  json["dynamic_shared_bytes"] = question.dynamic_shared_bytes;
  json["launchable"] = !result.obstacle;
  json["reason"] = result.obstacle ? Json(*result.obstacle) : Json();
  json["blocks_per_sm"] = result.residency.blocks_per_sm;
  json["warps_per_sm"] = result.warps_per_sm;
  json["theoretical_occupancy"] = result.residency.occupancy;
  json["limiter"] = result.residency.limiter;
  json["room_for_blocks"] = Json::object();
  for (const auto& [name, blocks] : result.allocation.room) json["room_for_blocks"][name] = blocks;
  json["register_share"] = result.register_share;
  json["shared_memory_share"] = result.shared_share;
  json["steps"] = {{"registers", as_json(result.registers)},
                   {"shared_bytes", as_json(result.shared_bytes)},
                   {"threads", as_json(result.threads)}};
  json["levels"] = Json::array();
  for (const Level& level : result.levels) {
    json["levels"].push_back({{"blocks_per_sm", level.blocks_per_sm},
                              {"theoretical_occupancy", level.occupancy},
                              {"registers", level.registers},
                              {"shared_bytes", level.shared_bytes},
                              {"shared_bytes_per_thread", level.shared_bytes_per_thread}});
  }
  json["waves"] = result.waves ? Json(result.waves->count) : Json();
  json["blocks_per_wave"] = result.waves ? Json(result.waves->blocks_per_wave) : Json();
  json["last_wave_fill"] = result.waves ? Json(result.waves->last_fill) : Json();
  return json;
}

}  // namespace

std::string to_text(const std::vector<OccupancyAnswer>& answers) {
  std::vector<std::string> texts;
  texts.reserve(answers.size());
  for (const OccupancyAnswer& answer : answers)
    texts.push_back(as_text(answer, answer.calculation));
  return join(texts, "\n");
}

std::string to_json(const std::vector<OccupancyAnswer>& answers) {
  Json list = Json::array();
  for (const OccupancyAnswer& answer : answers) list.push_back(as_json(answer, answer.calculation));
  const Json& json = answers.at(0).kernel.empty() ? list[0] : list;
  return json_text(json, 1) + '\n';
}

}  // namespace launchtune
