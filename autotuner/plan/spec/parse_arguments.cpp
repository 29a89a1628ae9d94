// A kernel's arguments and symbols: buffers, scalars, vectors and structs.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/address_range.h"
#include "base/text.h"
#include "plan/spec/limits.h"
#include "plan/spec/sections.h"

namespace launchtune {
namespace {

constexpr std::size_t kAddressBytes = 8;

std::size_t round_up(std::size_t size, std::size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

/// The type as it might be pasted from a signature: `const float* __restrict__` is float.
ElementType element_type(const Node& argument) {
  const Node& node = argument.require("type", "float");
  std::string text =
      replace_all(replace_all(node.as_text("type"), "__restrict__", ""), "const", "");
  const std::string_view name = trim(text);
  const bool pointer = name.ends_with('*');
  if (pointer && argument.find("count") == nullptr) {
    throw InputError(
        node.where, fmt::format("the pointer {} has no `count`", quote(node.text)),
        "Add `count` for a buffer, or write `type: pointer, value: 0` for a null pointer.");
  }
  return parse_element_type(trim(name.substr(0, name.size() - (pointer ? 1 : 0))), node.where);
}

void parse_buffer_checks(const Node& node, const Scope& scope, BufferSpec& buffer) {
  if (const Node* restore = node.find("restore")) buffer.restore = restore->as_flag("restore");
  if (const Node* check = node.entry("check"))
    buffer.check =
        static_cast<Check>(check->as_choice("check", {"elements", "sum", "none", "unordered"}));
  const Node* tolerance = node.find("tolerance");
  if (tolerance != nullptr) buffer.tolerance = parse_tolerance(*tolerance, scope);
  if (buffer.access == Access::read &&
      (tolerance != nullptr || buffer.check == Check::sum || buffer.check == Check::unordered)) {
    throw InputError(node.where,
                     fmt::format("{} is only read, so it must stay exactly as it is", buffer.name),
                     "Remove its `check` and `tolerance`, or change its `access`.");
  }
}

std::uint64_t parse_address(const Node& node, const Scope& scope, const ElementType& type) {
  const std::int64_t address = parse_expression(node, "address", scope, 0)
                                   .integer({}, "address", kLowestAddress, kHighestAddress);
  if (address % size_of(type.scalar) == 0) return address;
  throw InputError(node.where,
                   fmt::format("{:#x} is not aligned for {}", address, name_of(type.scalar)),
                   "Give the buffer a smaller type, or put its address back.");
}

std::size_t add_buffer(const Node& node, const std::string& name, KernelSpec& kernel) {
  if (const Node* value = node.find("value")) {
    throw InputError(
        value->where, fmt::format("{} has a `count`, so it is a buffer and has no `value`", name),
        "Use `fill` for a buffer's contents, or `length` for an array that is passed by value.");
  }
  if (node.find("fields") != nullptr) {
    throw InputError(node.where, "a buffer cannot hold structs",
                     "Give it the type of their members, or `type: uint8` with a raw file, and "
                     "scale its `count`.");
  }
  node.expect_keys("a buffer", {"name", "type", "count", "access", "fill", "restore", "check",
                                "tolerance", "address"});
  BufferSpec buffer{
      name, node.where, element_type(node),
      parse_expression(node.require("count", "n"), "count", kernel.scope, kPerLaunch)};
  if (const Node* access = node.find("access")) {
    buffer.access =
        static_cast<Access>(access->as_choice("access", {"read", "write", "read_write"}));
  }
  const Node* fill = node.find("fill");
  buffer.fill = fill != nullptr ? parse_fill(*fill, kernel.scope) : FillSpec{.where = node.where};
  if (fill != nullptr && buffer.access == Access::write) {
    throw InputError(fill->where,
                     fmt::format("{} is only written, so it is poisoned and has no `fill`", name),
                     "For an accumulator, write `access: read_write, fill: 0`.");
  }
  const bool default_fill =
      buffer.fill.kind == FillSpec::Kind::uniform && buffer.fill.numbers.empty();
  if (buffer.access != Access::write && !is_floating(buffer.type.scalar) &&
      (default_fill || buffer.fill.kind == FillSpec::Kind::normal)) {
    throw InputError(node.where,
                     fmt::format("the integer buffer {} needs an explicit `fill`, since random "
                                 "indices would give meaningless times",
                                 name),
                     "Add `fill: 0`, `fill: {uniform: [0, n]}`, `fill: i % 16` or a file; or "
                     "`access: write` for an output.");
  }
  parse_buffer_checks(node, kernel.scope, buffer);
  if (const Node* address = node.find("address"))
    buffer.address = parse_address(*address, kernel.scope, buffer.type);
  kernel.buffers.push_back(std::move(buffer));
  return kernel.buffers.size() - 1;
}

void check_size(const ValueSpec& value) {
  if (value.size <= kMostArgumentBytes) return;
  throw InputError(value.where,
                   fmt::format("{} takes more than {} bytes", value.name, kMostArgumentBytes),
                   "Make it a buffer, with `count` and `fill`.");
}

void flatten(const Node& node, std::vector<const Node*>& values) {
  if (!node.is_list()) values.push_back(&node);
  for (std::size_t i = 0; node.is_list() && i < node.items.size(); ++i)
    flatten(node.items[i], values);
}

void lay_out_numbers(const Node& node, const Scope& scope, ValueSpec& value) {
  for (const char* key : {"access", "fill"}) {
    if (node.find(key) == nullptr) continue;
    throw InputError(node.where, fmt::format("{} has `{}` but no `count`", value.name, key),
                     "Add `count` to make it a buffer.");
  }
  node.expect_keys("an argument", {"name", "type", "value", "length", "count"});
  const ElementType type = element_type(node);
  std::size_t scalars = type.lanes;
  if (const Node* length = node.find("length")) {
    scalars *=
        parse_expression(*length, "length", scope, 0).integer({}, "length", 1, kMostArgumentBytes);
  }
  value.size = scalars * size_of(type.scalar);
  value.alignment = type.alignment();
  check_size(value);

  const Node* given = node.find("value");
  if (given == nullptr) {
    throw InputError(node.where, fmt::format("{} has neither `value` nor `count`", value.name),
                     "Give a scalar its `value`, and a buffer its `count`.");
  }
  std::vector<const Node*> values;
  flatten(*given, values);
  if (given->is_list() && values.size() != scalars) {
    throw InputError(
        given->where,
        fmt::format("{} holds {}, but {} are given", value.name, counted(scalars, "number"),
                    values.size()),
        "Give one for each, or a single value for all. An array also needs its `length`.");
  }
  std::vector<Expression> expressions;
  expressions.reserve(values.size());
  for (const Node* each : values)
    expressions.push_back(parse_expression(*each, "value", scope, kPerLaunch));
  for (std::size_t i = 0; i < scalars; ++i) {
    value.numbers.push_back(
        {i * size_of(type.scalar), type.scalar, expressions[i % expressions.size()]});
  }
}

ValueSpec parse_value(const Node& node, const std::string& name, KernelSpec& kernel);

struct Named {
  const Node* node;
  std::string name;
};

std::vector<Named> named_items(const Node& list, const std::string& prefix) {
  std::vector<Named> items;
  std::set<std::string> seen;
  for (const Node* item : list.as_list()) {
    item->expect_map("an argument");
    if (item->find("name") == nullptr) {
      item->expect_keys("an argument",
                        {"name", "type", "count", "access", "fill", "restore", "check", "tolerance",
                         "value", "length", "fields", "align", "address"});
    }
    const Node& name = item->require("name", "out");
    if (!seen.insert(name.as_text("name")).second) {
      throw InputError(name.where, fmt::format("the name {} is used twice", quote(name.text)),
                       "Rename one of them.");
    }
    items.push_back({item, prefix + printable(name.text)});
  }
  return items;
}

void lay_out_struct(const Node& node, KernelSpec& kernel, ValueSpec& value) {
  node.expect_keys("a struct", {"name", "type", "fields", "align"});
  for (const Named& item :
       named_items(node.require("fields", "[{name: n, type: int, value: n}]"), value.name + ".")) {
    const ValueSpec field = parse_value(*item.node, item.name, kernel);
    const std::size_t start = round_up(value.size, field.alignment);
    for (const auto& number : field.numbers)
      value.numbers.push_back({start + number.offset, number.scalar, number.value});
    for (const auto& address : field.addresses)
      value.addresses.push_back({start + address.offset, address.buffer});
    value.size = start + field.size;
    value.alignment = std::max(value.alignment, field.alignment);
    check_size(value);
  }
  if (const Node* align = node.find("align")) {
    const std::size_t asked =
        parse_expression(*align, "align", kernel.scope, 0).integer({}, "align", 1, 256);
    if (!std::has_single_bit(asked))
      throw InputError(align->where, "`align` must be a power of two", "Give the N of alignas(N).");
    value.alignment = std::max(value.alignment, asked);
  }
  value.size = round_up(std::max<std::size_t>(value.size, 1), value.alignment);
}

ValueSpec parse_value(const Node& node, const std::string& name, KernelSpec& kernel) {
  ValueSpec value{.name = name, .where = node.where};
  const Node* type = node.find("type");
  if (node.find("count") != nullptr) {
    value.size = value.alignment = kAddressBytes;
    value.addresses.push_back({0, add_buffer(node, name, kernel)});
  } else if (node.find("fields") != nullptr || (type != nullptr && type->is_word("struct"))) {
    lay_out_struct(node, kernel, value);
  } else {
    lay_out_numbers(node, kernel.scope, value);
  }
  return value;
}

}  // namespace

ToleranceSpec parse_tolerance(const Node& node, const Scope& scope) {
  node.expect_keys("tolerance", {"absolute", "relative"});
  ToleranceSpec spec;
  if (const Node* absolute = node.find("absolute"))
    spec.absolute = parse_expression(*absolute, "absolute", scope, kPerSweep);
  if (const Node* relative = node.find("relative"))
    spec.relative = parse_expression(*relative, "relative", scope, kPerSweep);
  return spec;
}

void parse_arguments(const Node& node, KernelSpec& kernel) {
  kernel.arguments_where = node.where;
  for (const Named& item : named_items(node, ""))
    kernel.arguments.push_back(parse_value(*item.node, item.name, kernel));
}

void parse_memory(const Node& node, KernelSpec& kernel) {
  for (const Named& item : named_items(node, "")) {
    static_cast<void>(item.node->require("address", "0x7f0000000000"));
    if (std::ranges::count(kernel.buffers, item.name, &BufferSpec::name) > 0)
      throw InputError(item.node->where, fmt::format("the name {} is used twice", quote(item.name)),
                       "Rename one of them.");
    add_buffer(*item.node, item.name, kernel);
  }
}

void parse_symbols(const Node& node, KernelSpec& kernel) {
  // Symbols have no order, so they may also be a map from name to description.
  Node list = node;
  if (node.is_map() && node.entry("name") == nullptr) {
    list.kind = Node::Kind::list;
    for (std::size_t i = 0; i < list.items.size(); ++i) {
      list.items[i].expect_map("a symbol");
      list.items[i].set_default({.kind = Node::Kind::scalar, .text = "name"}, list.keys[i]);
    }
  }
  for (const Named& item : named_items(list, "")) {
    if (item.node->find("count") != nullptr) {
      const std::size_t buffer = add_buffer(*item.node, item.name, kernel);
      kernel.buffers[buffer].is_symbol = true;
      if (kernel.buffers[buffer].address != 0)
        throw InputError(item.node->where, "a symbol's address is the driver's choice",
                         "Remove its `address`.");
    } else {
      kernel.symbols.push_back(parse_value(*item.node, item.name, kernel));
    }
  }
}

}  // namespace launchtune
