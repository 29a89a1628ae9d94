#include "plan/compile/binary.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/names.h"
#include "plan/compile/ptxas_log.h"

namespace launchtune {
namespace {

std::string list_kernels(const std::vector<std::string>& symbols, const SourceScan& scan) {
  std::vector<std::string> names;
  names.reserve(symbols.size());
  for (const std::string& symbol : symbols) names.push_back(source_name(symbol));
  for (const std::string& written : scan.kernels) {
    const auto compiled = [&](const std::string& name) {
      return name == written || name.ends_with("::" + written);
    };
    if (std::ranges::none_of(names, compiled)) names.push_back(written);
  }
  if (names.empty()) return "It defines no kernel.";
  std::ranges::sort(names);
  return fmt::format(
      "Its kernels are: {}. Set `entry` to one, with its namespace and any template arguments.",
      join(names, ", "));
}

std::string find_symbol(const Elf& cubin, std::string_view log, const Unit& unit,
                        std::string_view entry, const Location& where) {
  const std::vector<std::string> all = kernel_symbols(cubin);
  for (const std::string& symbol : all) {
    if (contains(log, fmt::format("{}{};", kSymbolLogPrefix, symbol))) return symbol;
  }
  std::vector<std::string> matches = symbols_named(all, unit, entry);
  if (matches.size() == 1) return matches[0];
  if (matches.empty()) {
    throw InputError(where, fmt::format("{} has no kernel {}", unit.source.string(), quote(entry)),
                     list_kernels(all, *unit.scan));
  }
  for (std::string& match : matches) match = fmt::format("{} for {}", match, demangle(match));
  throw InputError(where, fmt::format("{} is overloaded", quote(entry)),
                   fmt::format("Set `entry` to one of these symbols: {}.", join(matches, "; ")));
}

}  // namespace

bool is_instance_marker(const std::string& symbol) { return contains(symbol, kInstanceMarker); }

std::vector<std::string> instances_among(std::vector<std::string> symbols) {
  const auto marker = std::ranges::find_if(symbols, is_instance_marker);
  if (marker == symbols.end()) return {};
  const std::string arguments = demangle(*marker);
  symbols.erase(marker);
  if (symbols.size() > 1) {
    std::erase_if(symbols, [&](const std::string& each) {
      return !contains(arguments, "&(" + demangle(each) + ")");
    });
  }
  return symbols;
}

std::vector<std::string> symbols_named(std::vector<std::string> symbols, const Unit& unit,
                                       std::string_view entry) {
  if (!unit.instance.empty()) return instances_among(std::move(symbols));
  if (entry.starts_with("::")) entry.remove_prefix(2);
  std::erase_if(symbols, [&](const std::string& symbol) {
    return symbol != entry && source_name(symbol) != entry;
  });
  return symbols;
}

Binary describe_kernel(const Compiled& compiled, const Unit& unit, const std::string& entry,
                       const Location& where) {
  try {
    const Elf cubin(compiled.cubin);
    Binary binary{.symbol = find_symbol(cubin, compiled.log, unit, entry, where),
                  .variables = variables(cubin)};
    binary.facts = kernel_facts(cubin, binary.symbol);
    const std::vector<std::string> called = undefined_symbols(cubin);
    binary.uses_heap = std::ranges::count(called, "malloc") > 0;
    binary.is_moved_by_marker = !called.empty() && !unit.is_linked() &&
                                std::ranges::any_of(kernel_symbols(cubin), is_instance_marker);
    binary.drops_setmaxnreg = contains(compiled.log, "'setmaxnreg' ignored");
    Usage usage = is_cubin(unit.source) ? Usage{.registers = binary.facts.registers,
                                                .shared_bytes = binary.facts.static_shared_bytes}
                                        : parse_usage(compiled.log, binary.symbol);
    if (unit.is_linked()) {  // the link adds what the kernel's callees need
      usage.registers = binary.facts.registers;
      usage.shared_bytes = binary.facts.static_shared_bytes;
    }
    const std::optional<int> cap = unit.kernel_cap();
    binary.resources = {
        .compiler = compiled.compiler,
        .code_hash = code_hash_of(binary.facts, usage.registers, usage.shared_bytes),
        .registers = usage.registers,
        .cap_ignored =
            cap && (usage.registers > *cap || binary.facts.register_limit.value_or(*cap) != *cap),
        .spill_store_bytes = usage.spill_store_bytes,
        .spill_load_bytes = usage.spill_load_bytes,
        .local_bytes = std::max(binary.facts.stack_bytes, usage.stack_bytes),
        .static_shared_bytes = usage.shared_bytes};
    return binary;
  } catch (const UnreadableBinary& error) {
    if (is_cubin(unit.source)) {
      throw InputError(where, fmt::format("{} is damaged: {}", unit.source.string(), error.what()),
                       "Copy it again, or build it with `nvcc -cubin`.");
    }
    throw EnvironmentError(
        fmt::format("cannot read what {} made of {}: {}", compiled.compiler, unit.source.string(),
                    error.what()),
        "Use CUDA 12 or 13, and remove any flag that changes the kind of output.");
  }
}

std::string redefinition_of(const std::string& macro, const Compiled& compiled, const Unit& unit) {
  if (!contains(compiled.log, fmt::format("{}{};", kRedefinedMark, macro))) return "";
  const std::string place = find_in_sources(*unit.scan, {"#", "define", macro});
  return fmt::format("{} redefines the swept macro {}",
                     place.empty() ? unit.source.string() : place, macro);
}

std::string first_error(const Compiled& failed) {
  const std::vector<std::string_view> lines = split(trim(failed.log), '\n');
  const auto error = std::ranges::find_if(lines, [](std::string_view line) {
    return contains(line, "error:") || contains(line, "error ") || contains(line, "fatal");
  });
  // Stored runs are compared across checkouts, so they hold no path of this one.
  return replace_all(std::string(trim(error != lines.end() ? *error : lines.back())),
                     (fs::current_path() / "").string(), fs::current_path() == "/" ? "/" : "");
}

InputError compile_failure(const Compiled& failed, const Unit& unit, const LaunchSpec& launch,
                           const std::string& remedy) {
  const std::string error = first_error(failed);
  if (error.starts_with(kInstanceFile)) {
    return {launch.entry.where(),
            fmt::format("{} has no kernel {}: {}", unit.source.string(), quote(unit.instance),
                        error.substr(error.find(' ') + 1)),
            list_kernels({}, *unit.scan)};
  }
  constexpr std::size_t kMostLines = 30;
  std::string shown;
  std::size_t count = 0;
  for (const std::string_view line : split(trim(failed.log), '\n')) {
    if (!line.starts_with("ptxas info") && count++ < kMostLines) shown += "\n  " + printable(line);
  }
  return {
      launch.source_where,
      fmt::format("{} does not compile with {}:{}", unit.source.string(), failed.compiler, shown),
      remedy};
}

}  // namespace launchtune
