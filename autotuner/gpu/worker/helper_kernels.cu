// The worker's own kernels. Each walks its buffer in a grid-stride loop.

#include "base/elements.h"
#include "gpu/worker/tasks.h"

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
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0U, value, distance);
  if (threadIdx.x % warpSize == 0 && value != 0) atomicAdd(total, value);
}

__device__ void keep_largest(Tally::Count* largest, Tally::Count value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value = max(value, __shfl_down_sync(~0U, value, distance));
  if (threadIdx.x % warpSize == 0 && value != 0) atomicMax(largest, value);
}

/// Whether an element that misses the tolerance is let off all the same.
__device__ bool is_excused(const CompareTask& task, uint64_t index, uint64_t bits,
                           uint64_t reference) {
  if (task.zero_is_unwritten && bits == 0 && is_poison(task.scalar, reference)) return true;
  if (task.slack == 0) return false;
  const bool unwritten =
      task.poisoned && (is_poison(task.scalar, bits) || is_poison(task.scalar, reference));
  const double error = fabs(to_double(task.scalar, bits) - to_double(task.scalar, reference));
  const double distance = unwritten || !is_finite(error) ? HUGE_VAL : error;
  double& slack = reinterpret_cast<double*>(task.slack)[index];
  if (task.widens) slack = fmax(slack, 4 * distance);
  return slack > 0 && distance <= slack;
}

/// Returns false if the profile leaves this scalar out.
__device__ bool profiled_value(const ProfileTask& task, uint64_t index, double& value,
                               double& relative) {
  const uint64_t bits = load(task.address, task.scalar, index);
  const bool unwritten = task.skip_poison && is_poison(task.scalar, bits);
  value = to_double(task.scalar, bits);
  if (task.of == ProfileTask::Of::values) return !unwritten;
  const uint64_t other = load(task.other, task.scalar, index);
  if (task.of == ProfileTask::Of::changed_values)
    return !elements_match(task.scalar, bits, other, task.tolerance, false);
  if (unwritten && bits == other) return false;
  const double expected = to_double(task.scalar, other);
  const bool gap = unwritten || (task.skip_poison && is_poison(task.scalar, other));
  value = gap ? nan("") : values_match(value, expected, {}) ? 0 : value - expected;
  if (value != 0 && is_finite(value))
    relative = fmax(relative, fabs(value) / (fabs(expected) + task.scale));
  return true;
}

__device__ uint64_t hash_of_element(const ProfileTask& task, uint64_t first) {
  uint64_t hash = 0;
  for (unsigned lane = 0; lane < task.lanes && first + lane < task.count; ++lane)
    hash = random_bits(hash ^ load(task.address, task.scalar, first + lane), lane);
  return hash;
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

/// Most outputs equal the reference bit for bit, so 16 bytes are compared at once, and elements
/// only where they differ.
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
      if (task.bitwise
              ? bits == reference
              : elements_match(task.scalar, bits, reference, task.tolerance, task.poisoned))
        continue;
      if (is_excused(task, i, bits, reference)) continue;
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
  for (uint64_t i = first_index() * task.stride; i < task.count;
       i += thread_count() * task.stride) {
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
    const bool flip = task.signs == SumTask::Signs::random
                          ? random_bits(0, i) % 2 == 1
                          : task.signs == SumTask::Signs::positive && value < 0;
    ++count;
    sum += flip ? -value : value;
  }
  auto* tally = reinterpret_cast<Tally*>(task.tally);
  add_up(&tally->written, count);
  add_up(&tally->floating_sum, sum);
}

extern "C" __global__ void profile(ProfileTask task) {
  using Count = Tally::Count;
  __shared__ unsigned exponents[ProfileTally::kExponents];
  for (unsigned i = threadIdx.x; i < ProfileTally::kExponents; i += blockDim.x) exponents[i] = 0;
  __syncthreads();

  Count values = 0, finite = 0, zeros = 0, informative = 0, ascents = 0, descents = 0, pointers = 0,
        hash = 0;
  Count low_inverted = 0, high = 0;
  double relative = 0, sum = 0, square_sum = 0;
  const bool is_input = task.pointees.bytes > 0;
  const unsigned size = size_of(task.scalar);
  for (uint64_t i = first_index(); i < task.count; i += thread_count()) {
    const uint64_t address = task.address + i * size;
    if (is_input && address % 8 == 0 && i * size + 8 <= task.count * size)
      pointers +=
          *reinterpret_cast<const uint64_t*>(address) - task.pointees.address < task.pointees.bytes
              ? 1
              : 0;
    double value = 0;
    if (!profiled_value(task, i, value, relative)) continue;
    ++values;
    if (!is_input && (task.lanes == 1 || i % task.lanes == 0)) hash += hash_of_element(task, i);
    const bool hidden =
        task.of == ProfileTask::Of::values && value != 0 && fabs(value) <= task.tolerance.absolute;
    informative += is_nan(value) || hidden ? 0 : 1;
    if (!is_finite(value)) continue;
    ++finite;
    sum += value;
    square_sum += value * value;
    low_inverted = max(low_inverted, ~ordered_bits(value));
    high = max(high, ordered_bits(value));
    if (value == 0) {
      ++zeros;
    } else {
      atomicAdd(&exponents[same_bits<uint64_t>(fabs(value)) >> 52], 1);
    }
    if (!is_input || i < task.lanes) continue;
    const double before = to_double(task.scalar, load(task.address, task.scalar, i - task.lanes));
    ascents += value > before ? 1 : 0;
    descents += value < before ? 1 : 0;
  }

  auto* tally = reinterpret_cast<ProfileTally*>(task.tally);
  add_up(&tally->values, values);
  add_up(&tally->finite, finite);
  add_up(&tally->zeros, zeros);
  add_up(&tally->informative, informative);
  add_up(&tally->ascents, ascents);
  add_up(&tally->descents, descents);
  add_up(&tally->pointers, pointers);
  add_up(&tally->multiset_hash, hash);
  add_up(&tally->sum, sum);
  add_up(&tally->square_sum, square_sum);
  keep_largest(&tally->low_inverted, low_inverted);
  keep_largest(&tally->high, high);
  keep_largest(&tally->largest_relative, same_bits<Count>(relative));
  __syncthreads();
  for (unsigned i = threadIdx.x; i < ProfileTally::kExponents; i += blockDim.x) {
    if (exponents[i] != 0) atomicAdd(&tally->exponents[i], Count{exponents[i]});
  }
}

extern "C" __global__ void vary(VaryTask task) {
  const auto own = [&](uint64_t index) { return load(task.pristine, task.scalar, index); };
  for (uint64_t i = first_index(); i < task.variation.count; i += thread_count())
    store(task.address, task.scalar, i,
          varied_element(task.scalar, task.lanes, task.variation, i, own));
}

extern "C" __global__ void plant(PlantTask task) {
  if (first_index() > 0) return;
  for (unsigned i = 0; i < task.count; ++i)
    store(task.address, task.scalar, task.places[i], task.bits[i]);
}

/// Each block takes all of an SM's shared memory, and stays long enough for the others to go to
/// other SMs.
extern "C" __global__ void poison_shared(PoisonTask task) {
  extern __shared__ std::uint32_t words[];
  const long long start = clock64();
  for (unsigned i = threadIdx.x; i < task.words; i += blockDim.x)
    static_cast<volatile std::uint32_t*>(words)[i] = task.word;
  while (clock64() - start < 8000) {
  }
}

extern "C" __global__ void nothing() {}

extern "C" __global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

extern "C" __global__ void copy_half(CopyTask task) {
  auto* words = reinterpret_cast<ulonglong2*>(task.address);
  const uint64_t half = task.bytes / 32;
  for (uint64_t i = first_index(); i < half; i += thread_count()) words[half + i] = words[i];
}

/// Zeros add nothing, so reading a zeroed buffer writes no memory at all. That is what flushes L2.
extern "C" __global__ void read_through(ReadTask task) {
  Tally::Count sum = 0;
  for (uint64_t i = first_index(); i < task.bytes / 16; i += thread_count()) {
    const ulonglong2 words = reinterpret_cast<const ulonglong2*>(task.address)[i];
    if (words.x != 0 || words.y != 0)
      sum += random_bits(words.x, 2 * i) + random_bits(words.y, 2 * i + 1);
  }
  add_up(&reinterpret_cast<Tally*>(task.tally)->integer_sum, sum);
}

}  // namespace launchtune
