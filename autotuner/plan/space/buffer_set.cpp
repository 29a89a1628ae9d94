#include "plan/space/buffer_set.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <limits>
#include <map>

#include "base/process.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/tolerance.h"
#include "plan/space/launches.h"
#include "plan/spec/data_file.h"
#include "plan/spec/paths.h"

namespace launchtune {
namespace {

void append_value(std::string& bytes, const Expression& expression, const Bindings& bindings,
                  Scalar scalar) {
  const std::uint64_t bits = evaluate_bits(expression, bindings, scalar);
  bytes.append(reinterpret_cast<const char*>(&bits), size_of(scalar));
}

std::string indexed_values(const Expression& expression, Bindings bindings, Scalar scalar,
                           std::uint64_t from, std::uint64_t to) {
  std::string bytes;
  for (std::uint64_t index = from; index < to; ++index) {
    bindings[kSlotIndex] = static_cast<std::int64_t>(index);
    append_value(bytes, expression, bindings, scalar);
  }
  return bytes;
}

FileData file_data(const TextTemplate& name, const Buffer& buffer, const Bindings& bindings,
                   bool any_count) {
  const fs::path path = config_relative(name.where(), name.render(bindings));
  const DataExtent extent = inspect_data_file(path, buffer.scalar, name.where());
  if (any_count ? extent.count == 0 || extent.count % buffer.lanes != 0
                : extent.count != buffer.capacity) {
    throw InputError(
        name.where(),
        fmt::format("{} holds {} values of {}, but {} needs {}", path.string(), extent.count,
                    name_of(buffer.scalar), buffer.name, buffer.capacity),
        "Correct the buffer's `count` or `type`. For several sizes, name a file for each: "
        "\"data_{n}.npy\".");
  }
  return {fs::absolute(path), extent.offset, extent.count};
}

void set_distribution(const FillSpec& spec, const Buffer& buffer, const Bindings& bindings,
                      Fill& fill) {
  fill.kind = spec.kind == FillSpec::Kind::uniform ? Fill::Kind::uniform : Fill::Kind::normal;
  if (spec.seed)
    fill.seed = spec.seed->integer(bindings, "seed", 0, std::numeric_limits<std::int64_t>::max());
  if (spec.numbers.empty()) return;
  fill.first = spec.numbers[0].number(bindings);
  fill.second = spec.numbers[1].number(bindings);
  if (!std::isfinite(fill.second - fill.first) ||
      fill.second <= (fill.kind == Fill::Kind::uniform ? fill.first : 0)) {
    throw InputError(
        spec.where,
        fmt::format("[{}, {}] is not a valid range for random values", fill.first, fill.second),
        "Write `uniform: [low, high]` with low < high, or `normal: [mean, deviation]` with "
        "deviation > 0.");
  }
  evaluate_bits(spec.numbers[0], bindings, buffer.scalar);
  try {
    encode(buffer.scalar,
           is_floating(buffer.scalar) ? fill.second : fill.second - 1);  // the high end is excluded
  } catch (const ValueError& error) {
    spec.numbers[1].fail(bindings, error.what(), "Keep the range within the buffer's type.");
  }
}

Fill make_fill(const FillSpec& spec, const Buffer& buffer, const Bindings& bindings,
               std::size_t place) {
  Fill fill{.seed = ~std::uint64_t{place}};  // no explicit seed can equal it
  if (spec.kind == FillSpec::Kind::uniform || spec.kind == FillSpec::Kind::normal) {
    set_distribution(spec, buffer, bindings, fill);
  } else if (spec.kind == FillSpec::Kind::file) {
    fill.kind = Fill::Kind::file;
    fill.file = file_data(spec.file, buffer, bindings, false);
  } else if (spec.kind == FillSpec::Kind::index) {
    // Most mistakes show at one of the two ends, and a plan goes no further.
    for (const std::uint64_t end : {std::uint64_t{0}, buffer.capacity - 1})
      indexed_values(spec.numbers[0], bindings, buffer.scalar, end, end + 1);
    fill.kind = Fill::Kind::file;
  } else {
    if (spec.kind == FillSpec::Kind::values && spec.numbers.size() != buffer.capacity) {
      throw InputError(
          spec.where,
          fmt::format("{} needs {} values, but {} are listed", buffer.name, buffer.capacity,
                      spec.numbers.size()),
          "List every value. For random values in a range, write `fill: {uniform: [low, high]}`.");
    }
    for (const Expression& value : spec.numbers)
      append_value(fill.pattern, value, bindings, buffer.scalar);
  }
  return fill;
}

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
  if (buffer.access != Access::write)
    buffer.fill = make_fill(spec.fill, buffer, space.bindings, place);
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

void write_index_fill(const Expression& expression, const Bindings& bindings,
                      const Buffer& buffer) {
  const std::string& path = buffer.fill.file.path;
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  constexpr std::uint64_t kChunk = 1 << 20;
  const unsigned cores = allowed_cores();
  for (std::uint64_t next = 0; next < buffer.capacity;) {
    throw_if_stopped();
    std::vector<std::future<std::string>> chunks;
    for (; chunks.size() < cores && next < buffer.capacity; next += kChunk) {
      chunks.push_back(std::async(std::launch::async, indexed_values, std::cref(expression),
                                  bindings, buffer.scalar, next,
                                  std::min(next + kChunk, buffer.capacity)));
    }
    for (std::future<std::string>& chunk : chunks) {
      if (write_all(file.get(), chunk.get())) continue;
      throw EnvironmentError(fmt::format("cannot write {}: {}", path, last_system_error()),
                             "Free some space, or set TMPDIR to another disk.");
    }
  }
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
  check_fit(space, buffer_set, gpu);
  check_apart(space, buffer_set);
  for (const Declaration& each : declared.buffers)
    buffer_set.buffers.push_back(declared_buffer(space, each, counts[buffer_set.buffers.size()],
                                                 declared.checks_output, floating));
  return buffer_set;
}

void write_index_fills(const Space& space, const fs::path& stem, BufferSet& buffer_set) {
  for (std::size_t i = 0; i < space.kernel->buffers.size(); ++i) {
    const FillSpec& spec = space.kernel->buffers[i].fill;
    if (spec.kind != FillSpec::Kind::index) continue;
    Buffer& buffer = buffer_set.buffers[i];
    buffer.fill.file = {fmt::format("{}-{}", stem.string(), i), 0, buffer.capacity};
    write_index_fill(spec.numbers[0], space.bindings, buffer);
  }
}

}  // namespace launchtune
