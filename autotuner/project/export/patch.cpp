#include "project/export/patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/export_marks.h"
#include "base/text.h"
#include "plan/compile/macros.h"
#include "plan/compile/names.h"
#include "plan/compile/written_caps.h"
#include "project/export/definitions.h"

namespace launchtune {
namespace {

struct CapEdit {
  std::size_t name_start = 0;
  std::optional<int> cap;
};

/// By the offset of the declaration.
using CapEdits = std::map<std::size_t, CapEdit>;

std::string with_caps(std::string code, const CapEdits& edits) {
  for (auto edit = edits.rbegin(); edit != edits.rend(); ++edit) {
    const auto& [start, change] = *edit;
    const std::size_t length = change.name_start - start;
    const std::string head = code.substr(start, length);
    const std::string attribute = change.cap ? maxnreg_attribute(*change.cap) : "";
    if (change.cap && contains(head, attribute)) continue;
    code.replace(start, length, without_maxnreg(head) + attribute + (change.cap ? " " : ""));
  }
  return code;
}

/// With their line ends.
std::vector<std::string_view> whole_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::string patch_line(char sign, std::string_view line) {
  return fmt::format("{}{}{}", sign, line,
                     line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
}

/// An edit keeps every line end, so the lines of the two texts pair up.
std::string hunks_between(std::string_view before, std::string_view after) {
  constexpr std::size_t kContext = 3;
  const std::vector<std::string_view> old_lines = whole_lines(before);
  const std::vector<std::string_view> new_lines = whole_lines(after);
  std::vector<std::pair<std::size_t, std::size_t>> spans;
  for (std::size_t line = 0; line < old_lines.size(); ++line) {
    if (old_lines[line] == new_lines.at(line)) continue;
    const std::size_t first = line - std::min(line, kContext);
    if (spans.empty() || first > spans.back().second) spans.emplace_back(first, 0);
    spans.back().second = std::min(line + kContext + 1, old_lines.size());
  }
  std::string text;
  for (const auto& [first, end] : spans) {
    text += fmt::format("@@ -{0},{1} +{0},{1} @@\n", first + 1, end - first);
    for (std::size_t line = first; line < end; ++line) {
      text += old_lines[line] == new_lines[line]
                  ? patch_line(' ', old_lines[line])
                  : patch_line('-', old_lines[line]) + patch_line('+', new_lines[line]);
    }
  }
  return text;
}

/// Git reads C's escapes in a quoted path.
std::string patch_path(const std::string& path) {
  const std::string quoted = cpp_literal(path);
  return quoted.size() == path.size() + 2 && !contains(path, " ") ? path : quoted;
}

fs::path top_of_checkout(const fs::path& folder) {
  std::error_code ignored;
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (fs::exists(above / ".git", ignored)) return above;
  }
  return {};
}

/// Within a checkout, `git apply` takes paths from its top, and skips any others without a word.
fs::path folder_for(const std::map<fs::path, std::string>& hunks) {
  const auto holds_all = [&](const fs::path& folder) {
    return !folder.empty() && std::ranges::all_of(hunks, [&](const auto& file) {
      return lies_under(file.first, folder);
    });
  };
  fs::path common = hunks.begin()->first.parent_path();
  while (!holds_all(common)) common = common.parent_path();
  const fs::path here = fs::weakly_canonical(fs::current_path());
  for (const fs::path& folder : {top_of_checkout(common), here}) {
    if (holds_all(folder)) return folder;
  }
  return common;
}

using MacroValues = std::map<std::string, std::string>;

void add_macro_values(const Shipped& kernel, std::map<fs::path, MacroValues>& values) {
  const std::optional<Origin>& origin = kernel.subject->sizes[0]->origin;
  if (!origin || origin->patched_macros.empty()) return;
  for (const auto& each : origin->files) {
    const fs::path file = fs::weakly_canonical(kernel.subject->config_folder / each.first);
    for (const WrittenMacro& macro : macros_in(read_input(file, {}))) {
      const auto shipped = kernel.flags.macros.find(macro.name);
      if (macro.is_guarded || shipped == kernel.flags.macros.end() ||
          std::ranges::count(origin->patched_macros, macro.name) == 0)
        continue;
      const std::string& value = values[file].insert(*shipped).first->second;
      if (value == shipped->second) continue;
      throw InputError(
          Location::of_file(fs::proximate(file)),
          fmt::format("{} has one #define, but the winners need it to be both {} and {}",
                      macro.name, quote(value), quote(shipped->second)),
          "Put it between #ifndef and #endif and run again, or export one kernel and one GPU.");
    }
  }
}

/// Returns whether the kernel gets a cap.
bool add_edits(const Shipped& kernel, std::map<fs::path, CapEdits>& edits,
               std::set<std::string>& notes) {
  const std::vector<Definition> definitions = definitions_of(*kernel.subject, kernel.entry);
  const std::string name = printable(function_name(source_name(kernel.entry)));
  if (kernel.maxnreg && definitions.empty()) {
    notes.insert(fmt::format(
        "Write {} before the name in the definition of {}: the patch cannot tell where that is.{}",
        maxnreg_attribute(*kernel.maxnreg), name,
        is_compiled(kernel.subject->source) && kernel.subject->spec->defined_in.empty()
            ? " Or name its source under `defined_in`, and run again."
            : ""));
  }
  for (const Definition& definition : definitions) {
    // A cap that the run saw is part of what won. One that came later is from another export.
    if (!kernel.maxnreg && !definition.was_uncapped) continue;
    edits[definition.file][definition.start] = {definition.name_start, kernel.maxnreg};
    if (kernel.maxnreg && definition.is_template) {
      notes.insert(
          fmt::format("{} is a template, so {} also reaches instances that were not tuned.", name,
                      maxnreg_attribute(*kernel.maxnreg)));
    }
  }
  return kernel.maxnreg && !definitions.empty();
}

}  // namespace

Patch source_patch(const Shipment& shipment) {
  std::map<fs::path, CapEdits> edits;
  std::set<std::string> notes;
  std::vector<std::string> capped;
  for (const Shipped& kernel : shipment.kernels) {
    if (add_edits(kernel, edits, notes)) capped.push_back(kernel.subject->name());
  }
  std::map<fs::path, MacroValues> values;
  for (const Shipped& kernel : shipment.kernels) add_macro_values(kernel, values);
  for (const auto& file : values) edits.try_emplace(file.first);

  std::map<fs::path, std::string> hunks;
  for (const auto& [file, in_file] : edits) {
    const std::string before = read_input(file, {});
    const std::string after = with_macro_values(with_caps(before, in_file), values[file]);
    if (after != before) hunks[file] = hunks_between(before, after);
  }
  const auto has_values = [](const auto& file) { return !file.second.empty(); };
  Patch patch{.has_macros = std::ranges::any_of(values, has_values),
              .notes = {notes.begin(), notes.end()},
              .capped = std::move(capped)};
  if (hunks.empty()) return patch;
  patch.folder = folder_for(hunks);
  patch.text =
      fmt::format("{}. It gives each kernel its own register cap{}.\n", kGeneratedMark.substr(3),
                  patch.has_macros ? ", and each swept macro its value" : "");
  for (const auto& [file, text] : hunks) {
    const std::string name = file.lexically_relative(patch.folder);
    patch.text += fmt::format("diff --git {0} {1}\n--- {0}\n+++ {1}\n{2}", patch_path("a/" + name),
                              patch_path("b/" + name), text);
  }
  return patch;
}

}  // namespace launchtune
