// Reads a run without parsing most of it, which run.json's one line for each row allows.

#include <algorithm>
#include <array>

#include "results/json/json_parts.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

using Lines = std::vector<std::string_view>;

/// Returns the text without its bulk, and puts each sweep's rows aside.
std::string skeleton_of(std::string_view text, std::vector<Lines>& rows) {
  constexpr std::array kBulk{
      "   \"origin\": ", "   \"audit\": ", "   \"ladder\": ", "   \"challenge\": ", "   \"diagnosis\": "};
  std::string skeleton;
  for (std::string_view line : split(text, '\n')) {
    if (line == "   \"configurations\": [") rows.emplace_back();
    if (line.starts_with("    {\"block\":") && !rows.empty()) {
      if (line.ends_with(',')) line.remove_suffix(1);
      if (!line.ends_with('}')) throw Damaged("a row is cut short");
      rows.back().push_back(line);
    } else if (std::ranges::none_of(kBulk, [&](const char* key) { return line.starts_with(key); })) {
      skeleton += line;
    }
  }
  return skeleton;
}

Json parse_shallow(std::string_view text) {
  check_nesting(text);
  return Json::parse(text);
}

void put_named_rows(Json& sweep, const Lines& rows) {
  std::vector<std::size_t> kept;
  Json parsed = Json::array();
  const auto keep = [&](Json& index) {
    const auto row = index.get<std::size_t>();
    const auto place = static_cast<std::size_t>(std::ranges::find(kept, row) - kept.begin());
    if (place == kept.size()) {
      kept.push_back(row);
      parsed.push_back(parse_shallow(rows.at(row)));
      parsed.back()["same_as"] = nullptr;
    }
    index = place;
  };
  keep(sweep.at("baseline"));
  if (sweep.contains("shipped")) keep(sweep.at("shipped").at("row"));
  if (Json& verdict = sweep.at("verdict"); !verdict.at("best").is_null()) {
    keep(verdict.at("best"));
    keep(verdict.at("fastest"));
    verdict.at("occupancy_api_row") = nullptr;
  }
  sweep.at("configurations") = std::move(parsed);
}

}  // namespace

Run parse_outline(std::string_view text, const Location& where) {
  try {
    std::vector<Lines> rows;
    Json json = parse_shallow(skeleton_of(text, rows));
    Json& sweeps = json.at("sweeps");
    if (json.at("format") == kRunFormat && sweeps.size() == rows.size() && text.find('\0') == std::string_view::npos) {
      for (std::size_t i = 0; i < rows.size(); ++i) put_named_rows(sweeps.at(i), rows[i]);
      return read_run(Field(json, ""));
    }
  } catch (const std::exception&) {
    // The full reader copes with any layout, and says what is wrong with the rest.
  }
  return parse_run(text, where);
}

}  // namespace launchtune
