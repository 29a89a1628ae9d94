#include "gpu/worker/registered.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/text.h"

namespace launchtune {
namespace {

constexpr const char* kBeRepeatable =
    "It runs again in each new worker, so seed its random numbers and let it read the same files.";

struct Allocated {
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
};

std::optional<Allocated> allocation_at(CUdeviceptr address) {
  Allocated found;
  if (cuMemGetAddressRange(&found.base, &found.bytes, address) != CUDA_SUCCESS) return std::nullopt;
  return found;
}

}  // namespace

Registered::Registered(const Registration& registration, CUcontext context, Helpers& helpers)
    : code_(registration, [context] { cuCtxSetCurrent(context); }), helpers_(helpers) {
  await_gpu("before its loop");
  for (const Declaration& buffer : code_.buffers()) check_buffer(buffer);
  for (const Declaration& buffer : code_.buffers()) {
    // A buffer of structs or pointers may lead to more memory. Its first elements show whether that
    // is declared.
    if (buffer.scalar != Scalar::u8 || buffer.scalars_each % sizeof(CUdeviceptr) != 0) continue;
    Bytes front{buffer.name, std::string(std::min<std::uint64_t>(buffer.bytes(), 256 << 10), '\0')};
    download(front.data.data(), buffer.address, front.data.size(), helpers_.stream());
    check_pointers(front);
  }
}

void Registered::await_gpu(const std::string& during) const {
  const CUresult result = cuCtxSynchronize();
  if (result == CUDA_SUCCESS) return;
  throw code_.error(fmt::format("ran GPU work {} that failed: {}", during, describe(result)),
                    "Fix the registration's own GPU work. compute-sanitizer finds the place, in a "
                    "program that calls the same code.");
}

void Registered::check_buffer(const Declaration& buffer) const {
  const std::optional<Allocated> allocation = allocation_at(buffer.address);
  if (!allocation) {
    throw code_.error(
        fmt::format("declares {}, which is not device memory", buffer.name),
        "Give the pointer that cudaMalloc returned, and keep it allocated until the loop ends.");
  }
  const std::uint64_t room = allocation->base + allocation->bytes - buffer.address;
  if (buffer.bytes() > room) {
    throw code_.error(fmt::format("declares {} bytes of {}, but its allocation ends after {}",
                                  buffer.bytes(), buffer.name, room),
                      "Give the count in elements of the pointer's type, not in bytes.");
  }
  for (const Declaration& other : code_.buffers()) {
    if (&other == &buffer || other.address < buffer.address ||
        other.address >= buffer.address + buffer.bytes())
      continue;
    throw code_.error(fmt::format("declares {} and {}, which overlap", buffer.name, other.name),
                      "Declare each byte once. Memory that is read and written is `in_out`.");
  }
}

void Registered::check_pointers(const Bytes& value) const {
  for (std::size_t offset = 0; offset + sizeof(CUdeviceptr) <= value.data.size();
       offset += sizeof(CUdeviceptr)) {
    CUdeviceptr word = 0;
    std::memcpy(&word, value.data.data() + offset, sizeof word);
    const std::optional<Allocated> allocation = allocation_at(word);
    // A pointer may lie beside the declared part of its allocation, as one to a padded array's
    // corner does.
    const auto covers = [&](const Declaration& buffer) {
      return buffer.address - allocation->base < allocation->bytes ||
             word == buffer.address + buffer.bytes();
    };
    if (!allocation || std::ranges::any_of(code_.buffers(), covers)) continue;
    throw code_.error(
        fmt::format(
            "passes a pointer to {} of device memory that it has not declared, at byte {} of {}",
            describe_bytes(allocation->bytes), offset, printable(value.name)),
        "Declare it with state.input(), output() or in_out(), so that it can be restored and "
        "checked.");
  }
}

const Proposal& Registered::proposal_for(const Launch& launch) {
  const std::pair key(launch.block, launch.parameters);
  if (const auto known = proposals_.find(key); known != proposals_.end()) return known->second;
  Proposal proposal = code_.propose(launch);
  await_gpu("in its loop");
  if (proposal.rejected.empty()) {
    for (const Bytes& argument : proposal.arguments) check_pointers(argument);
    for (const Bytes& symbol : proposal.symbols) check_pointers(symbol);
  }
  return proposals_.emplace(key, std::move(proposal)).first->second;
}

Survey Registered::survey(const std::vector<Launch>& launches) {
  Survey survey{code_.buffers(), code_.checks_output()};
  std::vector<Memory> before;
  for (const Declaration& buffer : survey.buffers) {
    before.emplace_back(buffer.bytes(), helpers_.stream());
    copy_on_device(before.back().address(), buffer.address, buffer.bytes(), helpers_.stream());
  }
  require(cuStreamSynchronize(helpers_.stream()), "copying the registration's buffers");
  for (const Launch& launch : launches) survey.proposals.push_back(proposal_for(launch));

  for (std::size_t i = 0; i < before.size(); ++i) {
    const Declaration& buffer = survey.buffers[i];
    helpers_.compare({buffer.address, before[i].address(), buffer.bytes(), Scalar::u8, {}, true});
    if (helpers_.collect().at(0).mismatches == 0) continue;
    throw code_.error(
        fmt::format("changes {} inside its loop", buffer.name),
        "The loop only describes a launch, which runs later on the restored buffers. Fill a buffer "
        "for each configuration before the loop, and do not launch the kernel yourself.");
  }
  return survey;
}

BufferSet Registered::placed(BufferSet buffer_set) const {
  const std::vector<Declaration>& declared = code_.buffers();
  std::size_t next = 0;
  bool same = true;
  for (Buffer& buffer : buffer_set.buffers) {
    if (buffer.is_symbol) continue;
    same = same && next < declared.size() && declared[next].name == buffer.name &&
           declared[next].bytes() == buffer.bytes();
    if (same) buffer.declared_at = declared[next++].address;
  }
  if (!same || next != declared.size())
    throw code_.error("declares different buffers than it did before", kBeRepeatable);
  return buffer_set;
}

void Registered::complete(Launch& launch) {
  const Proposal& proposal = proposal_for(launch);
  if (proposal.grid != launch.grid || !proposal.rejected.empty())
    throw code_.error("gives a different launch than it did before " + for_configuration(launch),
                      kBeRepeatable);
  launch.arguments = proposal.arguments;
  launch.symbols.insert(launch.symbols.end(), proposal.symbols.begin(), proposal.symbols.end());
}

Launcher::Judge Registered::judge() {
  if (!code_.checks_output()) return {};
  return [this](const Launch& launch) {
    const std::string wrong = code_.judge(launch);
    await_gpu("in its check");
    return wrong.empty() ? wrong : "the registration's check fails: " + wrong;
  };
}

}  // namespace launchtune
