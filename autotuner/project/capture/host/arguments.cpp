#include "project/capture/host/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "plan/compile/names.h"

namespace launchtune {
namespace {

constexpr std::size_t kWordBytes = 8;

using RegionsByAddress = std::map<std::uint64_t, Region*>;

struct Layout {
  std::vector<ArgumentField> fields;
  std::size_t size = 0;
  std::size_t alignment = 1;

  void align(std::size_t to) {
    size = (size + to - 1) / to * to;
    alignment = std::max(alignment, to);
  }
};

/// As C++ would lay it out. Nothing if a part of it is unknown.
std::optional<Layout> lay_out(const Typed& typed) {
  const std::size_t length = std::max<std::size_t>(typed.length, 1);
  Layout layout;
  if (typed.is_pointer) {
    for (std::size_t i = 0; i < length; ++i)
      layout.fields.push_back({typed.length > 0 ? std::to_string(i) : "", i * kWordBytes,
                               Scalar::u64, 1, true, typed.base, typed.is_const});
    return Layout{layout.fields, length * kWordBytes, kWordBytes};
  }
  if (!typed.element.empty()) {
    const ElementType type = parse_element_type(typed.element, {});
    return Layout{
        {{"", 0, type.scalar, length * type.lanes}}, length * type.size(), type.alignment()};
  }
  for (const Typed& member : typed.members) {
    const std::optional<Layout> inner = lay_out(member);
    if (!inner) return std::nullopt;
    layout.align(inner->alignment);
    for (ArgumentField field : inner->fields) {
      field.name = field.name.empty() ? member.name : member.name + "." + field.name;
      field.offset += layout.size;
      layout.fields.push_back(std::move(field));
    }
    layout.size += inner->size;
  }
  layout.align(std::max(layout.alignment, typed.alignment));
  return layout.fields.empty() ? std::nullopt : std::optional(layout);
}

/// Pointers where a region starts, and plain words between.
std::vector<ArgumentField> raw_fields(const std::string& bytes, const RegionsByAddress& regions) {
  const Scalar plain = bytes.size() % 4 == 0 ? Scalar::u32 : Scalar::u8;
  std::vector<ArgumentField> fields;
  for (std::size_t at = 0; at < bytes.size(); at = fields.back().end()) {
    const std::string name = fmt::format("byte{}", at);
    if (bytes.size() % kWordBytes == 0 && at % kWordBytes == 0 &&
        regions.contains(read_at<std::uint64_t>(bytes, at))) {
      fields.push_back({name, at, Scalar::u64, 1, true});
    } else if (fields.empty() || fields.back().is_pointer) {
      fields.push_back({name, at, plain});
    } else {
      ++fields.back().length;
    }
  }
  if (fields.size() == 1) fields[0].name.clear();
  return fields;
}

void give_type(const std::string& declared, Region& region) {
  const Typed typed = read_type("", declared);
  const bool known = !typed.is_pointer && !typed.element.empty();
  region.declared = declared;
  region.scalar = known ? parse_element_type(typed.element, {}).scalar : Scalar::u32;
  if (typed.is_pointer) region.scalar = Scalar::u64;
  region.typing = known || typed.is_pointer ? Region::Typing::declared : Region::Typing::unknown;
  if (region.scalar == Scalar::boolean || !region.divides_into(size_of(region.scalar)))
    region.scalar = Scalar::u8;
}

std::vector<Typed> parameters_of(const FoundKernel& source, const SeenLaunch& launch) {
  if (source.parameters.size() == launch.parameters.size()) return source.parameters;
  std::vector<std::string> types = parameter_types(launch.symbol);
  if (types.size() != launch.parameters.size()) types.assign(launch.parameters.size(), "");
  std::vector<Typed> parameters;
  parameters.reserve(types.size());
  for (std::size_t i = 0; i < types.size(); ++i)
    parameters.push_back(read_type(fmt::format("argument{}", i + 1), types[i]));
  return parameters;
}

class Namer {
 public:
  std::string unique(const std::string& wish) {
    std::string name = wish;
    for (std::size_t& number = numbers_[wish]; !taken_.insert(name).second;)
      name = fmt::format("{}_{}", wish, ++number);
    return name;
  }

 private:
  std::set<std::string> taken_{"kernel", "memory"};  // the first is a key of `expected`
  std::map<std::string, std::size_t> numbers_;
};

void describe_variables(const FoundKernel& source, Namer& names, std::vector<Region>& regions) {
  for (Region& region : regions) {
    if (!region.variable) continue;
    const std::string& name = region.variable->name;
    const auto is_namesake = [&](const Region& other) {
      return other.variable && other.variable->name == name;
    };
    region.name = std::ranges::count_if(regions, is_namesake) == 1 ? name : region.variable->symbol;
    names.unique(region.name);
    const auto typed = std::ranges::find(source.symbols, name, &Typed::name);
    give_type(typed == source.symbols.end() ? "" : typed->base + (typed->is_pointer ? "*" : ""),
              region);
  }
}

/// The first parameter that points to a region's start gives it a name, and the first that knows
/// its type gives that.
void claim_regions(const Argument& argument, const RegionsByAddress& regions) {
  for (const ArgumentField& field : argument.fields) {
    const auto found = field.is_pointer
                           ? regions.find(read_at<std::uint64_t>(argument.bytes, field.offset))
                           : regions.end();
    if (found == regions.end()) continue;
    Region& region = *found->second;
    region.may_be_written = !field.to_const || (!region.name.empty() && region.may_be_written);
    if (region.name.empty()) region.name = argument.name_of(field);
    if (region.typing == Region::Typing::unknown) give_type(field.target, region);
  }
}

void describe_textures(Namer& names, Snapshot& snapshot) {
  for (const SeenTexture& each : snapshot.textures) {
    for (Region& region : snapshot.regions) {
      if (region.variable || !region.range.holds(each.address) || !region.name.empty()) continue;
      region.name = names.unique(fmt::format(
          "{}{}", each.texture.is_surface ? "surface" : "texture", each.texture.handle));
      give_type(std::string(name_of(each.texture.scalar)), region);
    }
  }
}

/// A region that only another points to takes its name and its type from that one.
void describe_rest(Namer& names, std::vector<Region>& regions) {
  std::vector<std::string> roots;
  for (Region& region : regions) {
    roots.push_back(!region.name.empty() ? region.name
                    : region.found_in    ? roots[*region.found_in]
                                         : "memory");
    if (!region.name.empty()) continue;
    region.name = names.unique(roots.back());
    const Typed pointer = read_type("", region.found_in ? regions[*region.found_in].declared : "");
    give_type(pointer.is_pointer ? pointer.base : "", region);
    region.may_be_written = !pointer.is_const;
  }
}

}  // namespace

std::vector<Argument> describe_arguments(const FoundKernel& source, Snapshot& snapshot) {
  Namer names;
  describe_variables(source, names, snapshot.regions);
  RegionsByAddress regions;
  for (Region& region : snapshot.regions) {
    if (!region.variable) regions[region.range.address] = &region;
  }
  std::vector<Argument> arguments;
  for (const Typed& typed : parameters_of(source, snapshot.launch)) {
    const std::vector<std::uint8_t>& bytes = snapshot.launch.parameters[arguments.size()];
    Argument argument{names.unique(typed.name), typed.declared, {bytes.begin(), bytes.end()}};
    const std::optional<Layout> layout = lay_out(typed);
    argument.fields = layout && layout->size == bytes.size() ? layout->fields
                                                             : raw_fields(argument.bytes, regions);
    for (std::size_t i = 0; argument.is_struct() && i < argument.fields.size(); ++i)
      names.unique(argument.name_of(argument.fields[i]));
    claim_regions(argument, regions);
    arguments.push_back(std::move(argument));
  }
  describe_textures(names, snapshot);
  describe_rest(names, snapshot.regions);
  return arguments;
}

}  // namespace launchtune
