#include "project/init/inspection.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/compile/binary.h"
#include "plan/compile/names.h"
#include "plan/compile/ptx.h"
#include "project/init/probe.h"

namespace launchtune {
namespace {

/// The config's name for a type, or "".
std::string element_name(const std::string& type) {
  try {
    parse_element_type(type, {});
    return type;
  } catch (const InputError&) {
    return "";
  }
}

bool is_type_parameter(const WrittenParameter& parameter) {
  return contains(parameter.type, "typename") || contains(parameter.type, "class");
}

class Inspector {
 public:
  Inspector(const Unit& unit, BuildQueue& queue, const Elf& cubin, std::string ptx = "")
      : probe_(unit, queue), cubin_(cubin), ptx_(std::move(ptx)), variables_(variables(cubin)) {
    macros_ = names_in(*unit.scan).macros;
    for (const SourceScan::File& file : unit.scan->files)
      read_declarations(read_input(file.path, {}), written_);
    for (const std::string& symbol : kernel_symbols(cubin)) {
      if (!is_library_symbol(symbol)) symbols_.push_back(symbol);
    }
    std::ranges::sort(symbols_);
  }

  /// Each pass learns one more level of structs.
  std::vector<FoundKernel> inspect() {
    std::vector<FoundKernel> kernels = describe_all();
    while (probe_.answer()) kernels = describe_all();
    return kernels;
  }

  FoundKernel inspect(const std::string& symbol) {
    FoundKernel kernel = describe_instance(symbol);
    while (probe_.answer()) kernel = describe_instance(symbol);
    return kernel;
  }

 private:
  FoundKernel describe_instance(const std::string& symbol) {
    const std::string name = source_name(symbol);
    const std::vector<std::string> types = parameter_types(symbol);
    FoundKernel kernel;
    for (const WrittenKernel& written : written_.kernels) {
      const bool fits = !symbol.starts_with("_Z") || written.parameters.size() == types.size();
      if (fits && written.name == name.substr(0, name.find('<'))) kernel.written = written;
    }
    if (!symbol.starts_with("_Z") || contains(name, "<")) add_parameters_of(name, kernel);
    if (kernel.parameters.empty()) add_parameters(types, kernel);
    kernel.symbols.clear();
    for (const Variable& variable : variables_) {
      if (const auto answer = probe_.ask(fmt::format("decltype({})", variable.name)))
        kernel.symbols.push_back(describe({variable.name}, answer->type));
    }
    return kernel;
  }

  std::vector<FoundKernel> describe_all() {
    std::vector<FoundKernel> kernels;
    std::vector<std::string> left = symbols_;
    for (const WrittenKernel& written : written_.kernels) {
      const auto is_instance = [&](const std::string& symbol) {
        const std::string name = source_name(symbol);
        return name.substr(0, name.find('<')) == written.name &&
               contains(name, "<") != written.template_parameters.empty();
      };
      std::vector<std::string> own;
      std::ranges::copy_if(left, std::back_inserter(own), is_instance);
      if (written.template_parameters.empty() && own.size() > 1) own = {overload_for(written, own)};
      std::erase_if(left,
                    [&](const std::string& symbol) { return std::ranges::count(own, symbol) > 0; });
      if (!written.template_parameters.empty()) {
        kernels.push_back(describe_template(written, own));
      } else if (!own.empty()) {  // or else an #if has left it out
        kernels.push_back(describe_plain(written, own[0]));
      }
    }
    // These are written by a macro, so their parameters have no names.
    for (const std::string& symbol : left)
      kernels.push_back(describe_plain({.name = source_name(symbol)}, symbol));
    return kernels;
  }

  /// The overload whose types are spelt most like the written ones.
  static std::string overload_for(const WrittenKernel& written,
                                  const std::vector<std::string>& symbols) {
    return std::ranges::max(symbols, {}, [&](const std::string& symbol) {
      const std::vector<std::string> types = parameter_types(symbol);
      int likeness = types.size() == written.parameters.size() ? 0 : -1;
      for (std::size_t i = 0; likeness >= 0 && i < types.size(); ++i)
        likeness +=
            contains(written.parameters[i].type, types[i].substr(0, types[i].find_first_of(" *")))
                ? 1
                : 0;
      return likeness;
    });
  }

  /// `symbol` is empty if the kernel has not been compiled.
  void read_code(const std::string& symbol, FoundKernel& kernel) const {
    WrittenKernel& written = kernel.written;
    if (std::ranges::count(ptx_entries(ptx_), symbol) > 0) {
      kernel.uses = uses_of(ptx_, symbol);
      kernel.has_own_cluster = kernel_facts(cubin_, symbol).cluster.has_value();
      written.dimensions = std::max(written.dimensions, kernel.uses.dimensions);
    } else {
      kernel.uses = {.has_dynamic_shared = written.has_dynamic_shared,
                     .reads_grid_size = written.words.contains("gridDim")};
      for (const Variable& variable : variables_) {
        if (written.words.contains(function_name(variable.name)))
          kernel.uses.variables.insert(variable.name);
      }
    }
    for (const WrittenMacro& macro : macros_) {
      if (written.words.contains(macro.name) && parse_count(macro.value).value_or(0) > 0 &&
          std::ranges::count(kernel.macros, macro.name, &WrittenMacro::name) == 0)
        kernel.macros.push_back(macro);
    }
  }

  FoundKernel describe_plain(const WrittenKernel& written, const std::string& symbol) {
    FoundKernel kernel{
        .name = function_name(written.name), .entry = written.name, .written = written};
    read_code(symbol, kernel);
    const auto namesakes = std::ranges::count(
        symbols_, written.name, [](const std::string& each) { return source_name(each); });
    if (namesakes > 1) {
      kernel.entry = symbol;
      kernel.entry_note = "overloaded, so this is the symbol of " + demangle(symbol);
      add_parameters(parameter_types(symbol), kernel);
    } else if (symbol.starts_with("_Z") && !contains(written.name, "<")) {
      add_parameters(parameter_types(symbol), kernel);
    } else {
      add_parameters_of(written.name, kernel);
    }
    return kernel;
  }

  FoundKernel describe_template(const WrittenKernel& written,
                                const std::vector<std::string>& instances) {
    FoundKernel kernel{.name = function_name(written.name), .written = written};
    read_code(instances.empty() ? "" : instances[0], kernel);
    std::vector<std::string> real = instances.empty()
                                        ? std::vector<std::string>()
                                        : template_arguments(source_name(instances[0]));
    std::vector<std::string> shown = real;
    for (std::size_t i = 0; i < written.template_parameters.size(); ++i) {
      const WrittenParameter& parameter = written.template_parameters[i];
      const bool is_block = names_block_size(parameter.name) && !is_type_parameter(parameter) &&
                            written.dimensions == 1;
      if (instances.empty()) {
        const bool has_default = !parameter.default_value.empty();
        real.push_back(has_default                    ? parameter.default_value
                       : is_type_parameter(parameter) ? "float"
                       : is_block                     ? "128"
                                                      : "1");
        shown.push_back(has_default || is_type_parameter(parameter) ? real.back()
                                                                    : std::string(kPlaceholder));
      }
      if (!is_block || i >= shown.size()) continue;
      if (instances.size() == 1)
        kernel.block = real[i].substr(0, real[i].find_first_not_of("0123456789"));
      shown[i] = "{block.x}";
    }
    kernel.entry = fmt::format("{}<{}>", written.name, join(shown, ", "));
    std::vector<std::string> names;
    names.reserve(written.template_parameters.size());
    for (const WrittenParameter& each : written.template_parameters)
      names.push_back(each.name.empty() ? each.type : each.name);
    kernel.entry_note = fmt::format("check: <{}>; the file has {}", join(names, ", "),
                                    counted(instances.size(), "instance"));
    add_parameters_of(fmt::format("{}<{}>", written.name, join(real, ", ")), kernel);
    return kernel;
  }

  /// The symbol of an extern "C" kernel has no types, and that of a template only its parameters'
  /// places.
  void add_parameters_of(const std::string& function, FoundKernel& kernel) {
    if (const auto pointer = probe_.ask(fmt::format("decltype(&{})", function)))
      return add_parameters(parameter_types(pointer->type), kernel);
    kernel.obstacle = fmt::format("{} does not compile, so its parameters are unknown", function);
  }

  void add_parameters(const std::vector<std::string>& types, FoundKernel& kernel) {
    const std::vector<WrittenParameter>& written = kernel.written.parameters;
    for (std::size_t i = 0; i < types.size() && !types[i].empty(); ++i) {
      WrittenParameter parameter = written.size() == types.size() ? written[i] : WrittenParameter();
      if (parameter.name.empty() || parameter.type.empty())
        parameter.name = fmt::format("argument{}", i + 1);
      kernel.parameters.push_back(describe(parameter, types[i]));
      if (kernel.obstacle.empty()) kernel.obstacle = kernel.parameters.back().obstacle;
    }
    for (const Variable& variable : variables_) {
      if (!variable.constant || !variable.all_zero ||
          !kernel.uses.variables.contains(variable.name))
        continue;
      const auto answer = probe_.ask(fmt::format("decltype({})", variable.name));
      if (!answer) continue;
      kernel.symbols.push_back(describe({variable.name}, answer->type));
      if (kernel.obstacle.empty()) kernel.obstacle = kernel.symbols.back().obstacle;
    }
  }

  Typed describe(const WrittenParameter& written, const std::string& declared) {
    Typed typed = read_type(written.name, declared);
    const std::string type = typed.base;
    const auto blocked = [&](const std::string& why) {
      typed.obstacle = fmt::format("{} {}", typed.name, why);
    };
    if (contains(written.type, "TextureObject") || contains(written.type, "SurfaceObject")) {
      blocked("is a texture or a surface");
    } else if (typed.length > 0 && (typed.element.empty() || typed.is_pointer)) {
      blocked("is a " + typed.declared);
    } else if (typed.element.empty() && typed.is_pointer) {
      if (!describe_pointee(type, typed)) blocked("is a " + typed.declared);
    } else if (typed.element.empty() && !describe_compound(type, typed)) {
      blocked(fmt::format("is a {}, whose layout is not plain", type));
    }
    return typed;
  }

  /// A buffer can hold structs of numbers. One that points to its own kind is not followed.
  bool describe_pointee(const std::string& type, Typed& typed) {
    if (is_in_pointee_ || contains(type, "*")) return false;
    is_in_pointee_ = true;
    const bool known = describe_compound(type, typed);
    is_in_pointee_ = false;
    return known && typed.obstacle.empty() &&
           (!typed.element.empty() || has_only_numbers(typed.members));
  }

  static bool has_only_numbers(const std::vector<Typed>& members) {
    return !members.empty() && std::ranges::all_of(members, [](const Typed& member) {
      return !member.is_pointer && (!member.element.empty() || has_only_numbers(member.members));
    });
  }

  bool describe_compound(const std::string& type, Typed& typed) {
    const auto whole = probe_.ask(type);
    const auto written = written_.structs.find(function_name(type));
    if (written_.enums.contains(function_name(type))) {
      if (whole) typed.element = fmt::format("int{}", 8 * whole->size);
      return whole.has_value();
    }
    if (written == written_.structs.end() || !written->second.is_plain) return false;
    bool known = whole.has_value();
    std::size_t natural = 1;
    for (const WrittenParameter& member : written->second.members) {
      const auto answer = probe_.ask(fmt::format("decltype({}::{})", type, member.name));
      known = known && answer;
      if (!answer) continue;
      natural = std::max(natural, answer->alignment);
      typed.members.push_back(describe(member, answer->type));
      if (typed.obstacle.empty() && !typed.members.back().obstacle.empty())
        typed.obstacle = typed.name + "." + typed.members.back().obstacle;
    }
    if (whole && whole->alignment > natural) typed.alignment = whole->alignment;
    return known;
  }

  TypeProbe probe_;
  const Elf& cubin_;
  std::string ptx_;
  std::vector<WrittenMacro> macros_;
  Declarations written_;
  std::vector<Variable> variables_;
  std::vector<std::string> symbols_;
  bool is_in_pointee_ = false;
};

}  // namespace

bool names_block_size(const std::string& written) {
  std::string name = replace_all(lower_case(written), "_", "");
  if (name.starts_with('k')) name.erase(0, 1);
  constexpr std::string_view kNames =
      "block blocksize blockdim blockthreads threads nthreads numthreads threadsperblock tpb "
      "ctasize";
  return is_one_of(name, kNames);
}

Typed read_type(const std::string& name, const std::string& declared) {
  Typed typed{.name = name, .declared = replace_all(declared, "(anonymous namespace)::", "")};
  std::string type = replace_all(replace_all(typed.declared, " restrict", ""), " volatile", "");
  while (type.ends_with(']') && contains(type, "[")) {
    const std::size_t open = type.rfind('[');
    typed.length =
        std::max<std::size_t>(typed.length, 1) * std::strtoul(type.c_str() + open + 1, nullptr, 10);
    type = trim(std::string_view(type).substr(0, open));
  }
  const auto take = [&](std::string_view end) {
    return type.ends_with(end) && (type.resize(type.size() - end.size()), true);
  };
  take(" const");
  typed.is_pointer = take("*");
  typed.is_const = take(" const");
  typed.element = element_name(type);
  typed.base = type;
  return typed;
}

FoundKernel inspect_kernel(const Unit& unit, BuildQueue& queue, const Elf& cubin,
                           const std::string& symbol) {
  return Inspector(unit, queue, cubin).inspect(symbol);
}

std::vector<FoundKernel> inspect_source(const Unit& unit, BuildQueue& queue) {
  const Build build = queue.request(unit);
  const Build front_end =
      queue.toolchain().nvcc.empty() ? Build() : queue.request(unit.front_end());
  if (build.get().cubin.empty()) {
    throw compile_failure(build.get(), unit, {.source_where = Location::of_file(unit.source)},
                          "Give the build's compile_commands.json with --database, or include "
                          "folders and macros with -I and -D.");
  }
  return Inspector(unit, queue, Elf(build.get().cubin),
                   queue.toolchain().nvcc.empty() ? "" : front_end.get().cubin)
      .inspect();
}

}  // namespace launchtune
