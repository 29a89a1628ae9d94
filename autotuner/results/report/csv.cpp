#include <fmt/core.h>

#include "base/text.h"
#include "results/report/formats.h"

namespace launchtune {
namespace {

constexpr std::string_view kHeader =
    "kernel,problem,row,block_x,block_y,block_z,grid_x,grid_y,grid_z,maxrregcount,parameters,"
    "status,rank,recommended,baseline,same_as,time_us,time_low_us,time_high_us,samples,registers,"
    "cap_ignored,spill_store_bytes,spill_load_bytes,local_bytes,static_shared_bytes,dynamic_shared_"
    "bytes,blocks_per_sm,limiter,theoretical_occupancy,achieved_occupancy,compiler,code_hash,"
    "reason,min_blocks,mechanism";

/// An apostrophe in front keeps a spreadsheet from running users' text as a formula.
std::string cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return '"' + replace_all(std::move(text), "\"", "\"\"") + '"';
}

template <class T>
std::string cell(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "";
}

template <class Group, class T>
std::string cell(const std::optional<Group>& group, T Group::*field) {
  return group ? cell(fmt::format("{}", (*group).*field)) : "";
}

std::string line_of(const Sweep& sweep, std::size_t index) {
  const Row& row = sweep.rows[index];
  return join(
      {cell(sweep.kernel),
       cell(to_text(sweep.problem)),
       fmt::format("{},{},{},{}", index, row.configuration.block[0], row.configuration.block[1],
                   row.configuration.block[2]),
       row.grid == kUnknownGrid ? ",,"
                                : fmt::format("{},{},{}", row.grid[0], row.grid[1], row.grid[2]),
       cell(row.configuration.maxrregcount),
       cell(to_text(row.configuration.parameters)),
       std::string(name_of(row.status)),
       cell(row.rank),
       fmt::format("{},{}", sweep.verdict && sweep.verdict->best == index, sweep.baseline == index),
       cell(row.same_as),
       cell(row.time, &Timing::median),
       cell(row.time, &Timing::low),
       cell(row.time, &Timing::high),
       row.time ? std::to_string(row.time->samples.size()) : "",
       cell(row.resources, &Resources::registers),
       cell(row.resources, &Resources::cap_ignored),
       cell(row.spill_stores()),
       cell(row.spill_loads()),
       cell(row.resources, &Resources::local_bytes),
       cell(row.resources, &Resources::static_shared_bytes),
       std::to_string(row.dynamic_shared_bytes),
       cell(row.residency, &Residency::blocks_per_sm),
       row.residency ? cell(join(row.residency->limiter, "+")) : "",
       cell(row.residency, &Residency::occupancy),
       cell(row.achieved_occupancy),
       cell(row.resources, &Resources::compiler),
       cell(row.resources, &Resources::code_hash),
       cell(row.reason),
       cell(row.configuration.min_blocks),
       std::string(name_of(row.configuration.mechanism()))},
      ",");
}

}  // namespace

std::string to_csv(const Run& run) {
  // Later axes come last, so that the released columns keep their places.
  std::vector<IntegerAxis> later = axes_of(run);
  std::erase_if(later, [](const IntegerAxis& axis) { return axis.is_in_format_1; });
  std::string text(kHeader);
  for (const IntegerAxis& axis : later) text += fmt::format(",{}", axis.key);
  text += '\n';

  constexpr std::size_t kRoomForLine = 256;
  text.reserve(count_rows(run) * kRoomForLine);
  for (const Sweep& sweep : run.sweeps) {
    for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
      text += line_of(sweep, i);
      for (const IntegerAxis& axis : later)
        text += ',' + cell(sweep.rows[i].configuration.*axis.value);
      text += '\n';
    }
  }
  return text;
}

}  // namespace launchtune
