#include "gpu/protocol/launch_batch.h"

#include <gtest/gtest.h>

#include <random>

namespace launchtune::test {
namespace {

TEST(LaunchBatch, ItGivesEveryLaunchBackAndHoldsEachKindOnce) {
  std::vector<Launch> kinds(5);
  kinds[1].block[0] = 64;
  kinds[2].arguments = {{"in", "a", {{0, 1}}}};
  kinds[3].arguments = {{"in", "a", {{0, 2}}}};
  kinds[4].cache = CacheState::dirty;

  std::mt19937 random(1);
  std::vector<Launch> launches;
  launches.reserve(200);
  while (launches.size() < 200)
    launches.emplace_back(kinds[random() % kinds.size()]).placement = random() % 16;

  const LaunchBatch batch = batch_of(launches);
  EXPECT_EQ(batch.distinct.size(), kinds.size());
  EXPECT_EQ(launches_in(batch), launches);
}

}  // namespace
}  // namespace launchtune::test
