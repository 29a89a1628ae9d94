#include "project/program/swap_server.h"

#include <algorithm>

#include "plan/compile/cubin.h"
#include "project/program/swap_code.h"
#include "project/program/swap_rule.h"

namespace launchtune {

double KernelRecord::ms() const {
  double total = 0;
  for (const Launch& launch : launches) total += launch.ms;
  return total;
}

SwapServer::SwapServer(Lineup lineup, const fs::path& folder, int architecture)
    : lineup_(std::move(lineup)),
      folder_(fs::absolute(folder)),
      architecture_(architecture),
      in_graphs_(lineup_.entrants.size()),
      notes_(lineup_.entrants.size()) {}

CaptureSettings SwapServer::settings() const {
  using Task = CaptureSettings::Task;
  CaptureSettings settings{lineup_.entrants.empty() ? Task::list : Task::swap};
  std::map<std::string, std::string> images;
  for (const Lineup::Entrant& entrant : lineup_.entrants) {
    settings.swapped.push_back(entrant.swap.symbol);
    for (const KernelChange& change : entrant.swap.changes) {
      if (!change.replaces.empty()) images[change.replaces] = change.cubin;
    }
  }
  for (const auto& [original, cubin] : images)
    settings.images.push_back({folder_ / original, folder_ / cubin, architecture_});
  return settings;
}

bool SwapServer::hear(Link& link, const nlohmann::json& message) {
  const nlohmann::json& word = message.at(0);
  if (word == "module") {
    const nlohmann::json::binary_t& bytes = message.at(2).get_binary();
    cubins_[&link][message.at(1)].assign(bytes.begin(), bytes.end());
  }
  if (word == "unloaded") cubins_[&link].erase(message.at(1).get<std::int64_t>());
  if (word == "kernel") link.send("answer", orders_for(link, message.at(1)));
  if (word == "call")
    link.send("answer", orders_for(message.at(1).get<std::string>(), message.at(2)));
  if (word == "missed") notes_.at(entrant_of(message.at(1))).why_missed = message.at(2);
  if (word == "turns") {
    for (const Turn& turn : unpack_turns(message.at(1))) note_turn(link, turn);
  }
  return listing_.hear(link, message);
}

void SwapServer::part(const Link& link) {
  cubins_.erase(&link);
  listing_.part(link);
}

std::size_t SwapServer::entrant_of(const std::string& symbol) const {
  const auto symbol_of = [](const Lineup::Entrant& each) { return each.swap.symbol; };
  return std::ranges::find(lineup_.entrants, symbol, symbol_of) - lineup_.entrants.begin();
}

/// The driver does not always say which module a function is from, so all that have a kernel of
/// this name must have the tuned one.
bool SwapServer::has_tuned_code(const Link& link, const KernelSwap& swap) {
  bool is_found = false;
  for (const auto& [id, image] : cubins_[&link]) {
    try {
      const Elf cubin(image);
      if (std::ranges::count(kernel_symbols(cubin), swap.symbol) == 0) continue;
      is_found = true;
      if (std::ranges::count(swap.code_hashes, identity_in(cubin, swap.symbol)) == 0) return false;
    } catch (const UnreadableBinary&) {
      return false;
    }
  }
  return is_found;
}

KernelOrders SwapServer::orders_for(const Link& link, const std::string& symbol) {
  const std::size_t index = entrant_of(symbol);
  const auto& [swap, first_turn] = lineup_.entrants.at(index);
  if (!has_tuned_code(link, swap)) {
    notes_[index].has_other_code = true;
    return {};
  }
  const std::size_t contestants = swap.changes.size() + (lineup_.races ? 1 : 0);
  KernelOrders orders{
      contestants, {}, index, first_turn + notes_[index].turns, lineup_.round % contestants};
  for (const SwapRule::Field& field : swap.rule.fields) orders.fields.push_back(field.place);
  return orders;
}

CallOrders SwapServer::orders_for(const std::string& symbol, const SeenCall& seen) {
  Call call{entrant_of(symbol), seen};
  const KernelSwap& swap = lineup_.entrants.at(call.entrant).swap;
  if (lineup_.races) call.replacements.push_back({seen});
  bool is_covered = true;
  for (const KernelChange& change : swap.changes) {
    Replacement& made = call.replacements.emplace_back(replacement_for(swap.rule, change, seen));
    if (!made.cubin.empty()) made.cubin = folder_ / made.cubin;
    if (reshapes(swap.rule, change) && made.call == seen) is_covered = false;
  }
  ++notes_[call.entrant].calls;
  if (!is_covered) ++notes_[call.entrant].uncovered_calls;
  calls_.push_back(std::move(call));
  return {static_cast<std::uint32_t>(calls_.size() - 1), calls_.back().replacements};
}

void SwapServer::note_turn(const Link& link, const Turn& turn) {
  const std::size_t entrant = calls_.at(turn.call).entrant;
  if (turn.in_graph) {
    in_graphs_[entrant][turn.call] = turn;
  } else {
    turns_[{listing_.times().process_of(link), turn.correlation}] = turn;
    ++notes_[entrant].turns;
  }
}

bool SwapServer::shows(const TimedLaunch& launch, const Turn& turn) const {
  const Call& call = calls_[turn.call];
  const Replacement& wanted = call.replacements.at(turn.contestant);
  const std::string& symbol =
      wanted.entry.empty() ? lineup_.entrants[call.entrant].swap.symbol : wanted.entry;
  // With __block_size__, the record's shape is not the call's.
  return *launch.symbol == symbol && (*launch.shape == wanted.call.shape ||
                                      (wanted.call.shape == call.seen.shape && !turn.in_graph));
}

KernelRecord SwapServer::record_of(std::size_t entrant) const {
  const std::string& symbol = lineup_.entrants[entrant].swap.symbol;
  KernelRecord record = notes_[entrant];
  for (const TimedLaunch& launch : listing_.times().launches(
           [&](const std::string& each) { return original_symbol(each) == symbol; })) {
    KernelRecord::Launch timed{static_cast<double>(launch.nanoseconds) / 1e6};
    const auto own = turns_.find({launch.process, launch.correlation});
    if (own == turns_.end()) {
      // A graph's kernels have the number of the graph's launch.
      for (const auto& [call, turn] : in_graphs_[entrant]) {
        if (shows(launch, turn)) timed.contestant = turn.contestant;
      }
    } else if (shows(launch, own->second)) {
      timed.contestant = own->second.contestant;
    } else {
      record.missed.insert(own->second.contestant);
    }
    record.launches.push_back(timed);
  }
  return record;
}

std::map<std::string, KernelRecord> SwapServer::records() const {
  std::map<std::string, KernelRecord> all;
  for (std::size_t i = 0; i < notes_.size(); ++i)
    all[lineup_.entrants[i].swap.symbol] = record_of(i);
  for (const std::string& symbol : listing_.times().symbols()) {
    if (all.contains(std::string(original_symbol(symbol)))) continue;
    KernelRecord& record = all[symbol];
    for (const TimedLaunch& launch : listing_.times().launches_of(symbol))
      record.launches.push_back({static_cast<double>(launch.nanoseconds) / 1e6});
  }
  return all;
}

}  // namespace launchtune
