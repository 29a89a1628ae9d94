#include "results/json/run_json.h"

#include "base/json_text.h"
#include "results/json/field_reader.h"
#include "results/json/field_writer.h"
#include "results/json/run_fields.h"

namespace launchtune {
namespace {

constexpr std::size_t kRoomForRow = 900;
constexpr std::size_t kLargestRun = std::size_t{2} << 30;

/// Writes an object's keys a line each, and its last, the long list, an item at a time, so that no
/// tree of the whole run is ever built.
template <class Item, class Append>
void append_object(std::string& text, const std::string& indent, const Json& object,
                   const std::vector<Item>& items, Append append_item) {
  text += "{\n";
  for (const auto& entry : object.items()) {
    text.append(indent).append(" \"").append(entry.key()).append("\": ");
    if (&entry.value() != &object.back()) text.append(dump_line(entry.value())).append(",\n");
  }
  text += '[';
  for (const Item& item : items) {
    text.append(&item == items.data() ? "\n  " : ",\n  ").append(indent);
    append_item(item);
  }
  text += "\n" + indent + " ]\n" + indent + "}";
}

void append_sweep(std::string& text, const Sweep& sweep) {
  append_object(text, "  ", FieldWriter::encode(sweep), sweep.rows,
                [&](const Row& row) { text += dump_line(FieldWriter::encode(row)); });
}

template <class T>
std::optional<T> read_unless_damaged(std::string_view text) {
  try {
    return read_fields<T>(text);
  } catch (const Damaged&) {
    return std::nullopt;
  }
}

}  // namespace

Json absent_fields(const Row& row) {
  Json absent = Json::object();
  const std::string status =
      row.status == Status::planned ? "needs a GPU" : std::string(name_of(row.status));
  if (row.grid == kUnknownGrid) absent["grid"] = "the registration has not set it";
  if (!row.resources) {
    for (const char* field :
         {"compiler", "code_hash", "registers", "cap_ignored", "spill_store_bytes",
          "spill_load_bytes", "local_bytes", "static_shared_bytes"}) {
      absent[field] = "not compiled";
    }
  }
  if (row.resources && !row.spill_stores())
    absent["spill_store_bytes"] = absent["spill_load_bytes"] = "needs the source";
  if (!row.residency) {
    for (const char* field : {"blocks_per_sm", "limiter", "theoretical_occupancy"})
      absent[field] = status;
  }
  if (!row.achieved_occupancy)
    absent["achieved_occupancy"] =
        row.why_no_achieved_occupancy.empty() ? status : row.why_no_achieved_occupancy;
  if (!row.time) absent["time_us"] = status;
  if (!row.rank) absent["rank"] = status;
  return absent;
}

std::string to_json(const Run& run) {
  std::string text;
  text.reserve(count_rows(run) * kRoomForRow);
  append_object(text, "", FieldWriter::encode(run), run.sweeps,
                [&](const Sweep& sweep) { append_sweep(text, sweep); });
  text += '\n';
  return text;
}

Run parse_run(std::string_view text, const Location& where) {
  constexpr const char* kRemedy =
      "Give the run.json that `launchtune run` wrote, unedited, or its folder.";
  try {
    return read_fields<Run>(text);
  } catch (const NewerFormat& newer) {
    throw InputError(where,
                     fmt::format("this run has format {}, and this launchtune reads up to {}",
                                 newer.format, kRunFormat),
                     "Open it with the newer launchtune that wrote it.");
  } catch (const Damaged& damage) {
    if (damage.line > 0) throw InputError(where.at(damage.line), damage.fault, kRemedy);
    throw InputError(where,
                     fmt::format("this is not a launchtune run: {} {}",
                                 damage.path.empty() ? "it" : damage.path, damage.fault),
                     kRemedy);
  }
}

Run load_run(const fs::path& path) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? path / "run.json" : path;
  return parse_run(read_input(file, {}, kLargestRun), Location::of_file(file));
}

bool is_stored_run(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return true;
  if (path.extension() != ".json" || !fs::is_regular_file(path, ignored)) return false;

  // In any order of the keys, one of these comes early enough to tell even a run that was cut
  // short.
  bool has_run_key = false;
  const auto note_key = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth == 1 && event == Json::parse_event_t::key &&
        (value == "format" || value == "complete"))
      has_run_key = true;
    return depth == 0;
  };
  parse_json<Json>(read_input(path, {}, kLargestRun), note_key, false);
  return has_run_key;
}

std::string to_json(const Sweep& sweep) {
  std::string text;
  text.reserve(sweep.rows.size() * kRoomForRow);
  append_sweep(text, sweep);
  return text;
}

std::string to_json(const Rejection& rejection) {
  return dump_line(FieldWriter::encode(rejection));
}

std::optional<Sweep> parse_stored_sweep(std::string_view text) {
  return read_unless_damaged<Sweep>(text);
}

std::optional<Rejection> parse_rejection(std::string_view text) {
  return read_unless_damaged<Rejection>(text);
}

}  // namespace launchtune
