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
#include "project/export/unified_diff.h"

namespace launchtune {
namespace {

struct CapEdit {
  Definition place;  ///< With an `instance` only if that alone is capped.
  std::optional<int> cap;
};

/// By the offset of the declaration, and the instance.
using CapEdits = std::map<std::pair<std::size_t, std::string>, CapEdit>;

/// The new text from one offset to another.
using Replacements = std::map<std::pair<std::size_t, std::size_t>, std::string>;

void cap_definition(std::string_view code, const CapEdit& edit, Replacements& replacements) {
  const Definition& place = edit.place;
  const std::string_view head = code.substr(place.start, place.name_start - place.start);
  const std::string attribute = edit.cap ? maxnreg_attribute(*edit.cap) : "";
  if (edit.cap && contains(head, attribute)) return;
  replacements[{place.start, place.name_start}] =
      without_maxnreg(head) + attribute + (edit.cap ? " " : "");
}

/// On the definition's last line: a new line would change the code of every later `assert`.
void cap_instance(std::string_view code, const CapEdit& edit, Replacements& replacements) {
  const Definition& place = edit.place;
  // Those of an earlier export follow the definition, though a formatter may have moved them down.
  std::size_t end = place.end;
  for (const CappedInstantiation& old : capped_instantiations(code)) {
    if (old.start < end || !trim(code.substr(end, old.start - end)).empty()) continue;
    end = old.end;
    if (old.instance != replace_all(place.instance, " ", "")) continue;
    if (edit.cap && old.cap == std::to_string(*edit.cap)) return;
    replacements[{old.start, old.end}] = "";
  }
  if (!edit.cap) return;
  replacements[{place.end, place.end}] +=
      " " + capped_instantiation(place.instance, place.is_global, *edit.cap);
}

std::string with_caps(std::string code, const CapEdits& edits) {
  Replacements replacements;
  for (const auto& [key, edit] : edits)
    (edit.place.instance.empty() ? cap_definition : cap_instance)(code, edit, replacements);
  for (auto each = replacements.rbegin(); each != replacements.rend(); ++each) {
    const auto [start, end] = each->first;
    code.replace(start, end - start, each->second);
  }
  return code;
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
               std::set<std::string>& notes, std::set<std::string>& side_effects) {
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
  for (Definition definition : definitions) {
    // A cap that the run saw is part of what won. One that came later is from another export.
    if (!kernel.maxnreg && !definition.was_uncapped) continue;
    if (!kernel.is_capped_alone) definition.instance.clear();
    edits[definition.file][{definition.start, definition.instance}] = {definition, kernel.maxnreg};
    if (kernel.maxnreg && definition.is_template && definition.instance.empty()) {
      side_effects.insert(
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
  std::set<std::string> side_effects;
  std::map<std::string, int> caps;
  for (const Shipped& kernel : shipment.kernels) {
    if (add_edits(kernel, edits, notes, side_effects))
      caps[kernel.subject->name()] = kernel.maxnreg.value_or(0);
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
              .side_effects = {side_effects.begin(), side_effects.end()},
              .caps = std::move(caps)};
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
