#pragma once

// How the Device's types cross between processes. A request is a CBOR array of a method's name and
// its arguments. A reply is a map with one of "result", "lost" and "error". Before it may come maps
// with "activity": see announce.

#include <nlohmann/json.hpp>

#include "gpu/protocol/device.h"
#include "gpu/protocol/launch_batch.h"
#include "gpu/protocol/launch_json.h"

template <>
struct nlohmann::adl_serializer<std::optional<launchtune::CacheState>> {
  static void to_json(json& to, const std::optional<launchtune::CacheState>& cache) {
    if (cache) to = *cache;
  }
  static void from_json(const json& from, std::optional<launchtune::CacheState>& cache) {
    if (!from.is_null()) cache = from.get<launchtune::CacheState>();
  }
};

// A struct is the array of its fields. Both ends come from one build, and a sweep makes thousands
// of round trips, in which names would take a third of the packing.
#define LAUNCHTUNE_PUT_FIELD(field) to.emplace_back(value.field);
#define LAUNCHTUNE_GET_FIELD(field) from.at(next++).get_to(value.field);
#define LAUNCHTUNE_MESSAGE(Type, ...)                                            \
  inline void to_json(nlohmann::json& to, const Type& value) {                   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(LAUNCHTUNE_PUT_FIELD, __VA_ARGS__)) \
  }                                                                              \
  inline void from_json(const nlohmann::json& from, Type& value) {               \
    std::size_t next = 0;                                                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(LAUNCHTUNE_GET_FIELD, __VA_ARGS__)) \
  }

namespace launchtune {

LAUNCHTUNE_MESSAGE(GpuLimits, major, minor, threads_per_sm, shared_per_sm, shared_per_block,
                   reserved_shared_per_block, registers_per_sm, registers_per_block, sms,
                   memory_bytes)
LAUNCHTUNE_MESSAGE(DeviceInfo, name, uuid, driver, limits, l2_bytes, visible_gpus, under_mps)
LAUNCHTUNE_MESSAGE(Tolerance, absolute, relative)
LAUNCHTUNE_MESSAGE(FileData, path, offset, count)
LAUNCHTUNE_MESSAGE(Fill, kind, pattern, first, second, seed, file)
LAUNCHTUNE_MESSAGE(Buffer, name, is_symbol, scalar, lanes, capacity, access, restore, check,
                   tolerance, fill, expected, fixed_at, scales_absolute, rounding_noise)
LAUNCHTUNE_MESSAGE(Setting, name, text, number)
LAUNCHTUNE_MESSAGE(Registration, library, name, config, line, config_folder, problem, options)
LAUNCHTUNE_MESSAGE(Declaration, name, scalar, lanes, count, access, check, has_tolerance, tolerance)
LAUNCHTUNE_MESSAGE(BoundTexture, texture, buffer, offset)
LAUNCHTUNE_MESSAGE(BufferSet, buffers, cache, timeout_s, registration, float_variables,
                   double_variables, unchecked_variables, textures, limits, uses_heap)
LAUNCHTUNE_MESSAGE(Module::Variable, symbol, config_name, constant, name)
LAUNCHTUNE_MESSAGE(Module, id, cubin, entry, variables)
LAUNCHTUNE_MESSAGE(Bytes::Address, offset, buffer)
LAUNCHTUNE_MESSAGE(Bytes, name, data, addresses)
LAUNCHTUNE_MESSAGE(Launch, module, grid, block, shared_bytes, arguments, symbols, counts,
                   carveout_percent, timeout_s, parameters, placement, cache, is_dithered,
                   may_share_warm_up, is_paced, mode)
LAUNCHTUNE_MESSAGE(LaunchBatch::Turn, launch, placement)
LAUNCHTUNE_MESSAGE(LaunchBatch, distinct, turns)
LAUNCHTUNE_MESSAGE(Proposal, grid, shared_bytes, arguments, kinds, symbols, counts, rejected)
LAUNCHTUNE_MESSAGE(Survey, buffers, checks_output, proposals)
LAUNCHTUNE_MESSAGE(OutputDigest, name, finite, sum, signed_sum, allowance)
LAUNCHTUNE_MESSAGE(Outputs, inputs, buffers)
LAUNCHTUNE_MESSAGE(Variation, source, squeeze, nudge, count, seed, nudge_seed, low, high, typical)
LAUNCHTUNE_MESSAGE(Plant, place, value)
LAUNCHTUNE_MESSAGE(VariedInput, buffer, variation, plants)
LAUNCHTUNE_MESSAGE(Fence, side, alignment, gap)
LAUNCHTUNE_MESSAGE(Probe, inputs, shared_poison, only_outputs, zero_outputs, grid, fence)
LAUNCHTUNE_MESSAGE(ValueProfile, values, finite, zeros, informative, ascents, descents, pointers,
                   multiset_hash, low, high, sum, square_sum, typical, median_magnitude,
                   largest_relative)
LAUNCHTUNE_MESSAGE(OutputSummary, name, is_summed, count, informative, not_finite, change)
LAUNCHTUNE_MESSAGE(Mismatch, kind, name, buffer, differing, written, reference_written, has_gaps,
                   largest_error, relative_error, typical, reordered, same_distribution)
LAUNCHTUNE_MESSAGE(CheckTiming, sample_above_us, far_behind_us, is_isolated, may_reset_ahead)
LAUNCHTUNE_MESSAGE(Span, begin_ns, end_ns, warps)
LAUNCHTUNE_MESSAGE(Outcome, result, reason, spoiled, blocks_per_sm, first_launch_us, sample_us,
                   weaknesses, outputs, mismatch, summaries, widened, was_one_launch, span,
                   heap_taken)
LAUNCHTUNE_MESSAGE(Activity, end_us, occupancy, busy_sms, ipc, last_start_us)
LAUNCHTUNE_MESSAGE(SamplerStart, chip, problem)
LAUNCHTUNE_MESSAGE(Counted, occupancy, problem, remedy)
LAUNCHTUNE_MESSAGE(Profiled, values, problem, remedy)
LAUNCHTUNE_MESSAGE(MetricFault, metric, problem, remedy)
LAUNCHTUNE_MESSAGE(Telemetry, sm_clock_mhz, memory_clock_mhz, other_processes, gated)

inline std::string pack(const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  return bytes;
}

}  // namespace launchtune
