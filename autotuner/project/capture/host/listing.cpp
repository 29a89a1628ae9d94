#include "project/capture/host/listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/names.h"
#include "plan/space/architecture.h"
#include "plan/space/occupancy.h"
#include "project/capture/host/kernel_pattern.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

constexpr std::size_t kLongestListedName = 110;

struct KernelTotal {
  const LaunchTally* costliest = nullptr;
  std::size_t shapes = 0;
  std::uint64_t launches = 0;
  std::uint64_t nanoseconds = 0;
};

std::string theoretical_occupancy(const LaunchTally& tally) {
  try {
    const GpuLimits gpu = limits_of_architecture(fmt::format("sm_{}", tally.architecture), {});
    const KernelNeeds needs{tally.registers, tally.static_shared_bytes};
    return describe_occupancy(
        model_residency(gpu, needs, tally.block, tally.dynamic_shared_bytes).occupancy);
  } catch (const InputError&) {
    return "?";  // an architecture that is newer than launchtune
  }
}

/// As --kernel takes it, also where it is cut short.
std::string listed_name(const std::string& symbol) {
  const std::string name = source_name(symbol);
  return printable(name.size() > kLongestListedName ? name.substr(0, kLongestListedName) + "*"
                                                    : name);
}

}  // namespace

bool Listing::hear(Link& link, const nlohmann::json& message) {
  if (message[0] == "bye") said_goodbye_.insert(&link);
  if (message[0] == "dropped") dropped_ += message.at(1).get<std::uint64_t>();
  if (message[0] != "kernels") return true;
  for (LaunchTally& tally : message.at(1).get<std::vector<LaunchTally>>()) {
    times_.add(link, tally);
    tally.calls.clear();
    const Shape shape{tally.block, tally.grid, tally.dynamic_shared_bytes, tally.architecture};
    const auto [known, is_new] = kernels_[tally.symbol].try_emplace(shape, tally);
    if (is_new) continue;
    known->second.launches += tally.launches;
    known->second.nanoseconds += tally.nanoseconds;
  }
  return true;
}

void Listing::part(const Link& link) {
  if (said_goodbye_.erase(&link) == 0) cut_short_ = true;
  times_.part(link);
}

std::size_t Listing::costliest_of(const std::string& pattern) const {
  return costliest_launch(
      times_.of([&](const std::string& symbol) { return names_kernel(pattern, symbol); }));
}

Table Listing::table(std::size_t most) const {
  std::vector<KernelTotal> totals;
  double all_ns = 0;
  for (const auto& [symbol, shapes] : kernels_) {
    KernelTotal total{&shapes.begin()->second, shapes.size()};
    for (const auto& [shape, tally] : shapes) {
      total.launches += tally.launches;
      total.nanoseconds += tally.nanoseconds;
      if (tally.nanoseconds > total.costliest->nanoseconds) total.costliest = &tally;
    }
    all_ns += static_cast<double>(total.nanoseconds);
    totals.push_back(total);
  }
  std::ranges::stable_sort(totals, std::greater(), &KernelTotal::nanoseconds);

  Table table{{{"GPU time", true},
               {"share", true},
               {"launches", true},
               {"costliest", true},
               {"block", true},
               {"grid", true},
               {"other shapes", true},
               {"regs", true},
               {"occupancy", true},
               {"kernel"}}};
  table.left_out = totals.size() - std::min(totals.size(), most);
  totals.resize(totals.size() - table.left_out);
  for (const KernelTotal& total : totals) {
    const LaunchTally& usual = *total.costliest;
    table.rows.push_back(
        {describe_time(static_cast<double>(total.nanoseconds) / 1e3),
         fmt::format("{:.1f}%",
                     100 * static_cast<double>(total.nanoseconds) / std::max(all_ns, 1.0)),
         std::to_string(total.launches), std::to_string(costliest_of(listed_name(usual.symbol))),
         describe_block(usual.block), describe_block(usual.grid),
         total.shapes > 1 ? std::to_string(total.shapes - 1) : "", std::to_string(usual.registers),
         theoretical_occupancy(usual), listed_name(usual.symbol)});
  }
  drop_empty_columns(table);
  return table;
}

std::vector<std::string> Listing::notes() const {
  std::vector<std::string> notes;
  if (cut_short_)
    notes.emplace_back("the program ended abruptly, so its last launches may be missing");
  if (dropped_ > 0) notes.push_back(fmt::format("CUPTI lost the records of {} launches", dropped_));
  return notes;
}

}  // namespace launchtune
