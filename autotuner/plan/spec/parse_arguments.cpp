// A kernel's arguments and symbols: buffers, scalars, vectors and structs.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "base/address_range.h"
#include "base/text.h"
#include "plan/spec/limits.h"
#include "plan/spec/sections.h"
#include "plan/spec/struct_layout.h"

namespace launchtune {
namespace {

constexpr std::size_t kAddressBytes = 8;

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

void check_fill(const FillSpec& fill, Scalar scalar, const std::string& what,
                const Location& where) {
  const bool is_default = fill.kind == FillSpec::Kind::uniform && fill.numbers.empty();
  if (is_floating(scalar) || !(is_default || fill.kind == FillSpec::Kind::normal)) return;
  throw InputError(where,
                   fmt::format("the integer {} needs an explicit `fill`, since random "
                               "indices would give meaningless times",
                               what),
                   "Add `fill: 0`, `fill: {uniform: [0, n]}`, `fill: i % 16` or a file; or "
                   "`access: write` for an output.");
}

/// One `fill` for the whole buffer stands in place of its members' own.
void choose_member_fills(const StructLayout& layout, const Node* whole, BufferSpec& buffer) {
  if (whole != nullptr &&
      (layout.has_fills ||
       (layout.is_mixed() && buffer.fill.kind != FillSpec::Kind::file && whole->text != "0"))) {
    throw InputError(whole->where,
                     fmt::format("the structs of {} cannot take this `fill`", buffer.name),
                     "Give each field its own `fill`, or give the buffer only a raw file or 0.");
  }
  if (whole != nullptr || buffer.access == Access::write) return;
  buffer.members = layout.members;
  for (const MemberSpec& member : buffer.members)
    check_fill(member.fill, member.scalar, fmt::format("field {}.{}", buffer.name, member.name),
               member.fill.where);
}

std::size_t add_buffer(const Node& node, const std::string& name, KernelSpec& kernel) {
  if (const Node* value = node.find("value")) {
    throw InputError(
        value->where, fmt::format("{} has a `count`, so it is a buffer and has no `value`", name),
        "Use `fill` for a buffer's contents, or `length` for an array that is passed by value.");
  }
  node.expect_keys("a buffer", {"name", "type", "count", "access", "fill", "restore", "check",
                                "tolerance", "address", "offset", "fields", "align"});
  const bool holds_structs = node.find("fields") != nullptr;
  const StructLayout layout = holds_structs ? lay_out_members(node, kernel.scope) : StructLayout();
  BufferSpec buffer{
      name, node.where, holds_structs ? layout.element() : element_type(node),
      parse_expression(node.require("count", "n"), "count", kernel.scope, kPerLaunch)};
  buffer.holds_structs = holds_structs;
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
  if (holds_structs) choose_member_fills(layout, fill, buffer);
  if (buffer.access != Access::write && buffer.members.empty())
    check_fill(buffer.fill, buffer.type.scalar, "buffer " + name, node.where);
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
  bool is_repeat = false;  ///< Of an earlier buffer, word for word, as a YAML alias makes.
};

bool are_equal(const Node& one, const Node& other) {
  return one.text == other.text && std::ranges::equal(one.keys, other.keys, are_equal) &&
         std::ranges::equal(one.items, other.items, are_equal);
}

std::vector<Named> named_items(const Node& list, const std::string& prefix,
                               bool may_repeat = false) {
  std::vector<Named> items;
  std::map<std::string, const Node*> seen;
  for (const Node* item : list.as_list()) {
    item->expect_map("an argument");
    if (item->find("name") == nullptr) {
      item->expect_keys("an argument",
                        {"name", "type", "count", "access", "fill", "restore", "check", "tolerance",
                         "value", "length", "fields", "align", "address", "points_to", "offset"});
    }
    const Node& name = item->require("name", "out");
    const auto [earlier, is_new] = seen.try_emplace(name.as_text("name"), item);
    if (!is_new &&
        !(may_repeat && item->find("count") != nullptr && are_equal(*item, *earlier->second))) {
      throw InputError(
          name.where, fmt::format("the name {} is used twice", quote(name.text)),
          fmt::format(
              "Rename one of them.{}",
              may_repeat
                  ? " To pass one buffer twice, give the second only its name and `points_to`."
                  : ""));
    }
    items.push_back({item, prefix + printable(name.text), !is_new});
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
      value.addresses.emplace_back(address).offset += start;
    value.size = start + field.size;
    value.alignment = std::max(value.alignment, field.alignment);
    check_size(value);
  }
  value.alignment = std::max(value.alignment, asked_alignment(node));
  value.size = round_up(std::max<std::size_t>(value.size, 1), value.alignment);
}

void refuse_offset(const Node& buffer) {
  if (const Node* offset = buffer.find("offset")) {
    throw InputError(offset->where, "only a pointer has an `offset`",
                     "Give it to an argument that has `points_to`.");
  }
}

ValueSpec pointer_to(const std::string& target, const Node& node, const std::string& name,
                     const Scope& scope) {
  ValueSpec value{name, node.where, kAddressBytes, kAddressBytes};
  value.addresses.push_back({.target = target, .where = node.where});
  if (const Node* offset = node.find("offset"))
    value.addresses[0].elements_in = parse_expression(*offset, "offset", scope, kPerLaunch);
  return value;
}

ValueSpec parse_value(const Node& node, const std::string& name, KernelSpec& kernel) {
  if (const Node* target = node.find("points_to")) {
    node.expect_keys("a pointer into another buffer", {"name", "points_to", "offset"});
    return pointer_to(target->as_text("points_to"), node, name, kernel.scope);
  }
  if (node.find("count") != nullptr) {
    ValueSpec pointer = pointer_to("", node, name, kernel.scope);
    pointer.addresses[0].buffer = add_buffer(node, name, kernel);
    return pointer;
  }
  ValueSpec value{.name = name, .where = node.where};
  const Node* type = node.find("type");
  if (node.find("fields") != nullptr || (type != nullptr && type->is_word("struct"))) {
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
  for (const Named& item : named_items(node, "", true)) {
    kernel.arguments.push_back(item.is_repeat
                                   ? pointer_to(item.name, *item.node, item.name, kernel.scope)
                                   : parse_value(*item.node, item.name, kernel));
  }
}

std::size_t find_buffer(const KernelSpec& kernel, const std::string& name, const Location& where) {
  std::vector<std::string> names;
  for (const BufferSpec& buffer : kernel.buffers) {
    if (buffer.is_symbol) continue;
    if (buffer.name == name) return &buffer - kernel.buffers.data();
    names.push_back(buffer.name);
  }
  throw InputError(where,
                   fmt::format("there is no buffer {} under `args` or `memory`", quote(name)),
                   suggest(name, names));
}

void resolve_pointers(KernelSpec& kernel) {
  for (std::vector<ValueSpec>* values : {&kernel.arguments, &kernel.symbols}) {
    for (ValueSpec& value : *values) {
      for (ValueSpec::Address& address : value.addresses) {
        if (!address.target.empty())
          address.buffer = find_buffer(kernel, address.target, address.where);
      }
    }
  }
}

void parse_memory(const Node& node, KernelSpec& kernel) {
  for (const Named& item : named_items(node, "")) {
    refuse_offset(*item.node);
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
      refuse_offset(*item.node);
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
