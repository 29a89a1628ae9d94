#include "gpu/worker/buffers.h"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "base/elements.h"
#include "base/error.h"

namespace launchtune {
namespace {

Memory make_pristine(const Buffer& plan, Helpers& helpers) {
  const Fill& fill = plan.fill;
  if (fill.kind == Fill::Kind::file) return load_file(fill.file, plan.scalar, helpers.stream());
  Memory memory(plan.bytes(), helpers.stream());
  if (plan.declared_at != 0) {
    copy_on_device(memory.address(), plan.declared_at, plan.bytes(), helpers.stream());
  } else if (fill.kind != Fill::Kind::pattern) {
    const auto kind =
        fill.kind == Fill::Kind::uniform ? FillTask::Kind::uniform : FillTask::Kind::normal;
    helpers.fill(
        {memory.address(), plan.capacity, plan.scalar, kind, fill.seed, fill.first, fill.second});
  } else if (fill.pattern.size() == size_of(plan.scalar)) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, fill.pattern.data(), fill.pattern.size());
    helpers.fill({memory.address(), plan.capacity, plan.scalar, FillTask::Kind::constant, bits});
  } else {
    upload(memory.address(), fill.pattern, helpers.stream());
  }
  return memory;
}

void poison(const LiveBuffer& buffer, CUstream stream) {
  require(size_of(buffer.plan.scalar) == 1
              ? cuMemsetD8Async(buffer.address, static_cast<std::uint8_t>(kPoison), buffer.bytes(),
                                stream)
              : cuMemsetD16Async(buffer.address, static_cast<std::uint16_t>(kPoison),
                                 buffer.bytes() / 2, stream),
          "poisoning an output");
}

/// A fixed buffer's guards end with its step of address space, since the driver may be using the
/// next one.
std::uint64_t guard_below(const Buffer& plan) {
  return plan.fixed_at == 0 ? kGuardBytes : std::min(kGuardBytes, plan.fixed_at % kReservationStep);
}
std::uint64_t guard_above(const Buffer& plan) {
  return plan.fixed_at == 0
             ? kGuardBytes
             : std::min(kGuardBytes, -(plan.fixed_at + plan.bytes()) % kReservationStep);
}

std::vector<AddressRange> guarded_fixed_ranges(const BufferSet& buffer_set) {
  std::vector<AddressRange> ranges;
  for (const Buffer& plan : buffer_set.buffers) {
    if (plan.fixed_at != 0)
      ranges.push_back({plan.fixed_at - guard_below(plan),
                        guard_below(plan) + plan.bytes() + guard_above(plan)});
  }
  return ranges;
}

/// The gap between two buffers goes first to the lower one, since kernels mostly overrun upwards.
void share_gaps(std::vector<LiveBuffer>& buffers) {
  std::vector<LiveBuffer*> fixed;
  for (LiveBuffer& buffer : buffers) {
    if (buffer.plan.fixed_at != 0) fixed.push_back(&buffer);
  }
  std::ranges::sort(fixed, {}, &LiveBuffer::address);
  for (std::size_t i = 1; i < fixed.size(); ++i) {
    LiveBuffer& lower = *fixed[i - 1];
    const std::uint64_t gap = fixed[i]->address - lower.address - lower.plan.bytes();
    lower.guard_after =
        std::min(gap, lower.guard_after) / size_of(lower.plan.scalar) * size_of(lower.plan.scalar);
    const unsigned size = size_of(fixed[i]->plan.scalar);
    fixed[i]->guard_before =
        std::min(gap - lower.guard_after, fixed[i]->guard_before) / size * size;
  }
}

}  // namespace

// A large cudaMalloc starts on a page, and where buffers lie in their pages can change a kernel's
// time.
GuardedMemory::GuardedMemory(std::uint64_t bytes, CUstream stream)
    : front_(bytes >= kPageBytes ? kPageBytes : kGuardBytes),
      memory_(front_ + bytes + kGuardBytes, stream) {}

Memory load_file(const FileData& file, Scalar scalar, CUstream stream) {
  const std::uint64_t bytes = file.count * size_of(scalar);
  Memory memory(bytes, stream);
  std::ifstream input(file.path, std::ios::binary);
  input.seekg(static_cast<std::streamoff>(file.offset));
  std::string chunk;
  for (std::uint64_t done = 0; done < bytes; done += chunk.size()) {
    chunk.resize(std::min<std::uint64_t>(bytes - done, 16 << 20));
    if (!input.read(chunk.data(), static_cast<std::streamsize>(chunk.size()))) {
      throw EnvironmentError("cannot read all of " + file.path,
                             "Do not change the data files until the run ends.");
    }
    upload(memory.address() + done, chunk, stream);
  }
  return memory;
}

Buffers::Buffers(const BufferSet& buffer_set, Helpers& helpers)
    : helpers_(helpers), fixed_(guarded_fixed_ranges(buffer_set), helpers.stream()) {
  for (const Buffer& plan : buffer_set.buffers) {
    LiveBuffer buffer{plan, plan.fixed_at != 0 ? plan.fixed_at : plan.declared_at};
    buffer.index = buffers_.size();
    if (!plan.is_symbol && plan.declared_at == 0) {
      buffer.guard_before = guard_below(plan);
      buffer.guard_after = guard_above(plan);
    }
    if (!plan.is_symbol && buffer.address == 0) {
      buffer.storage = GuardedMemory(plan.bytes(), helpers.stream());
      buffer.address = buffer.storage.address();
    }
    buffers_.push_back(std::move(buffer));
  }
  for (const BoundTexture& each : buffer_set.textures)
    buffers_.at(each.buffer).is_behind_texture = true;
  share_gaps(buffers_);
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    LiveBuffer& buffer = buffers_[i];
    if (buffer.plan.access != Access::write) buffer.pristine = make_pristine(buffer.plan, helpers);
    const std::uint64_t guard_bytes = std::max(buffer.guard_before, buffer.guard_after);
    if (guard_bytes == 0) continue;
    buffer.guard_pattern = Memory(guard_bytes, helpers.stream());
    helpers.fill({buffer.guard_pattern.address(), guard_bytes, Scalar::u8, FillTask::Kind::uniform,
                  random_bits(kPoison, i), 0, 256});
  }
}

AddressRange Buffers::hull() const {
  std::uint64_t begin = kHighestAddress;
  std::uint64_t end = 0;
  for (const LiveBuffer& buffer : buffers_) {
    if (buffer.address == 0) continue;
    begin = std::min<std::uint64_t>(begin, buffer.address);
    end = std::max<std::uint64_t>(end, buffer.address + buffer.plan.bytes() + 1);
  }
  return {begin, std::max(end, begin + 1) - begin};
}

std::vector<ValueProfile> Buffers::profile_inputs() const {
  const AddressRange pointees = hull();
  std::vector<ValueProfile> profiles(buffers_.size());
  for (const LiveBuffer& buffer : buffers_) {
    const Buffer& plan = buffer.plan;
    if (plan.access == Access::write) continue;
    ProfileTask task{buffer.pristine.address(), plan.capacity, plan.scalar, plan.lanes};
    task.pointees = pointees;
    profiles[buffer.index] = helpers_.profile(task);
  }
  return profiles;
}

void Buffers::place(std::size_t buffer, CUdeviceptr address) {
  LiveBuffer& live = buffers_[buffer];
  if (std::exchange(live.address, address) != address) live.count = 0;
}

void Buffers::lay_out(LiveBuffer& buffer, std::uint64_t count) {
  buffer.count = count;
  CUstream stream = helpers_.stream();
  const CUdeviceptr pattern = buffer.guard_pattern.address();
  if (buffer.guard_before > 0)
    copy_on_device(buffer.address - buffer.guard_before, pattern, buffer.guard_before, stream);
  if (buffer.guard_after > 0)
    copy_on_device(buffer.address + buffer.bytes(), pattern, buffer.guard_after, stream);
}

void Buffers::reset_one(LiveBuffer& buffer, std::uint64_t count) {
  lay_out(buffer, count);
  CUstream stream = helpers_.stream();
  if (buffer.plan.access == Access::write) {
    poison(buffer, stream);
  } else {
    copy_on_device(buffer.address, buffer.pristine.address(), buffer.bytes(), stream);
  }
}

void Buffers::reset(const std::vector<std::uint64_t>& counts, const Probe& probe) {
  const Trust trust = std::exchange(trust_, Trust::nothing);
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const bool is_trusted = trust == Trust::everything ||
                            (trust == Trust::inputs && buffers_[i].plan.access == Access::read);
    if (buffers_[i].address == 0 || (is_trusted && buffers_[i].count == counts[i])) continue;
    const bool is_all_varied = std::ranges::any_of(probe.inputs, [&](const VariedInput& input) {
      return input.buffer == i && input.variation.count >= counts[i];
    });
    if (is_all_varied) {
      lay_out(buffers_[i], counts[i]);
    } else {
      reset_one(buffers_[i], counts[i]);
    }
  }
  apply(probe);
}

void Buffers::reset_ahead(const std::vector<std::uint64_t>& counts) {
  reset(counts);
  trust_ = Trust::everything;
}

void Buffers::apply(const Probe& probe) {
  for (const VariedInput& input : probe.inputs) {
    const LiveBuffer& buffer = buffers_.at(input.buffer);
    if (buffer.address != 0)
      helpers_.vary(buffer.plan, buffer.address, buffer.pristine.address(), input);
  }
  for (const LiveBuffer& buffer : buffers_) {
    if (probe.zero_outputs && buffer.address != 0 &&
        std::ranges::count(probe.only_outputs, buffer.plan.name) > 0)
      require(cuMemsetD8Async(buffer.address, 0, buffer.bytes(), helpers_.stream()),
              "clearing an output");
  }
}

bool Buffers::restore(const std::vector<std::uint64_t>& counts) {
  trust_ = Trust::nothing;
  bool was_reset = false;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    LiveBuffer& buffer = buffers_[i];
    if (buffer.count != counts[i]) {
      if (buffer.address != 0) reset_one(buffer, counts[i]);
      was_reset = true;
    } else if (buffer.plan.access == Access::read_write && buffer.plan.restore &&
               !buffer.stays_unchanged) {
      copy_on_device(buffer.address, buffer.pristine.address(), buffer.bytes(), helpers_.stream());
    }
  }
  return was_reset;
}

void Buffers::give_back() {
  for (LiveBuffer& buffer : buffers_) {
    if (buffer.plan.declared_at != 0) reset_one(buffer, buffer.plan.capacity);
  }
  require(cuStreamSynchronize(helpers_.stream()), "restoring the registration's buffers");
}

void Buffers::distrust() {
  trust_ = Trust::nothing;
  for (LiveBuffer& buffer : buffers_) buffer.count = 0;
}

std::string Buffers::with_addresses(const Bytes& bytes) const {
  std::string data = bytes.data;
  for (const Bytes::Address& gap : bytes.addresses) {
    CUdeviceptr address = 0;
    std::memcpy(&address, &data[gap.offset], sizeof address);
    address += buffers_[gap.buffer].address;
    std::memcpy(&data[gap.offset], &address, sizeof address);
  }
  return data;
}

}  // namespace launchtune
