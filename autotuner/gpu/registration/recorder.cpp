#include "gpu/registration/recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"

namespace launchtune {
namespace {

/// Nothing for a struct, a pointer or a number too wide, which are compared as bytes.
std::optional<Scalar> scalar_of(abi1::Kind kind, unsigned bytes) {
  using enum Scalar;
  if (!std::has_single_bit(bytes) || bytes > 8) return std::nullopt;
  if (kind == abi1::Kind::half) return f16;
  if (kind == abi1::Kind::bfloat16) return bf16;
  if (kind == abi1::Kind::floating) return bytes == 2 ? f16 : bytes == 4 ? f32 : f64;
  if (kind == abi1::Kind::signed_integer)
    return std::array{i8, i16, i32, i64}.at(std::countr_zero(bytes));
  if (kind == abi1::Kind::unsigned_integer)
    return std::array{u8, u16, u32, u64}.at(std::countr_zero(bytes));
  return std::nullopt;
}

ArgumentKind argument_kind(abi1::Kind kind) {
  if (kind == abi1::Kind::floating) return ArgumentKind::floating;
  if (kind == abi1::Kind::pointer) return ArgumentKind::pointer;
  return kind == abi1::Kind::signed_integer || kind == abi1::Kind::unsigned_integer
             ? ArgumentKind::integer
             : ArgumentKind::other;
}

}  // namespace

void Recorder::leave() {
  has_left = true;
  workers_turn_.release();
}

void Recorder::await_user() { workers_turn_.acquire(); }

void Recorder::ask(abi1::Request request, const Launch& launch) {
  request_ = request;
  block_ = launch.block;
  parameters_ = launch.parameters;
  proposal = {.grid = launch.grid, .shared_bytes = launch.shared_bytes, .symbols = shared_symbols_};
  for (const Declaration& buffer : buffers) proposal.counts.push_back(buffer.count);
  users_turn_.release();
  await_user();
}

abi1::Request Recorder::next() noexcept {
  if (request_ == abi1::Request::stop) return request_;
  in_loop_ = true;
  workers_turn_.release();
  users_turn_.acquire();
  return request_;
}

bool Recorder::expect(bool holds, const std::string& otherwise) {
  if (!holds && mistake.empty()) mistake = otherwise;
  return holds;
}

abi1::Setting Recorder::setting(abi1::Group group, std::size_t index) noexcept {
  const std::vector<Setting>& all = group == abi1::Group::problem  ? registration_.problem
                                    : group == abi1::Group::option ? registration_.options
                                                                   : parameters_;
  if (index >= all.size()) return {};
  return {all[index].name.c_str(), all[index].text.c_str(), all[index].number.c_str()};
}

std::size_t Recorder::declare(const abi1::Buffer& buffer) noexcept {
  const std::string name = printable(buffer.name);
  if (!expect(!in_loop_,
              fmt::format("declares {} inside its loop; declare every buffer before it", name)))
    return 0;
  expect(std::ranges::count(buffers, name, &Declaration::name) == 0,
         fmt::format("declares {} twice", name));
  expect(buffer.address != nullptr, fmt::format("declares {} at a null pointer", name));
  expect(
      buffer.count > 0 && buffer.count < std::uint64_t{1} << 44,
      fmt::format("declares {} with {} elements", name, static_cast<std::int64_t>(buffer.count)));
  const std::optional<Scalar> scalar = scalar_of(buffer.kind, buffer.scalar_bytes);
  const unsigned scalars_each = buffer.lanes * (scalar ? 1 : buffer.scalar_bytes);
  buffers.push_back({.name = name,
                     .address = reinterpret_cast<std::uintptr_t>(buffer.address),
                     .scalar = scalar.value_or(Scalar::u8),
                     .lanes = scalar ? buffer.lanes : 1,
                     .scalars_each = scalars_each,
                     .count = buffer.count * scalars_each,
                     .access = static_cast<Access>(buffer.use)});
  return buffers.size() - 1;
}

void Recorder::set_checking(std::size_t buffer, const abi1::Checking& checking) noexcept {
  if (!expect(!in_loop_, "sets how a buffer is checked inside its loop; do that before it")) return;
  Declaration& declared = buffers[buffer];
  declared.check = static_cast<Check>(checking.comparison);
  if (checking.absolute == -1 && checking.relative == -1) return;
  expect(checking.absolute >= 0 && checking.relative >= 0 &&
             std::isfinite(checking.absolute + checking.relative),
         fmt::format("gives {} a tolerance that is negative or infinite", declared.name));
  declared.has_tolerance = true;
  declared.tolerance = {checking.absolute, checking.relative};
}

void Recorder::set_symbol(const char* name, const void* bytes, std::size_t size) noexcept {
  std::vector<Bytes>& symbols = in_loop_ ? proposal.symbols : shared_symbols_;
  std::erase_if(symbols, [&](const Bytes& earlier) { return earlier.name == name; });
  symbols.push_back({name, std::string(static_cast<const char*>(bytes), size)});
}

void Recorder::take_over_check() noexcept {
  checks_output = expect(!in_loop_, "calls check() inside its loop; call it before");
}

void Recorder::set_grid(abi1::Shape grid) noexcept {
  proposal.grid = {grid.x, grid.y, grid.z};
  expect(std::ranges::min(proposal.grid) > 0,
         fmt::format("sets a grid of {}x{}x{}", grid.x, grid.y, grid.z));
}

void Recorder::set_shared_bytes(std::int64_t bytes) noexcept {
  proposal.shared_bytes = bytes;
  expect(bytes >= 0, fmt::format("sets {} bytes of shared memory", bytes));
}

void Recorder::set_argument(std::size_t place, abi1::Kind kind, const void* bytes,
                            std::size_t size) noexcept {
  proposal.arguments.resize(place);
  proposal.kinds.resize(place);
  proposal.arguments.push_back(
      {fmt::format("argument {}", place + 1), std::string(static_cast<const char*>(bytes), size)});
  proposal.kinds.push_back(argument_kind(kind));
}

void Recorder::set_count(const char* buffer, std::uint64_t count) noexcept {
  const auto found = std::ranges::find(buffers, printable(buffer), &Declaration::name);
  if (!expect(found != buffers.end(),
              fmt::format("sets the count of {}, which it has not declared", quote(buffer))))
    return;
  const std::uint64_t declared = found->count / found->scalars_each;
  expect(
      count > 0 && count <= declared,
      fmt::format("sets the count of {} to {}, but has declared {}", found->name, count, declared));
  proposal.counts[found - buffers.begin()] = count * found->scalars_each;
}

}  // namespace launchtune
