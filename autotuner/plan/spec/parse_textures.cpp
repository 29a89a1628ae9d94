// The `textures` of a kernel.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/spec/sections.h"

namespace launchtune {
namespace {

/// The driver's table of textures has no more.
constexpr std::int64_t kHighestHandle = 1 << 20;

template <std::size_t Count>
unsigned choice_among(const Node& node, const char* what,
                      const std::array<const char*, Count>& names) {
  std::vector<std::string> choices(names.begin(), names.end());
  std::erase(choices, "");
  const std::string chosen = choices[node.as_choice(what, choices)];
  return static_cast<unsigned>(std::find(names.begin(), names.end(), chosen) - names.begin());
}

template <std::size_t Count>
unsigned flags_in(const Node& texture, const char* key,
                  const std::array<const char*, Count>& names) {
  unsigned flags = 0;
  if (const Node* listed = texture.find(key)) {
    for (const Node* flag : listed->as_list()) flags |= 1U << choice_among(*flag, key, names);
  }
  return flags;
}

std::int64_t whole_number(const Node& node, const char* what, std::int64_t least,
                          std::int64_t most) {
  return parse_expression(node, what, Scope(), 0).integer({}, what, least, most);
}

/// The items of a list that may hold no more than `most`.
std::vector<const Node*> items_of(const Node& texture, const char* key, std::size_t most) {
  const Node* listed = texture.find(key);
  if (listed == nullptr) return {};
  if (listed->as_list().size() <= most) return listed->as_list();
  throw InputError(listed->where, fmt::format("`{}` has more than {} values", key, most),
                   "Remove the rest.");
}

void parse_shape_of(const Node& node, Texture& texture) {
  texture.layout = static_cast<Texture::Layout>(
      choice_among(node.require("layout", "array"), "layout", kTextureLayouts));
  const Node& texel = node.require("texel", "float4");
  const ElementType type = parse_element_type(texel.as_text("texel"), texel.where);
  const bool is_small = size_of(type.scalar) <= 4 && type.scalar != Scalar::boolean;
  if (!is_small || type.lanes == 3 ||
      (is_floating(type.scalar) && type.scalar != Scalar::f16 && type.scalar != Scalar::f32)) {
    throw InputError(texel.where, fmt::format("a texel cannot be a {}", texel.text),
                     "Give float, half or an integer of up to 32 bits, with 1, 2 or 4 channels.");
  }
  texture.scalar = type.scalar;
  texture.channels = type.lanes;
  if (const Node* channels = node.find("channels"))
    texture.channels *=
        static_cast<unsigned>(whole_number(*channels, "channels", 1, 4 / type.lanes));

  static_cast<void>(node.require("size", "[1024, 1024]"));
  const std::vector<const Node*> sides =
      items_of(node, "size", static_cast<std::size_t>(texture.layout) + 1);
  for (std::size_t axis = 0; axis < sides.size(); ++axis)
    texture.size.at(axis) =
        whole_number(*sides[axis], "size", axis == 0 ? 1 : 0, axis == 0 ? INT32_MAX : 1 << 17);
  if (texture.layout == Texture::Layout::pitched)
    texture.pitch = whole_number(node.require("pitch", "4096"), "pitch",
                                 static_cast<std::int64_t>(texture.row_bytes()), INT32_MAX);
  texture.array_flags = flags_in(node, "array_flags", kArrayFlags);
}

void parse_sampling(const Node& node, Texture& texture) {
  const std::vector<const Node*> modes = items_of(node, "address_mode", 3);
  for (std::size_t axis = 0; axis < modes.size(); ++axis)
    texture.address_modes.at(axis) = choice_among(*modes[axis], "address_mode", kAddressModes);
  if (const Node* filter = node.find("filter"))
    texture.interpolates = filter->as_choice("filter", {"point", "linear"}) == 1;
  texture.flags = flags_in(node, "flags", kTextureFlags);
  const std::vector<const Node*> border = items_of(node, "border", 4);
  for (std::size_t i = 0; i < border.size(); ++i)
    texture.border.at(i) =
        static_cast<float>(parse_expression(*border[i], "border", Scope(), 0).number({}));
}

}  // namespace

void parse_textures(const Node& node, KernelSpec& kernel) {
  for (const Node* item : node.as_list()) {
    item->expect_keys(
        "a texture", {"handle", "surface", "buffer", "offset", "layout", "texel", "channels",
                      "size", "pitch", "array_flags", "address_mode", "filter", "flags", "border"});
    BoundTexture bound;
    Texture& texture = bound.texture;
    texture.handle = whole_number(item->require("handle", "1"), "handle", 1, kHighestHandle);
    const auto has_it = [&](const TextureSpec& each) {
      return each.bound.texture.handle == texture.handle;
    };
    if (std::ranges::any_of(kernel.textures, has_it)) {
      throw InputError(item->where, fmt::format("the handle {} is used twice", texture.handle),
                       "Give each texture and each surface its own.");
    }
    if (const Node* surface = item->find("surface"))
      texture.is_surface = surface->as_flag("surface");
    const Node& buffer = item->require("buffer", "image");
    bound.buffer = find_buffer(kernel, buffer.as_text("buffer"), buffer.where);
    if (const Node* offset = item->find("offset"))
      bound.offset = whole_number(*offset, "offset", 0, std::int64_t{1} << 40);
    parse_shape_of(*item, texture);
    parse_sampling(*item, texture);
    kernel.textures.push_back({bound, item->where});
  }
}

}  // namespace launchtune
