#include "project/init/config_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/word_list.h"
#include "results/configuration.h"

namespace launchtune {
namespace {

bool is_integer(const Typed& typed) {
  return !typed.element.empty() && !is_floating(parse_element_type(typed.element, {}).scalar);
}

bool is_size(const Typed& typed) {
  if (typed.is_pointer || typed.length > 0 || !is_integer(typed) ||
      parse_element_type(typed.element, {}).lanes > 1)
    return false;
  const std::string name = lower_case(typed.name);
  constexpr std::string_view kNames =
      "n m w h nx ny nz width height depth rows cols columns size count len length";
  return is_one_of(name, kNames) || name.starts_with("num") || name.starts_with("n_") ||
         name.ends_with("_count");
}

void collect_sizes(const std::vector<Typed>& values, std::vector<std::string>& sizes) {
  for (const Typed& value : values) {
    if (is_size(value) && std::ranges::count(sizes, value.name) == 0) sizes.push_back(value.name);
    if (!value.is_pointer) collect_sizes(value.members, sizes);
  }
}

bool has_bounds(const FoundKernel& kernel) {
  return kernel.written.words.contains("__launch_bounds__");
}

class EntryWriter {
 public:
  EntryWriter(const FoundKernel& kernel, std::string cap_axis, const ConfigHead& head)
      : kernel_(kernel), cap_axis_(std::move(cap_axis)), head_(head) {
    const auto names_block = [](const WrittenMacro& macro) { return names_block_size(macro.name); };
    const auto macro = std::ranges::find_if(kernel.macros, names_block);
    if (macro != kernel.macros.end() && kernel.written.dimensions == 1) block_macro_ = &*macro;
    collect_sizes(kernel.parameters, sizes_);
    if (sizes_.empty()) sizes_.emplace_back("n");
    if (sizes_.size() == 1 && kernel.written.dimensions == 1) only_size_ = sizes_[0];
  }

  std::string write(const std::string& name, const std::string& source) {
    line("  - name: " + yaml_text(name));
    line("    source: " + yaml_text(source));
    if (kernel_.entry != name) line("    entry: " + yaml_text(kernel_.entry), kernel_.entry_note);
    line("    problem:", "sizes as in production; a list makes a sweep for each");
    for (const std::string& size : sizes_) line(fmt::format("      {}: {}", size, kPlaceholder));
    write_launch();
    if (kernel_.obstacle.empty()) {
      write_values("args", kernel_.parameters);
      write_values("symbols", kernel_.symbols);
    } else {
      write_registration(name);
    }
    return std::move(text_);
  }

 private:
  void line(const std::string& code, const std::string& comment = "") {
    text_ += yaml_line(code, comment);
  }

  void write_launch() {
    const WrittenKernel& written = kernel_.written;
    const std::vector<std::string> extent(written.dimensions,
                                          only_size_.value_or(std::string(kPlaceholder)));
    line(fmt::format("    threads: [{}]", join(extent, ", ")),
         std::string(only_size_ ? "check: " : "") +
             (kernel_.uses.reads_grid_size
                  ? "it reads gridDim, so you may want `grid: [8 * device.sms]` instead"
                  : "work items; the grid is rounded up. Or give `grid`"));
    write_needs();
    line("    baseline:", "what you ship today");
    if (block_macro_ != nullptr) {
      line("      block: " + block_macro_->value, "check: from " + block_macro_->name);
    } else if (kernel_.block.empty()) {
      line(fmt::format("      block: {}", kPlaceholder),
           written.dimensions == 1 ? "such as 256" : "such as 16x16");
    } else {
      line("      block: " + kernel_.block, "check: from the template's instance");
    }
    const bool cannot_cap = has_bounds(kernel_) && cap_axis_ == kMaxnregAxis.key;
    if (has_bounds(kernel_)) {
      line(fmt::format("    # Its __launch_bounds__ defeat a cap. Put {} in their place and sweep",
                       default_bounds_macro(kernel_.name)));
      line(cannot_cap ? "    # `min_blocks: auto`."
                      : "    # `min_blocks: auto`, or keep them and set `override_bounds: true`.");
    }
    write_sweep(cannot_cap);
    write_macros();
  }

  void write_needs() {
    const PtxUses& uses = kernel_.uses;
    if (uses.has_dynamic_shared)
      line(fmt::format("    shared_bytes: {}", kPlaceholder), "such as 4 * block.threads");
    if (uses.synchronises_grid) line("    cooperative: true", "it synchronises its grid");
    if (uses.uses_cluster && !kernel_.has_own_cluster)
      line(fmt::format("    cluster: {}", kPlaceholder), "the blocks in a cluster, such as 2");
    if (uses.is_recursive)
      line("    limits: {stack: 1KiB}", "check: it is recursive, so give what your program sets");
  }

  void write_sweep(bool cannot_cap) {
    const bool per_block = contains(kernel_.entry, "{block.x}") || block_macro_ != nullptr;
    std::vector<std::string> own;
    if (per_block) own.emplace_back("block: [64, 128, 256, 512, 1024]");
    if (cannot_cap) own.emplace_back("maxnreg: none");
    if (kernel_.uses.reads_grid_size && kernel_.obstacle.empty())
      own.emplace_back(kernel_.uses.synchronises_grid ? "waves: [none, 1]" : "waves: auto");
    if (!own.empty())
      line(fmt::format("    sweep: {{{}}}", join(own, ", ")),
           per_block ? "each block is compiled by itself" : "");
  }

  void write_macros() {
    std::vector<std::string> others;
    for (const WrittenMacro& macro : kernel_.macros) {
      if (&macro == block_macro_) continue;
      const std::size_t value = parse_count(macro.value).value_or(1);
      others.push_back(
          value > 1 ? fmt::format("{}: [{}, {}, {}]", macro.name, value / 2, value, 2 * value)
                    : macro.name + ": [1, 2, 4]");
    }
    if (!others.empty()) {
      line("    # To sweep its macros, put this under `sweep`, and let `threads` follow them:");
      line(fmt::format("    # parameters: {{{}}}", join(others, ", ")));
    }
    if (block_macro_ == nullptr) return;
    // A kernel's own `define` replaces the file's.
    std::vector<std::string> defines{fmt::format("{}: \"{{block.x}}\"", block_macro_->name)};
    for (const std::string& define : head_.defines) {
      const std::size_t sign = define.find('=');
      if (define.substr(0, sign) == block_macro_->name) continue;
      defines.push_back(fmt::format(
          "{}: {}", yaml_text(define.substr(0, sign)),
          yaml_text(
              without_expressions(sign == std::string::npos ? "1" : define.substr(sign + 1)))));
    }
    line(fmt::format("    compile: {{define: {{{}}}}}", join(defines, ", ")),
         "check: the macro follows the block");
  }

  void write_members(const std::vector<Typed>& members, const std::string& indent) {
    for (const Typed& member : members) {
      if (member.element.empty()) {
        line(fmt::format("{}- name: {}", indent, yaml_text(member.name)), member.declared);
        if (member.alignment > 0) line(fmt::format("{}  align: {}", indent, member.alignment));
        line(indent + "  fields:");
        write_members(member.members, indent + "    ");
        continue;
      }
      line(fmt::format("{}- {{name: {}, type: {}{}{}}}", indent, yaml_text(member.name),
                       member.element,
                       member.length > 0 ? fmt::format(", length: {}", member.length) : "",
                       is_integer(member) ? fmt::format(", fill: {}", kPlaceholder) : ""));
    }
  }

  void write_values(const char* key, const std::vector<Typed>& values) {
    if (!values.empty()) line(fmt::format("    {}:", key));
    for (const Typed& value : values)
      write_value(value, "      ", std::string_view(key) == "symbols");
  }

  void write_value(const Typed& value, const std::string& indent, bool is_symbol) {
    const std::string start =
        fmt::format("{}- {{name: {}, type: {}", indent, yaml_text(value.name), value.element);
    if (value.element.empty()) {
      line(fmt::format("{}- name: {}", indent, yaml_text(value.name)), value.declared);
      if (value.alignment > 0) line(fmt::format("{}  align: {}", indent, value.alignment));
      if (value.is_pointer) {
        line(fmt::format("{}  count: {}", indent, only_size_.value_or(std::string(kPlaceholder))),
             "check: in structs");
        line(fmt::format("{}  access: {}", indent, value.is_const ? "read" : "read_write"));
        line(indent + "  fields:");
        return write_members(value.members, indent + "    ");
      }
      line(indent + (value.members.empty() ? "  fields: []" : "  fields:"));
      for (const Typed& member : value.members) write_value(member, indent + "    ", false);
    } else if (value.is_pointer) {
      line(fmt::format("{}, count: {}, access: {}{}}}", start,
                       only_size_.value_or(std::string(kPlaceholder)),
                       value.is_const ? "read" : "read_write",
                       is_integer(value) ? fmt::format(", fill: {}", kPlaceholder) : ""),
           !value.is_const ? "check: count and access"
           : only_size_    ? "check: count"
                           : "");
    } else if (is_symbol && value.length > 0) {
      line(fmt::format("{}, count: {}, fill: {}}}", start, value.length, kPlaceholder));
    } else {
      const bool named = !is_symbol && std::ranges::count(sizes_, value.name) > 0 && is_size(value);
      line(fmt::format("{}{}, value: {}}}", start,
                       value.length > 0 ? fmt::format(", length: {}", value.length) : "",
                       named ? value.name : std::string(kPlaceholder)));
    }
  }

  void write_registration(const std::string& name) {
    line(fmt::format("    # {}, so its arguments are built in C++:", printable(kernel_.obstacle)));
    line("    #   #include <launchtune/register.h>");
    line(fmt::format("    #   void tune_{}(launchtune::State& state) {{", name));
    std::vector<std::string> names;
    for (const Typed& parameter : kernel_.parameters) {
      line(printable(fmt::format("    #     {} {} = ...;", parameter.declared, parameter.name)));
      names.push_back(parameter.name);
    }
    line(
        "    #     // Declare each buffer that they reach, with state.input(), output() or "
        "in_out().");
    for (const Typed& symbol : kernel_.symbols)
      line(fmt::format("    #     state.symbol(\"{}\", ...);", symbol.name));
    line(fmt::format("    #     for (auto& launch : state) launch.arguments({});",
                     join(names, ", ")));
    line("    #   }");
    line(fmt::format("    #   LAUNCHTUNE_REGISTER(tune_{});", name));
    line("    registration:");
    line("      name: tune_" + name);
    line(fmt::format("      library: {}", kPlaceholder),
         "the .so; leave it out under launchtune_add_tuning()");
  }

  const FoundKernel& kernel_;
  std::string cap_axis_;
  const ConfigHead& head_;
  const WrittenMacro* block_macro_ = nullptr;
  std::vector<std::string> sizes_;
  std::optional<std::string> only_size_;
  std::string text_;
};

}  // namespace

std::string write_config(const ConfigHead& head, const std::vector<FoundKernel>& kernels,
                         bool file_has_several, const fs::path& config) {
  const std::string axis = cap_axis_for(file_has_several, std::ranges::all_of(kernels, has_bounds));
  std::string text = fmt::format(
      R"(# Replace every {}, and review each line whose comment says "check".
# Then test this file with `launchtune plan`. For an editor's completion, save what
# `launchtune schema` prints and name it as this file's JSON Schema.

)",
      "\"fill in\"");
  text += yaml_line("sweep:", "defaults for every kernel") +
          yaml_line("  block: auto", "or a list, such as [64, 128, 256]") + cap_lines(axis, true) +
          "measure:\n" +
          yaml_line("  cache: cold",
                    "`warm` if L2 holds its data; `dirty` if it holds another kernel's writes");
  text += compile_section(head, config);

  text += "\nkernels:";
  std::map<std::string, int> uses;
  for (const FoundKernel& kernel : kernels) {
    const int use = ++uses[kernel.name];
    text += "\n" + EntryWriter(kernel, axis, head)
                       .write(use == 1 ? kernel.name : fmt::format("{}_{}", kernel.name, use),
                              path_from_config(head.source, config));
  }
  return text;
}

}  // namespace launchtune
