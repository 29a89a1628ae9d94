#include "plan/space/fills.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <future>
#include <limits>

#include "base/elements.h"
#include "base/process.h"
#include "base/signals.h"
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

Fill plain_fill(const FillSpec& spec, const Buffer& buffer, const Bindings& bindings,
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

/// Each member is filled as a buffer of its own length would be.
std::vector<Fill> member_fills(const BufferSpec& spec, const Bindings& bindings,
                               std::size_t place) {
  std::vector<Fill> fills;
  for (const MemberSpec& member : spec.members) {
    const Buffer as_buffer{
        .name = spec.name + "." + member.name, .scalar = member.scalar, .capacity = member.length};
    fills.push_back(
        plain_fill(member.fill, as_buffer, bindings, place + ((fills.size() + 1) << 32)));
  }
  return fills;
}

/// In a member's expression, the index counts structs.
std::string struct_values(const BufferSpec& spec, Bindings bindings, std::size_t place,
                          std::uint64_t from, std::uint64_t to) {
  const std::vector<Fill> fills = member_fills(spec, bindings, place);
  std::string bytes((to - from) * spec.type.size(), '\0');
  for (std::uint64_t index = from; index < to; ++index) {
    bindings[kSlotIndex] = static_cast<std::int64_t>(index);
    for (std::size_t m = 0; m < fills.size(); ++m) {
      const MemberSpec& member = spec.members[m];
      const Fill& fill = fills[m];
      const unsigned size = size_of(member.scalar);
      for (std::size_t i = 0; i < member.length; ++i) {
        const std::uint64_t random = random_bits(fill.seed, index * member.length + i);
        std::uint64_t bits = 0;
        if (fill.kind == Fill::Kind::pattern) {
          std::memcpy(&bits, &fill.pattern[i * size % fill.pattern.size()], size);
        } else if (fill.kind == Fill::Kind::file) {
          bits = evaluate_bits(member.fill.numbers[0], bindings, member.scalar);
        } else {
          bits = (fill.kind == Fill::Kind::uniform ? uniform_element : normal_element)(
              member.scalar, fill.first, fill.second, random);
        }
        std::memcpy(&bytes[(index - from) * spec.type.size() + member.offset + i * size], &bits,
                    size);
      }
    }
  }
  return bytes;
}

/// `values` gives the bytes of the items in a range, and runs on all cores.
void write_in_chunks(const std::string& path, std::uint64_t items, std::uint64_t item_bytes,
                     const std::function<std::string(std::uint64_t, std::uint64_t)>& values) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const std::uint64_t step = (4 << 20) / item_bytes;
  const unsigned cores = allowed_cores();
  for (std::uint64_t next = 0; next < items;) {
    throw_if_stopped();
    std::vector<std::future<std::string>> chunks;
    for (; chunks.size() < cores && next < items; next += step)
      chunks.push_back(std::async(std::launch::async, values, next, std::min(next + step, items)));
    for (std::future<std::string>& chunk : chunks) {
      if (write_all(file.get(), chunk.get())) continue;
      throw EnvironmentError(fmt::format("cannot write {}: {}", path, last_system_error()),
                             "Free some space, or set TMPDIR to another disk.");
    }
  }
}

}  // namespace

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

Fill make_fill(const BufferSpec& spec, const Buffer& buffer, const Bindings& bindings,
               std::size_t place) {
  if (spec.members.empty()) return plain_fill(spec.fill, buffer, bindings, place);
  const std::uint64_t structs = buffer.capacity / buffer.lanes;
  for (const std::uint64_t end : {std::uint64_t{0}, structs - 1})
    struct_values(spec, bindings, place, end, end + 1);
  return {Fill::Kind::file};
}

void write_host_fills(const Space& space, const fs::path& stem, BufferSet& buffer_set) {
  for (std::size_t i = 0; i < space.kernel->buffers.size(); ++i) {
    const BufferSpec& spec = space.kernel->buffers[i];
    Buffer& buffer = buffer_set.buffers[i];
    if (buffer.capacity == 0 || (spec.fill.kind != FillSpec::Kind::index && spec.members.empty()))
      continue;
    buffer.fill.file = {fmt::format("{}-{}", stem.string(), i), 0, buffer.capacity};
    const unsigned scalars_each = spec.members.empty() ? 1 : buffer.lanes;
    write_in_chunks(buffer.fill.file.path, buffer.capacity / scalars_each,
                    std::uint64_t{scalars_each} * size_of(buffer.scalar),
                    [&](std::uint64_t from, std::uint64_t to) {
                      return spec.members.empty()
                                 ? indexed_values(spec.fill.numbers[0], space.bindings,
                                                  buffer.scalar, from, to)
                                 : struct_values(spec, space.bindings, i, from, to);
                    });
  }
}

}  // namespace launchtune
