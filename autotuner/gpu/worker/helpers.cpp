#include "gpu/worker/helpers.h"

#include <algorithm>
#include <array>

#include "base/error.h"

// The build compiles helper_kernels.cu for every architecture into this file.
asm(".section .rodata\n"
    ".balign 16\n"
    "launchtune_helper_image: .incbin \"" LAUNCHTUNE_IMAGE
    "\"\n"
    ".previous");
extern "C" __attribute__((visibility("hidden"))) const char launchtune_helper_image;

namespace launchtune {
namespace {

constexpr unsigned kThreads = 256;
/// A kernel has at most 4,095 pointer parameters, and each buffer takes at most six passes.
constexpr std::size_t kMostTallies = 1 << 15;
/// The last of them make room for a profile.
constexpr std::size_t kListedTallies =
    (kMostTallies * sizeof(Tally) - sizeof(ProfileTally)) / sizeof(Tally);
static_assert(PlantTask::kMost == kMostPlants);

}  // namespace

Helpers::Helpers(CUstream stream, const DeviceInfo& gpu)
    : stream_(stream),
      most_blocks_(16 * gpu.limits.sms),
      l2_bytes_(gpu.l2_bytes),
      limits_(gpu.limits),
      tallies_(kMostTallies * sizeof(Tally), stream) {
  if (const CUresult code = cuModuleLoadData(module_.receive(), &launchtune_helper_image);
      code != CUDA_SUCCESS) {
    throw EnvironmentError(
        "cannot load launchtune's own kernels: " + describe(code),
        "launchtune needs a GPU of sm_75 or newer, and a driver as new as its CUDA Toolkit.");
  }
  fill_ = find("fill");
  compare_ = find("compare");
  survey_ = find("survey");
  sum_ = find("sum_finite");
  read_through_ = find("read_through");
  nothing_ = find("nothing");
  spin_ = find("spin");
  copy_half_ = find("copy_half");
  profile_ = find("profile");
  vary_ = find("vary");
  plant_ = find("plant");
  poison_shared_ = find("poison_shared");
  require(cuFuncSetAttribute(poison_shared_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                             static_cast<int>(limits_.shared_per_block)),
          "asking for all shared memory");
}

CUfunction Helpers::find(const char* name) {
  CUfunction function = nullptr;
  require(cuModuleGetFunction(&function, module_.get(), name), "finding a helper kernel");
  return function;
}

template <class Task>
void Helpers::launch(CUfunction function, Task task, std::uint64_t items) {
  const auto blocks = static_cast<std::int64_t>(
      std::clamp<std::uint64_t>((items + kThreads - 1) / kThreads, 1, most_blocks_));
  std::array<void*, 1> parameters{&task};
  require(launch_kernel(function, {blocks, 1, 1}, {kThreads, 1, 1}, 0, stream_, parameters.data()),
          "launching a helper kernel");
}

CUdeviceptr Helpers::next_tally() {
  if (tallies_used_ == kListedTallies)
    throw EnvironmentError("the kernel has too many buffers to check", "Merge some of them.");
  return tallies_.address() + tallies_used_++ * sizeof(Tally);
}

void Helpers::fill(const FillTask& task) { launch(fill_, task, task.count); }

std::size_t Helpers::compare(CompareTask task) {
  task.tally = next_tally();
  launch(compare_, task, task.count * size_of(task.scalar) / 16);
  return tallies_used_ - 1;
}

std::size_t Helpers::survey(SurveyTask task) {
  task.tally = next_tally();
  launch(survey_, task, task.count / task.stride);
  return tallies_used_ - 1;
}

std::size_t Helpers::sum(SumTask task) {
  task.tally = next_tally();
  launch(sum_, task, task.count);
  return tallies_used_ - 1;
}

std::size_t Helpers::checksum(const Memory& memory) {
  launch(read_through_, ReadTask{memory.address(), memory.size(), next_tally()},
         memory.size() / 16);
  return tallies_used_ - 1;
}

std::vector<Tally> Helpers::collect() {
  std::vector<Tally> tallies(std::exchange(tallies_used_, 0));
  if (tallies.empty()) return tallies;
  const std::size_t bytes = tallies.size() * sizeof(Tally);
  download(tallies.data(), tallies_.address(), bytes, stream_);
  require(cuMemsetD8Async(tallies_.address(), 0, bytes, stream_), "clearing memory");
  return tallies;
}

ValueProfile Helpers::profile(ProfileTask task) {
  task.tally = tallies_.address() + kListedTallies * sizeof(Tally);
  require(cuMemsetD8Async(task.tally, 0, sizeof(ProfileTally), stream_), "clearing memory");
  launch(
      profile_, task,
      task.count / 16);  // each warp ends with a dozen atomics, so it should have some work first
  ProfileTally found{};
  download(&found, task.tally, sizeof found, stream_);
  return {.values = found.values,
          .finite = found.finite,
          .zeros = found.zeros,
          .informative = found.informative,
          .ascents = found.ascents,
          .descents = found.descents,
          .pointers = found.pointers,
          .multiset_hash = found.multiset_hash,
          .low = found.finite > 0 ? from_ordered_bits(~found.low_inverted) : 0,
          .high = found.finite > 0 ? from_ordered_bits(found.high) : 0,
          .sum = found.sum,
          .square_sum = found.square_sum,
          .typical = median_of_exponents(found.exponents, 0),
          .median_magnitude = median_of_exponents(found.exponents, found.zeros),
          .largest_relative = same_bits<double>(found.largest_relative)};
}

void Helpers::vary(const Buffer& plan, CUdeviceptr address, CUdeviceptr pristine,
                   const VariedInput& input) {
  launch(vary_, VaryTask{address, pristine, plan.scalar, plan.lanes, input.variation},
         input.variation.count);
  if (input.plants.empty()) return;
  PlantTask task{address, plan.scalar};
  for (const Plant& plant :
       std::span(input.plants).first(std::min(input.plants.size(), kMostPlants))) {
    task.places[task.count] = plant.place;
    task.bits[task.count++] =
        bits_of(plan.scalar, nudged(plan.scalar, input.variation, plant.place, plant.value));
  }
  launch(plant_, task, 1);
}

void Helpers::poison_shared(std::uint32_t word) {
  PoisonTask task{word, static_cast<std::uint32_t>(limits_.shared_per_block / 4)};
  std::array<void*, 1> parameters{&task};
  require(launch_kernel(poison_shared_, {limits_.sms, 1, 1}, {1024, 1, 1}, limits_.shared_per_block,
                        stream_, parameters.data()),
          "poisoning shared memory");
}

const Memory& Helpers::flush_memory() {
  // L2 does not evict strictly by age, so one cache's worth of reads would leave survivors.
  if (flush_.size() == 0) flush_ = Memory(std::max<std::uint64_t>(4 * l2_bytes_, 16), stream_);
  return flush_;
}

void Helpers::flush_cache() {
  const Memory& zeros = flush_memory();
  const CUdeviceptr ignored = zeros.address();  // a sum of zeros is never written
  launch(read_through_, ReadTask{zeros.address(), zeros.size(), ignored}, zeros.size() / 16);
}

void Helpers::dirty_cache() {
  const Memory& zeros = flush_memory();
  launch(copy_half_, CopyTask{zeros.address(), zeros.size()}, zeros.size() / 32);
}

void Helpers::spin(std::int64_t cycles) { launch(spin_, cycles, 1); }

void Helpers::do_nothing(const Dim3& grid, const Dim3& block) {
  require(launch_kernel(nothing_, grid, block, 0, stream_, nullptr), "launching an empty kernel");
}

void Helpers::evict_cache_unseen() {
  const Memory& zeros = flush_memory();
  require(cuMemsetD8Async(zeros.address(), 0, zeros.size(), stream_), "evicting the cache");
}

}  // namespace launchtune
