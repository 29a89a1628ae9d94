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

namespace launchtune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuLimits, major, minor, threads_per_sm, shared_per_sm,
                                   shared_per_block, reserved_shared_per_block, registers_per_sm,
                                   registers_per_block, sms, memory_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, name, uuid, driver, limits, l2_bytes, visible_gpus,
                                   under_mps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, absolute, relative)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileData, path, offset, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fill, kind, pattern, first, second, seed, file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Buffer, name, is_symbol, scalar, lanes, capacity, access,
                                   restore, check, tolerance, fill, expected, fixed_at,
                                   scales_absolute, rounding_noise)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setting, name, text, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Registration, library, name, config, line, config_folder,
                                   problem, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Declaration, name, scalar, lanes, count, access, check,
                                   has_tolerance, tolerance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BoundTexture, texture, buffer, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BufferSet, buffers, cache, timeout_s, registration,
                                   float_variables, double_variables, unchecked_variables, textures,
                                   limits, uses_heap)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Module::Variable, symbol, config_name, constant, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Module, id, cubin, entry, variables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bytes::Address, offset, buffer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bytes, name, data, addresses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, module, grid, block, shared_bytes, arguments, symbols,
                                   counts, carveout_percent, timeout_s, parameters, placement,
                                   cache, is_dithered, may_share_warm_up, mode)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchBatch::Turn, launch, placement)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchBatch, distinct, turns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Proposal, grid, shared_bytes, arguments, kinds, symbols, counts,
                                   rejected)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, buffers, checks_output, proposals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputDigest, name, finite, sum, signed_sum, allowance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outputs, inputs, buffers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variation, source, squeeze, nudge, count, seed, nudge_seed, low,
                                   high, typical)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plant, place, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariedInput, buffer, variation, plants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fence, side, alignment, gap)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probe, inputs, shared_poison, only_outputs, zero_outputs, grid,
                                   fence)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueProfile, values, finite, zeros, informative, ascents,
                                   descents, pointers, multiset_hash, low, high, sum, square_sum,
                                   typical, median_magnitude, largest_relative)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputSummary, name, is_summed, count, informative, not_finite,
                                   change)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mismatch, kind, name, buffer, differing, written,
                                   reference_written, has_gaps, largest_error, relative_error,
                                   typical, reordered, same_distribution)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckTiming, sample_above_us, far_behind_us, is_isolated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Span, begin_ns, end_ns, warps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, result, reason, spoiled, blocks_per_sm, first_launch_us,
                                   sample_us, weaknesses, outputs, mismatch, summaries, widened,
                                   was_one_launch, span, heap_taken)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Activity, end_us, occupancy, busy_sms, ipc, last_start_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SamplerStart, chip, problem)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counted, occupancy, problem, remedy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profiled, values, problem, remedy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MetricFault, metric, problem, remedy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Telemetry, sm_clock_mhz, memory_clock_mhz, other_processes,
                                   gated)

inline std::string pack(const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  return bytes;
}

}  // namespace launchtune
