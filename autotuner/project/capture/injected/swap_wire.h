#pragma once

// What the library and launchtune say to each other while launches are swapped. wire.h has the
// framing, the settings, and the messages about modules and times.
//
//   for each new kernel   kernel SYMBOL                  -> answer KernelOrders
//   for each new call     call SYMBOL SeenCall           -> answer CallOrders
//   any time              turns BYTES, from pack_turns |
//                         missed SYMBOL TEXT, for a replacement that cannot be made

#include <algorithm>
#include <numeric>
#include <random>

#include "project/capture/injected/wire.h"

namespace launchtune {

/// A kernel's contestants are the ways in which it may be launched. With several, they take turns.
struct KernelOrders {
  std::size_t contestants = 0;  ///< 0 to leave the kernel alone.
  std::vector<ParameterField> fields;
  std::uint64_t seed = 0;
  std::uint64_t first_turn = 0;
  std::size_t in_graphs = 0;  ///< The contestant for launches that are recorded into a graph.
};

/// All of a launch that a replacement may depend on.
struct SeenCall {
  LaunchShape shape;
  std::vector<std::uint64_t> fields;  ///< The bits of KernelOrders::fields.
  bool is_grouped = false;            ///< It is cooperative, or in clusters.

  auto operator<=>(const SeenCall&) const = default;
};

/// What is launched in place of a call.
struct Replacement {
  SeenCall call;
  std::string entry;  ///< Empty for the program's own function.
  std::string cubin;  ///< The file that has it. Empty for the module of the program's function.
  int carveout_percent = -1;
};

struct CallOrders {
  std::uint32_t number = 0;
  std::vector<Replacement> replacements;  ///< For each contestant.
};

/// A launch that a contestant was given.
struct Turn {
  std::uint32_t correlation = 0;  ///< As in LaunchTally::calls.
  std::uint32_t call = 0;         ///< As CallOrders::number.
  std::uint16_t contestant = 0;
  bool in_graph = false;
};

/// There is a turn for every launch. As JSON objects they would add 2 us a launch to the program's
/// wall time, in tuned runs alone. Both ends are of one build.
inline nlohmann::json pack_turns(const std::vector<Turn>& turns) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(turns.data());
  return nlohmann::json::binary({bytes, bytes + turns.size() * sizeof(Turn)});
}

inline std::vector<Turn> unpack_turns(const nlohmann::json& packed) {
  const nlohmann::json::binary_t& bytes = packed.get_binary();
  std::vector<Turn> turns(bytes.size() / sizeof(Turn));
  std::copy_n(bytes.begin(), turns.size() * sizeof(Turn),
              reinterpret_cast<std::uint8_t*>(turns.data()));
  return turns;
}

/// Each round has every contestant once, in a new order, so that none keeps meeting the same phase
/// of the program.
inline std::size_t contestant_at(std::uint64_t turn, const KernelOrders& orders) {
  if (orders.contestants == 1) return 0;
  std::vector<std::size_t> order(orders.contestants);
  std::iota(order.begin(), order.end(), 0);
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;  // spreads neighbouring seeds apart
  std::minstd_rand random((turn / order.size() + 1 + (orders.seed << 20)) * kGoldenRatio >> 33);
  std::shuffle(order.begin(), order.end(), random);
  return order[turn % order.size()];
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchShape, grid, block, shared_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ParameterField, parameter, offset, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelOrders, contestants, fields, seed, first_turn, in_graphs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenCall, shape, fields, is_grouped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replacement, call, entry, cubin, carveout_percent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallOrders, number, replacements)

}  // namespace launchtune
