#include "plan/space/launches.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace launchtune {
namespace {

constexpr std::int64_t kLargestCount = std::int64_t{1} << 50;

/// It may point just past the end.
std::int64_t bytes_into(const BufferSpec& buffer, const Expression& elements,
                        const Bindings& bindings) {
  const std::int64_t count = buffer.count.integer(bindings, "count", 0, kLargestCount);
  return elements.integer(bindings, "offset", 0, count) * buffer.type.size();
}

/// `own` is what the code itself asks for.
LaunchMode mode_of(const LaunchSpec& spec, const Candidate& candidate, LaunchMode own,
                   const Bindings& bindings) {
  if (!spec.cluster.empty()) own.cluster = {1, 1, 1};
  for (std::size_t axis = 0; axis < spec.cluster.size(); ++axis)
    own.cluster.at(axis) = spec.cluster[axis].integer(bindings, "cluster", 1, kClusterAxis.most);
  if (candidate.cluster) own.cluster[0] = *candidate.cluster;
  own.cooperative = spec.cooperative.value_or(own.cooperative);
  return own;
}

std::vector<Bytes> bytes_of(const std::vector<ValueSpec>& values, const KernelSpec& kernel,
                            const Bindings& bindings) {
  std::vector<Bytes> all;
  all.reserve(values.size());
  for (const ValueSpec& value : values) {
    Bytes bytes{value.name, std::string(value.size, '\0')};
    for (const ValueSpec::Number& number : value.numbers) {
      const std::uint64_t bits = evaluate_bits(number.value, bindings, number.scalar);
      std::memcpy(bytes.data.data() + number.offset, &bits, size_of(number.scalar));
    }
    for (const ValueSpec::Address& address : value.addresses) {
      bytes.addresses.push_back({address.offset, address.buffer});
      if (!address.elements_in) continue;
      const std::int64_t into =
          bytes_into(kernel.buffers[address.buffer], *address.elements_in, bindings);
      std::memcpy(&bytes.data[address.offset], &into, sizeof into);
    }
    all.push_back(std::move(bytes));
  }
  return all;
}

std::vector<Setting> parameters_of(const Space& space, const Candidate& candidate) {
  std::vector<Setting> settings;
  const std::vector<const Choice*> chosen = space.choices(candidate);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Value& value = chosen[i]->value;
    if (std::holds_alternative<std::monostate>(value)) continue;
    settings.push_back({space.kernel->sweep.parameters[i].name, chosen[i]->text,
                        std::holds_alternative<std::string_view>(value) ? "" : to_text(value)});
  }
  return settings;
}

}  // namespace

Dim3 bind_grid(const LaunchSpec& spec, const BuiltInAxes& axes, const CodeFit& fit,
               Bindings& bindings) {
  if (spec.extent.empty()) return kUnknownGrid;
  const Dim3& cluster = fit.mode.cluster;
  Dim3 grid{1, 1, 1};
  for (std::size_t axis = 0; axis < spec.extent.size(); ++axis) {
    const std::int64_t size = spec.extent[axis].integer(
        bindings, spec.counts_threads ? "threads" : "grid", 1, kLargestCount);
    const std::int64_t threads = axes.block.at(axis) * cluster.at(axis);
    grid.at(axis) = spec.counts_threads ? (size + threads - 1) / threads * cluster.at(axis) : size;
  }
  if (axes.waves) {
    const auto* sms = std::get_if<std::int64_t>(&bindings[kSlotSms]);
    const std::int64_t blocks =
        std::int64_t{*axes.waves} * fit.blocks_per_sm * (sms != nullptr ? *sms : 1);
    grid[0] = std::max<std::int64_t>(blocks / grid[1] / grid[2] / cluster[0], 1) * cluster[0];
  }
  for (std::size_t axis = 0; axis < 3; ++axis) bindings[kSlotGrid + axis] = grid.at(axis);
  return grid;
}

std::int64_t shared_bytes_of(const LaunchSpec& spec, const Bindings& bindings) {
  return spec.shared_bytes ? spec.shared_bytes->integer(bindings, "shared_bytes", 0, kLargestCount)
                           : 0;
}

std::uint64_t evaluate_bits(const Expression& expression, const Bindings& bindings, Scalar scalar) {
  try {
    return encode(scalar, expression.evaluate(bindings));
  } catch (const ValueError& error) {
    expression.fail(
        bindings, error.what(),
        "Use the type that the kernel declares, and `//` or ceil_div for a whole number.");
  }
}

Launch make_launch(const Space& space, const Candidate& candidate, const LaunchSpec& spec,
                   const CodeFit& fit) {
  Bindings bindings = space.bind(candidate);
  const LaunchMode mode = mode_of(spec, candidate, fit.mode, bindings);
  Launch launch{.grid = bind_grid(spec, candidate, {mode, fit.blocks_per_sm}, bindings),
                .block = candidate.block,
                .mode = mode};
  launch.shared_bytes = shared_bytes_of(spec, bindings);
  launch.carveout_percent = candidate.carveout.value_or(-1);
  launch.arguments = bytes_of(space.kernel->arguments, *space.kernel, bindings);
  launch.symbols = bytes_of(space.kernel->symbols, *space.kernel, bindings);
  for (const BufferSpec& buffer : space.kernel->buffers) {
    launch.counts.push_back(
        buffer.count.integer(bindings, "count", 0, kLargestCount / buffer.type.lanes) *
        buffer.type.lanes);
  }
  if (space.kernel->registration) launch.parameters = parameters_of(space, candidate);
  return launch;
}

std::size_t baseline_shared_bytes(const Space& space, int threads) {
  Candidate candidate = space.candidates[space.baseline];
  const std::int64_t rows = candidate.block[1] * candidate.block[2];
  candidate.block[0] = (threads + rows - 1) / rows;
  try {
    Bindings bindings = space.bind(candidate);
    bind_grid(space.kernel->launch, candidate, {}, bindings);
    return shared_bytes_of(space.kernel->launch, bindings);
  } catch (const InputError&) {
    return 0;  // the config's expressions need only hold for the blocks that it sweeps
  }
}

std::size_t fingerprint(const Launch& launch) {
  std::string all;
  const auto append = [&](const auto& number) {
    all.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  append(launch.grid);
  append(launch.block);
  append(launch.shared_bytes);
  append(launch.carveout_percent);
  append(launch.mode.cluster);
  for (const std::uint64_t count : launch.counts) append(count);
  for (const Bytes& bytes : launch.arguments) all += bytes.data;
  for (const Bytes& bytes : launch.symbols) all += bytes.data;
  for (const Setting& each : launch.parameters) all += each.text + '\n';
  return std::hash<std::string>()(all);
}

}  // namespace launchtune
