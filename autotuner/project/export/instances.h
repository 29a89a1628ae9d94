// A cap on a template's definition reaches all its instances. On an explicit instantiation it
// reaches one.
#pragma once

#include <string>

#include "base/files.h"
#include "plan/compile/declarations.h"

namespace launchtune {

/// How an explicit instantiation right after `kernel` would name the instance `name`, such as
/// `k<float, 4>`. It is "" where one might not compile, or the definition has a cap of its own.
/// `code` is the text of `file`.
std::string instance_after(const WrittenKernel& kernel, const std::string& name,
                           const fs::path& file, std::string_view code);

/// Whether the user's own text instantiates or specialises the template `function` explicitly,
/// which may be done only once, or has a host template of that name, which decltype might mean as
/// well.
bool rules_out_instances(std::string_view code, const std::string& function);

}  // namespace launchtune
