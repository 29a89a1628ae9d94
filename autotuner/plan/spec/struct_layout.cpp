#include "plan/spec/struct_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "plan/spec/limits.h"
#include "plan/spec/sections.h"

namespace launchtune {
namespace {

StructLayout lay_out_member(const Node& node, const Scope& scope) {
  node.expect_map("a field");
  if (node.find("fields") != nullptr) {
    node.expect_keys("a struct in a buffer", {"name", "type", "fields", "align"});
    return lay_out_members(node, scope);
  }
  node.expect_keys("a field of a buffer's struct", {"name", "type", "length", "fill"});
  const ElementType type = element_type(node);
  std::size_t scalars = type.lanes;
  if (const Node* length = node.find("length"))
    scalars *=
        parse_expression(*length, "length", scope, 0).integer({}, "length", 1, kMostArgumentBytes);
  const Node* given = node.find("fill");
  const FillSpec fill =
      given != nullptr ? parse_fill(*given, scope) : FillSpec{.where = node.where};
  if (fill.kind == FillSpec::Kind::file) {
    throw InputError(fill.where, "a field cannot be filled from a file",
                     "Give the whole buffer one raw file as its `fill`.");
  }
  const std::string name = printable(node.require("name", "x").as_text("name"));
  return {{{name, 0, type.scalar, scalars, fill}},
          scalars * size_of(type.scalar),
          type.alignment(),
          given != nullptr};
}

}  // namespace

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

std::size_t asked_alignment(const Node& node) {
  const Node* align = node.find("align");
  if (align == nullptr) return 1;
  const std::size_t asked =
      parse_expression(*align, "align", Scope(), 0).integer({}, "align", 1, 256);
  if (std::has_single_bit(asked)) return asked;
  throw InputError(align->where, "`align` must be a power of two", "Give the N of alignas(N).");
}

bool StructLayout::is_mixed() const {
  return std::ranges::any_of(
      members, [&](const MemberSpec& each) { return each.scalar != members[0].scalar; });
}

ElementType StructLayout::element() const {
  const Scalar scalar = !is_mixed()     ? members.at(0).scalar
                        : size % 4 == 0 ? Scalar::u32
                                        : Scalar::u8;
  return {scalar, static_cast<unsigned>(size / size_of(scalar))};
}

StructLayout lay_out_members(const Node& node, const Scope& scope) {
  StructLayout layout{.alignment = asked_alignment(node)};
  for (const Node* field : node.require("fields", "[{name: x, type: float}]").as_list()) {
    const StructLayout inner = lay_out_member(*field, scope);
    const std::size_t start = round_up(layout.size, inner.alignment);
    for (const MemberSpec& member : inner.members)
      layout.members.emplace_back(member).offset += start;
    layout.size = start + inner.size;
    layout.alignment = std::max(layout.alignment, inner.alignment);
    layout.has_fills = layout.has_fills || inner.has_fills;
  }
  if (layout.members.empty() || layout.size > kMostArgumentBytes) {
    throw InputError(
        node.where,
        fmt::format("a buffer's struct needs 1 to {} bytes of fields", kMostArgumentBytes),
        "List its fields, or give the buffer `type: uint8` and a raw file.");
  }
  layout.size = round_up(layout.size, layout.alignment);
  return layout;
}

}  // namespace launchtune
