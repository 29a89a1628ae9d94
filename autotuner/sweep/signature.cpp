#include "sweep/signature.h"

#include <fmt/core.h>

#include "base/text.h"
#include "compile/names.h"

namespace launchtune {
namespace {

constexpr const char* kRemedy =
    "Give it the type that the kernel declares, and check the order. A pointer needs a `count`.";

/// Whether an argument of the right size is still certainly not of this type. Any other type gets the benefit of the
/// doubt, and so does a buffer of bytes.
bool contradicts(const ValueSpec& argument, const KernelSpec& kernel, const std::string& declared) {
  const std::string type = replace_all(replace_all(declared, " const", ""), "unsigned ", "");
  const bool floating = type == "float" || type == "double";
  const bool integer = type == "short" || type == "int" || type == "long" || type == "long long";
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
        fmt::format("{} takes {}, but `args` lists {}", signature, counted(sizes.size(), "argument"),
                    kernel.arguments.size()),
        fmt::format("List one for each parameter, in order. Their sizes in bytes are [{}].", join(each, ", ")));
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const ValueSpec& argument = kernel.arguments[i];
    if (argument.size == sizes[i]) continue;
    throw InputError(argument.where,
                     fmt::format("{} takes {} bytes here, but parameter {} of {} takes {}", argument.name,
                                 argument.size, i + 1, signature, sizes[i]),
                     kRemedy);
  }

  const std::vector<std::string> types = parameter_types(binary.symbol);
  for (std::size_t i = 0; types.size() == sizes.size() && i < types.size(); ++i) {
    const ValueSpec& argument = kernel.arguments[i];
    if (!contradicts(argument, kernel, types[i])) continue;
    throw InputError(
        argument.where,
        fmt::format("{} does not fit parameter {} of {}, which is {}", argument.name, i + 1, signature, types[i]),
        kRemedy);
  }
}

}  // namespace launchtune
