// The worker's own kernels. Each walks its buffer in a grid-stride loop.

#include "base/elements.h"
#include "device/tasks.h"

namespace launchtune {
namespace {

using std::uint64_t;

__device__ uint64_t first_index() { return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ uint64_t thread_count() { return uint64_t{gridDim.x} * blockDim.x; }

__device__ uint64_t load(uint64_t address, Scalar type, uint64_t index) {
  switch (size_of(type)) {
    case 1:
      return reinterpret_cast<const std::uint8_t*>(address)[index];
    case 2:
      return reinterpret_cast<const std::uint16_t*>(address)[index];
    case 4:
      return reinterpret_cast<const std::uint32_t*>(address)[index];
    default:
      return reinterpret_cast<const uint64_t*>(address)[index];
  }
}

__device__ void store(uint64_t address, Scalar type, uint64_t index, uint64_t bits) {
  switch (size_of(type)) {
    case 1:
      reinterpret_cast<std::uint8_t*>(address)[index] = static_cast<std::uint8_t>(bits);
      break;
    case 2:
      reinterpret_cast<std::uint16_t*>(address)[index] = static_cast<std::uint16_t>(bits);
      break;
    case 4:
      reinterpret_cast<std::uint32_t*>(address)[index] = static_cast<std::uint32_t>(bits);
      break;
    default:
      reinterpret_cast<uint64_t*>(address)[index] = bits;
  }
}

/// Adds each thread's value to a total, with one atomic for each warp.
template <class T>
__device__ void add_up(T* total, T value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_down_sync(~0U, value, distance);
  if (threadIdx.x % warpSize == 0 && value != 0) atomicAdd(total, value);
}

__device__ void keep_largest(Tally::Count* largest, Tally::Count value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value = max(value, __shfl_down_sync(~0U, value, distance));
  if (threadIdx.x % warpSize == 0 && value != 0) atomicMax(largest, value);
}

}  // namespace

extern "C" __global__ void fill(FillTask task) {
  for (uint64_t i = first_index(); i < task.count; i += thread_count()) {
    uint64_t bits = task.bits_or_seed;
    if (task.kind == FillTask::Kind::uniform)
      bits = uniform_element(task.scalar, task.first, task.second, random_bits(bits, i));
    if (task.kind == FillTask::Kind::normal)
      bits = normal_element(task.scalar, task.first, task.second, random_bits(bits, i));
    store(task.address, task.scalar, i, bits);
  }
}

/// Most outputs equal the reference bit for bit, so 16 bytes are compared at once, and elements only where they differ.
extern "C" __global__ void compare(CompareTask task) {
  const uint64_t per_chunk = 16 / size_of(task.scalar);
  const bool aligned = (task.address | task.reference) % 16 == 0;
  Tally::Count mismatches = 0;
  Tally::Count first_inverted = 0;
  for (uint64_t chunk = first_index(); chunk * per_chunk < task.count; chunk += thread_count()) {
    const uint64_t end = (chunk + 1) * per_chunk;
    if (aligned && end <= task.count) {
      const ulonglong2 a = reinterpret_cast<const ulonglong2*>(task.address)[chunk];
      const ulonglong2 b = reinterpret_cast<const ulonglong2*>(task.reference)[chunk];
      if (a.x == b.x && a.y == b.y) continue;
    }
    for (uint64_t i = chunk * per_chunk; i < end && i < task.count; ++i) {
      const uint64_t bits = load(task.address, task.scalar, i);
      const uint64_t reference = load(task.reference, task.scalar, i);
      if (task.bitwise ? bits == reference
                       : elements_match(task.scalar, bits, reference, task.tolerance, task.poisoned))
        continue;
      if (mismatches++ == 0) first_inverted = ~i;
    }
  }
  auto* tally = reinterpret_cast<Tally*>(task.tally);
  add_up(&tally->mismatches, mismatches);
  keep_largest(&tally->first_mismatch_inverted, first_inverted);
}

extern "C" __global__ void survey(SurveyTask task) {
  Tally own{};
  double largest = 0;
  for (uint64_t i = first_index() * task.stride; i < task.count; i += thread_count() * task.stride) {
    const uint64_t bits = load(task.address, task.scalar, i);
    if (task.skip_poison && is_poison(task.scalar, bits)) continue;
    const double value = to_double(task.scalar, bits);
    ++own.written;
    own.not_a_number += is_nan(value) ? 1 : 0;
    own.floating_sum += value;
    own.integer_sum += static_cast<Tally::Count>(widen(task.scalar, bits));
    largest = fmax(largest, fabs(value));
  }
  auto* tally = reinterpret_cast<Tally*>(task.tally);
  add_up(&tally->written, own.written);
  add_up(&tally->not_a_number, own.not_a_number);
  add_up(&tally->floating_sum, own.floating_sum);
  add_up(&tally->integer_sum, own.integer_sum);
  keep_largest(&tally->largest_magnitude, same_bits<Tally::Count>(largest));
}

extern "C" __global__ void sum_finite(SumTask task) {
  Tally::Count count = 0;
  double sum = 0;
  for (uint64_t i = first_index(); i < task.count; i += thread_count()) {
    const uint64_t bits = load(task.address, task.scalar, i);
    const double value = to_double(task.scalar, bits);
    if (!isfinite(value) || (task.skip_poison && is_poison(task.scalar, bits))) continue;
    // Stored runs rest on these signs.
    const bool flip = task.signs == SumTask::Signs::random ? random_bits(0, i) % 2 == 1
                                                           : task.signs == SumTask::Signs::positive && value < 0;
    ++count;
    sum += flip ? -value : value;
  }
  auto* tally = reinterpret_cast<Tally*>(task.tally);
  add_up(&tally->written, count);
  add_up(&tally->floating_sum, sum);
}

extern "C" __global__ void nothing() {}

/// Zeros add nothing, so reading a zeroed buffer writes no memory at all. That is what flushes L2.
extern "C" __global__ void read_through(ReadTask task) {
  Tally::Count sum = 0;
  for (uint64_t i = first_index(); i < task.bytes / 16; i += thread_count()) {
    const ulonglong2 words = reinterpret_cast<const ulonglong2*>(task.address)[i];
    if (words.x != 0 || words.y != 0) sum += random_bits(words.x, 2 * i) + random_bits(words.y, 2 * i + 1);
  }
  add_up(&reinterpret_cast<Tally*>(task.tally)->integer_sum, sum);
}

}  // namespace launchtune
