#include "plan/space/launch_obstacles.h"

#include <fmt/core.h>

#include "results/configuration.h"

namespace launchtune {

std::optional<std::string> launch_obstacle(const GpuLimits& gpu, const Launch& launch,
                                           const std::optional<Dim3>& own_cluster,
                                           int blocks_per_sm, const BufferSet& buffer_set) {
  const Dim3& cluster = launch.mode.cluster;
  if (launch.mode.is_clustered() && gpu.major < 9) return "needs clusters, which came with sm_90";
  if (own_cluster && cluster != *own_cluster) {
    return fmt::format("the code fixes its cluster at {}x{}x{}", (*own_cluster)[0],
                       (*own_cluster)[1], (*own_cluster)[2]);
  }
  if (volume(cluster) > kClusterAxis.most)
    return fmt::format("needs {} blocks in a cluster; the limit is {}", volume(cluster),
                       kClusterAxis.most);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (launch.grid.at(axis) % cluster.at(axis) == 0) continue;
    return fmt::format("grid.{0} = {1} is no multiple of cluster.{0} = {2}", "xyz"[axis],
                       launch.grid.at(axis), cluster.at(axis));
  }
  const std::int64_t room = std::int64_t{blocks_per_sm} * gpu.sms;
  if (launch.mode.cooperative && gpu.sms > 0 && volume(launch.grid) > room) {
    return fmt::format(
        "needs {} blocks resident at once, as a cooperative launch; the GPU holds {}",
        volume(launch.grid), room);
  }
  for (std::size_t i = 0; i < launch.counts.size(); ++i) {
    const Buffer& buffer = buffer_set.buffers.at(i);
    if (launch.counts[i] > buffer.capacity)
      return fmt::format(
          "its grid, in whole clusters, needs a larger {}; give the kernel's `cluster` in the "
          "config",
          buffer.name);
  }
  return std::nullopt;
}

}  // namespace launchtune
