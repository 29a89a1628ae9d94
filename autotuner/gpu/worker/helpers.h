#pragma once

#include <vector>

#include "gpu/protocol/device.h"
#include "gpu/worker/driver.h"
#include "gpu/worker/tasks.h"

namespace launchtune {

/// Queues the worker's own kernels on its stream. Each pass that finds something gets the next
/// place in a list of tallies, which `collect` returns.
class Helpers {
 public:
  Helpers(CUstream stream, const DeviceInfo& gpu);

  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] std::uint64_t l2_bytes() const { return l2_bytes_; }

  void fill(const FillTask& task);
  std::size_t compare(CompareTask task);
  std::size_t survey(SurveyTask task);
  std::size_t sum(SumTask task);
  std::size_t checksum(const Memory& memory);
  /// Waits for the passes queued since the last call.
  std::vector<Tally> collect();

  /// Waits for its own pass, and leaves the list of tallies alone.
  ValueProfile profile(ProfileTask task);
  /// Writes the pristine contents to `address`, varied.
  void vary(const Buffer& plan, CUdeviceptr address, CUdeviceptr pristine,
            const VariedInput& input);
  /// Fills the shared memory of every SM, which the next kernel then finds there.
  void poison_shared(std::uint32_t word);

  /// Leaves L2 full of other, clean lines, so that the next launch neither hits in it nor pays for
  /// write-backs.
  void flush_cache();
  /// Leaves L2 as a kernel that streams through other memory does, with lines yet to be written
  /// back.
  void dirty_cache();
  /// Evicts L2 with no kernel, which the profiler would count as a launch.
  void evict_cache_unseen();
  /// Launches a kernel with no body.
  void do_nothing(const Dim3& grid, const Dim3& block);
  /// Launches a kernel that only waits.
  void spin(std::int64_t cycles);

 private:
  template <class Task>
  void launch(CUfunction function, Task task, std::uint64_t items);
  CUfunction find(const char* name);
  CUdeviceptr next_tally();
  const Memory& flush_memory();

  CUstream stream_;
  unsigned most_blocks_;
  std::uint64_t l2_bytes_;
  GpuLimits limits_;
  ModuleHandle module_;
  CUfunction fill_ = nullptr;
  CUfunction compare_ = nullptr;
  CUfunction survey_ = nullptr;
  CUfunction sum_ = nullptr;
  CUfunction read_through_ = nullptr;
  CUfunction nothing_ = nullptr;
  CUfunction spin_ = nullptr;
  CUfunction copy_half_ = nullptr;
  CUfunction profile_ = nullptr;
  CUfunction vary_ = nullptr;
  CUfunction plant_ = nullptr;
  CUfunction poison_shared_ = nullptr;
  Memory tallies_;
  std::size_t tallies_used_ = 0;
  Memory flush_;
};

}  // namespace launchtune
