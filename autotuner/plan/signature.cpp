#include "plan/signature.h"

#include <fmt/core.h>

#include "base/text.h"
#include "plan/compile/names.h"

namespace launchtune {
namespace {

constexpr const char* kRemedy =
    "Give it the type that the kernel declares, and check the order. A pointer needs a `count`.";

std::string bare_type(const std::string& declared) {
  return replace_all(replace_all(declared, " const", ""), "unsigned ", "");
}

ArgumentKind kind_of_type(const std::string& type) {
  if (type == "float" || type == "double") return ArgumentKind::floating;
  if (type == "short" || type == "int" || type == "long" || type == "long long")
    return ArgumentKind::integer;
  return type.ends_with('*') ? ArgumentKind::pointer : ArgumentKind::other;
}

/// Whether an argument of the right size is still certainly not of this type. Any other type gets
/// the benefit of the doubt, and so does a buffer of bytes.
bool contradicts(const ValueSpec& argument, const KernelSpec& kernel, const std::string& declared) {
  const std::string type = bare_type(declared);
  const bool floating = kind_of_type(type) == ArgumentKind::floating;
  const bool integer = kind_of_type(type) == ArgumentKind::integer;
  if (!argument.addresses.empty()) {
    const Scalar element = kernel.buffers[argument.addresses[0].buffer].type.scalar;
    return floating || (element != Scalar::u8 && ((type == "float*" && element != Scalar::f32) ||
                                                  (type == "double*" && element != Scalar::f64)));
  }
  if (argument.numbers.size() != 1) return false;
  return is_floating(argument.numbers[0].scalar) ? integer || type.ends_with('*') : floating;
}

}  // namespace

void check_arguments(const Binary& binary, const KernelSpec& kernel) {
  const std::vector<std::size_t>& sizes = binary.facts.parameter_sizes;
  const std::string signature = demangle(binary.symbol);
  if (sizes.size() != kernel.arguments.size()) {
    std::vector<std::string> each;
    each.reserve(sizes.size());
    for (const std::size_t size : sizes) each.push_back(std::to_string(size));
    throw InputError(
        kernel.arguments_where,
        fmt::format("{} takes {}, but `args` lists {}", signature,
                    counted(sizes.size(), "argument"), kernel.arguments.size()),
        fmt::format("List one for each parameter, in order. Their sizes in bytes are [{}].",
                    join(each, ", ")));
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const ValueSpec& argument = kernel.arguments[i];
    if (argument.size == sizes[i]) continue;
    throw InputError(argument.where,
                     fmt::format("{} takes {} bytes here, but parameter {} of {} takes {}",
                                 argument.name, argument.size, i + 1, signature, sizes[i]),
                     kRemedy);
  }

  const std::vector<std::string> types = parameter_types(binary.symbol);
  for (std::size_t i = 0; types.size() == sizes.size() && i < types.size(); ++i) {
    const ValueSpec& argument = kernel.arguments[i];
    if (!contradicts(argument, kernel, types[i])) continue;
    throw InputError(argument.where,
                     fmt::format("{} does not fit parameter {} of {}, which is {}", argument.name,
                                 i + 1, signature, types[i]),
                     kRemedy);
  }
}

void check_arguments(const Binary& binary, const Proposal& proposal,
                     const RegistrationSpec& registration) {
  const std::vector<std::size_t>& sizes = binary.facts.parameter_sizes;
  const auto fail = [&](const std::string& passes, const std::string& takes) {
    throw InputError(registration.where,
                     fmt::format("the registration {} passes {}, but {} takes {}",
                                 quote(registration.name), passes, demangle(binary.symbol), takes),
                     "Give launch.arguments() one value for each parameter, cast to the type that "
                     "the kernel declares. If a struct has changed, build the library again.");
  };
  if (sizes.size() != proposal.arguments.size())
    fail(counted(proposal.arguments.size(), "argument"), std::to_string(sizes.size()));
  const std::vector<std::string> types = parameter_types(binary.symbol);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::size_t size = proposal.arguments[i].data.size();
    if (size != sizes[i])
      fail(fmt::format("{} as argument {}", counted(size, "byte"), i + 1),
           std::to_string(sizes[i]));
    const ArgumentKind given = proposal.kinds[i];
    const ArgumentKind wanted =
        types.size() == sizes.size() ? kind_of_type(bare_type(types[i])) : ArgumentKind::other;
    if (given == wanted || given == ArgumentKind::other || wanted == ArgumentKind::other) continue;
    // A CUdeviceptr is an integer, and serves for a pointer.
    if (given == ArgumentKind::integer && wanted == ArgumentKind::pointer) continue;
    constexpr std::array kWords{"", "an integer", "a floating number", "a pointer"};
    fail(fmt::format("{} as argument {}", kWords.at(static_cast<std::size_t>(given)), i + 1),
         types[i]);
  }
}

}  // namespace launchtune
