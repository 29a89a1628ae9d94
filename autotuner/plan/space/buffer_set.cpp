#include "plan/space/buffer_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "base/tolerance.h"
#include "plan/space/fills.h"

namespace launchtune {
namespace {

void override_tolerance(const ToleranceSpec& spec, const Bindings& bindings, Tolerance& tolerance) {
  const auto read = [&](const std::optional<Expression>& given, double& value) {
    if (!given) return;
    value = given->number(bindings);
    if (value < 0 || !std::isfinite(value))
      given->fail(bindings, "a tolerance that is negative or infinite", "Give 0 or more.");
  };
  read(spec.absolute, tolerance.absolute);
  read(spec.relative, tolerance.relative);
}

/// A tolerance that was meant for floats must not let wrong indices or counts through beside them.
void apply_kernel_tolerance(const Space& space, bool has_floating_output, Buffer& buffer) {
  if (is_floating(buffer.scalar) || !has_floating_output)
    override_tolerance(space.kernel->tolerance, space.bindings, buffer.tolerance);
}

Tolerance variable_tolerance(const Space& space, Scalar scalar) {
  Tolerance tolerance{0, default_tolerance(scalar).relative};
  override_tolerance(space.kernel->tolerance, space.bindings, tolerance);
  return tolerance;
}

Buffer declared_buffer(const Space& space, const Declaration& declared, const CountRange& counts,
                       bool own_check, bool has_floating_output) {
  Buffer buffer{declared.name,  false,          declared.scalar,
                declared.lanes, declared.count, declared.access,
                true,           declared.check, default_tolerance(declared.scalar)};
  // Under the user's own check, an output is compared with the baseline's only where the user says
  // how.
  if (own_check && declared.check == Check::elements && !declared.has_tolerance)
    buffer.check = Check::none;
  if (buffer.is_checked_output() && buffer.check == Check::elements && counts.least < counts.most) {
    throw InputError(
        space.kernel->registration->where,
        fmt::format(
            "the size of {} differs between configurations, so its elements cannot be compared",
            buffer.name),
        "Declare it with .check_sum() if it holds partial results, or with .unchecked() if it is "
        "scratch space.");
  }
  apply_kernel_tolerance(space, has_floating_output, buffer);
  if (declared.has_tolerance) buffer.tolerance = declared.tolerance;
  buffer.scales_absolute =
      is_floating(buffer.scalar) && !declared.has_tolerance && !space.kernel->tolerance.absolute;
  buffer.least_count = counts.least;
  buffer.holds_structs = declared.scalars_each != declared.lanes;
  return buffer;
}

Buffer make_buffer(const Space& space, std::size_t place, const CountRange& counts,
                   bool has_floating_output) {
  const KernelSpec& kernel = *space.kernel;
  const BufferSpec& spec = kernel.buffers[place];
  Buffer buffer{spec.name,       spec.is_symbol, spec.type.scalar,
                spec.type.lanes, counts.most,    spec.access,
                spec.restore,    spec.check,     default_tolerance(spec.type.scalar)};
  if (buffer.is_checked_output() && buffer.check == Check::elements &&
      counts.least != counts.most) {
    throw InputError(
        spec.count.where(),
        fmt::format(
            "the size of {} differs between configurations, so its elements cannot be compared",
            spec.name),
        "Add `check: sum` if it holds partial results, or `check: none` if it is scratch space.");
  }
  apply_kernel_tolerance(space, has_floating_output, buffer);
  override_tolerance(spec.tolerance, space.bindings, buffer.tolerance);
  buffer.scales_absolute =
      is_floating(buffer.scalar) && !spec.tolerance.absolute && !kernel.tolerance.absolute;

  buffer.least_count = counts.least;
  buffer.fixed_at = spec.address;
  buffer.holds_structs = spec.holds_structs;
  if (buffer.capacity == 0) {
    buffer.check = Check::none;
    buffer.fill.pattern.assign(size_of(buffer.scalar), '\0');
    return buffer;
  }
  if (buffer.access != Access::write) buffer.fill = make_fill(spec, buffer, space.bindings, place);
  if (spec.expected_file)
    buffer.expected = file_data(*spec.expected_file, buffer, space.bindings,
                                buffer.check == Check::sum || buffer.check == Check::unordered);
  return buffer;
}

void check_apart(const Space& space, const BufferSet& buffer_set) {
  std::map<std::uint64_t, const Buffer*> by_address;
  for (std::size_t i = 0; i < buffer_set.buffers.size(); ++i) {
    const Buffer& buffer = buffer_set.buffers[i];
    if (buffer.fixed_at == 0) continue;
    // Those so far are apart, so only the last one that starts below this one's end can reach into
    // it.
    const auto above = by_address.lower_bound(buffer.fixed_at + buffer.bytes());
    const Buffer* below = above == by_address.begin() ? nullptr : std::prev(above)->second;
    if (below != nullptr && below->fixed_at + below->bytes() > buffer.fixed_at) {
      throw InputError(
          space.kernel->buffers[i].where, fmt::format("{} overlaps {}", buffer.name, below->name),
          "Correct its `address` or its `count`. A larger type needs a smaller count.");
    }
    by_address[buffer.fixed_at] = &buffer;
  }
}

void add_textures(const KernelSpec& kernel, BufferSet& buffer_set) {
  for (const auto& [bound, where] : kernel.textures) {
    const Buffer& buffer = buffer_set.buffers[bound.buffer];
    const std::uint64_t bytes = buffer.least_count * size_of(buffer.scalar);
    if (bound.offset + bound.texture.bytes() > bytes) {
      throw InputError(where,
                       fmt::format("this texture ends at byte {}, but {} has {}",
                                   bound.offset + bound.texture.bytes(), buffer.name, bytes),
                       "Correct its `size`, or the buffer's `count`.");
    }
    buffer_set.textures.push_back(bound);
  }
}

void check_fit(const Space& space, const BufferSet& buffer_set, const GpuLimits& gpu) {
  double total = 0;
  std::size_t largest = 0;
  for (std::size_t i = 0; i < buffer_set.buffers.size(); ++i) {
    const Buffer& buffer = buffer_set.buffers[i];
    const int copies =
        1 + (buffer.access != Access::write ? 1 : 0) + (buffer.is_checked_output() ? 1 : 0);
    total += static_cast<double>(buffer.bytes()) * copies;
    if (buffer.bytes() > buffer_set.buffers[largest].bytes()) largest = i;
  }
  constexpr std::uint64_t kBeyondAnyGpu = std::uint64_t{1} << 40;
  const std::uint64_t limit = gpu.memory_bytes > 0 ? gpu.memory_bytes : kBeyondAnyGpu;
  if (total <= static_cast<double>(limit)) return;
  throw InputError(space.kernel->buffers[largest].count.where(),
                   fmt::format("the buffers need {}, with the copies for restoring and checking "
                               "them, but {} {}; {} alone is {}",
                               describe_bytes(static_cast<std::uint64_t>(std::min(total, 1e19))),
                               gpu.memory_bytes > 0 ? "the GPU has" : "no GPU has",
                               describe_bytes(limit), buffer_set.buffers[largest].name,
                               describe_bytes(buffer_set.buffers[largest].bytes())),
                   "Make the problem smaller. A `read` or `write` buffer takes twice its size, and "
                   "a `read_write` one three times.");
}

}  // namespace

BufferSet make_buffer_set(const Space& space, const std::vector<CountRange>& counts,
                          const GpuLimits& gpu, const Survey& declared) {
  const std::vector<BufferSpec>& own = space.kernel->buffers;
  const bool floating =
      std::ranges::any_of(own,
                          [](const BufferSpec& each) {
                            return each.is_checked_output() && is_floating(each.type.scalar);
                          }) ||
      std::ranges::any_of(declared.buffers, [](const Declaration& each) {
        return each.access != Access::read && each.check != Check::none && is_floating(each.scalar);
      });
  BufferSet buffer_set{.cache = space.kernel->measure.cache,
                       .timeout_s = space.kernel->measure.timeout_s};
  buffer_set.float_variables = variable_tolerance(space, Scalar::f32);
  buffer_set.double_variables = variable_tolerance(space, Scalar::f64);
  for (std::size_t i = 0; i < own.size(); ++i)
    buffer_set.buffers.push_back(make_buffer(space, i, counts[i], floating));
  buffer_set.limits = space.kernel->limits;
  add_textures(*space.kernel, buffer_set);
  check_fit(space, buffer_set, gpu);
  check_apart(space, buffer_set);
  for (const Declaration& each : declared.buffers)
    buffer_set.buffers.push_back(declared_buffer(space, each, counts[buffer_set.buffers.size()],
                                                 declared.checks_output, floating));
  return buffer_set;
}

}  // namespace launchtune
