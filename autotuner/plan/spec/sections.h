#pragma once

// The parsers of a kernel's sections, and what they share.

#include "plan/spec/document.h"
#include "plan/spec/spec.h"

namespace launchtune {

inline Expression parse_expression(const Node& node, std::string_view what, const Scope& scope,
                                   unsigned allowed) {
  return {node.as_text(what), node.where, scope, allowed};
}

inline TextTemplate parse_template(const Node& node, std::string_view what, const Scope& scope,
                                   unsigned allowed) {
  return {node.as_text(what), node.where, scope, allowed};
}

/// One to three sizes: 256, 16x16, [16, 16] or {x: 16, y: 16}.
std::vector<Expression> parse_shape(const Node& node, std::string_view what, const Scope& scope,
                                    unsigned allowed);

/// Reads the keys that a kernel and its reference kernel have in common, over what `launch` already
/// holds.
void parse_launch(const Node& node, const Scope& scope, LaunchSpec& launch);

/// Adds a problem's or a parameter's name to the scope, and returns its slot.
std::size_t declare_name(const Node& key, Source source, Scope& scope);

/// These three add their names to the kernel's scope or rely on them, so they come first, in this
/// order.
void parse_problem(const Node& node, KernelSpec& kernel);
void parse_sweep(const Node& node, KernelSpec& kernel);
/// The kernel must have its source. A `database` that is not empty replaces the config's.
CompileSpec parse_compile(const Node& node, const KernelSpec& kernel, const fs::path& database,
                          CompileDatabases& databases);

/// A `library` that is not empty replaces the config's.
RegistrationSpec parse_registration(const Node& kernel_node, const KernelSpec& kernel,
                                    const fs::path& library);

BaselineSpec parse_baseline(const Node& node, const KernelSpec& kernel);
MeasureSpec parse_measure(const Node& node);

SearchSpec parse_search(const Node& sweep);
ToleranceSpec parse_tolerance(const Node& node, const Scope& scope);
FillSpec parse_fill(const Node& node, const Scope& scope);
void parse_arguments(const Node& node, KernelSpec& kernel);
void parse_symbols(const Node& node, KernelSpec& kernel);
/// Buffers that are no argument of their own.
void parse_memory(const Node& node, KernelSpec& kernel);
/// These two come after all the buffers.
void resolve_pointers(KernelSpec& kernel);
void parse_textures(const Node& node, KernelSpec& kernel);
ContextLimits parse_limits(const Node& node);

/// The place of the buffer that a config names at `where`.
std::size_t find_buffer(const KernelSpec& kernel, const std::string& name, const Location& where);

/// The flags that a candidate's values make of `compile.flags`, beside those that are the same for
/// all. Throws InputError.
std::vector<std::string> swept_flags_for(const CompileSpec& compile, const Bindings& bindings,
                                         const SpelledValues& spellings);

/// A kernel's node as JSON, with its defaults written out, except those of `measure`.
std::string resolve_to_json(const Node& node, const KernelSpec& kernel);

}  // namespace launchtune
