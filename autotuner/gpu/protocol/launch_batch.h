#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "gpu/protocol/device.h"

namespace launchtune {

/// Launches as they cross to the worker. Rounds repeat a few launches many times, and packing one
/// takes as long as running a short kernel.
struct LaunchBatch {
  struct Turn {
    std::size_t launch = 0;
    std::size_t placement = 0;
  };

  std::vector<Launch> distinct;
  std::vector<Turn> turns;
};

inline LaunchBatch batch_of(const std::vector<Launch>& launches) {
  LaunchBatch batch;
  for (Launch launch : launches) {
    const std::size_t placement = std::exchange(launch.placement, 0);
    const std::size_t known = std::ranges::find(batch.distinct, launch) - batch.distinct.begin();
    if (known == batch.distinct.size()) batch.distinct.push_back(std::move(launch));
    batch.turns.push_back({known, placement});
  }
  return batch;
}

inline std::vector<Launch> launches_in(const LaunchBatch& batch) {
  std::vector<Launch> launches;
  launches.reserve(batch.turns.size());
  for (const LaunchBatch::Turn& turn : batch.turns)
    launches.emplace_back(batch.distinct.at(turn.launch)).placement = turn.placement;
  return launches;
}

}  // namespace launchtune
