#include "project/capture/host/source_match.h"

#include "base/text.h"
#include "plan/compile/binary.h"
#include "plan/compile/names.h"
#include "plan/space/occupancy.h"

namespace launchtune {
namespace {

Binary compile_kernel(const Unit& unit, const std::string& entry, BuildQueue& queue) {
  const Build build = queue.request(unit);
  if (build.get().cubin.empty()) throw InputError({}, first_error(build.get()), "");
  return describe_kernel(build.get(), unit, entry, Location::of_file(unit.source));
}

SourceMatch match_entry(Unit unit, const std::string& entry, const KernelFacts& captured,
                        BuildQueue& queue) {
  const Location where = Location::of_file(unit.source);
  if (is_ptx(unit.source)) {
    unit.assembly = {entry};
  } else if (contains(entry, "<")) {
    unit.instance = entry;
  }
  const Binary binary = compile_kernel(unit, entry, queue);
  if (binary.facts.parameter_sizes != captured.parameter_sizes)
    throw InputError(where, "its kernel takes other parameters than the program's", "");
  const int limit = captured.register_limit.value_or(kMostCap);
  if (binary.facts.register_limit != limit && limit >= kLeastCap && limit < kMostCap &&
      unit.cap != limit) {
    unit.cap = limit;
    return match_entry(unit, entry, captured, queue);
  }
  const KernelFacts shipped = binary.is_moved_by_marker && unit.compiler == CompilerChoice::nvcc
                                  ? compile_kernel(unit.as_shipped(), entry, queue).facts
                                  : binary.facts;
  return {unit,
          entry,
          binary.symbol,
          queue.request(unit),
          binary.facts.registers,
          shipped.instructions_hash == captured.instructions_hash};
}

}  // namespace

SourceMatch match_source(Unit unit, const Snapshot& snapshot, BuildQueue& queue) {
  const std::string& symbol = snapshot.launch.symbol;
  try {
    return match_entry(unit, source_name(symbol), snapshot.facts, queue);
  } catch (const InputError&) {
    // An overload, or an instance with a lambda, has no name but its symbol.
    return match_entry(std::move(unit), symbol, snapshot.facts, queue);
  }
}

DraftSource draft_source(const SourceMatch& match, ConfigHead head, const Snapshot& snapshot) {
  const Unit& unit = match.unit;
  const bool has_bounds = snapshot.facts.max_threads.has_value();
  const bool from_ptx = is_ptx(unit.source);
  const bool has_others =
      kernel_symbols(Elf(match.build.get().cubin)).size() > (unit.instance.empty() ? 1 : 2);
  head.needs_nvcc = unit.compiler == CompilerChoice::nvcc;
  return {.head = std::move(head),
          .entry = match.entry,
          .cap = unit.cap,
          .is_ptx = from_ptx,
          .cap_axis = !from_ptx    ? cap_axis_for(has_others, has_bounds)
                      : has_bounds ? nullptr
                                   : kMaxnregAxis.key,
          .same_code = match.same_code,
          .registers = match.registers,
          .variables = variables(Elf(match.build.get().cubin)),
          .unit = unit,
          .follows_macros = !from_ptx};
}

}  // namespace launchtune
