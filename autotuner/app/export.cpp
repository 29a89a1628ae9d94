#include "app/export.h"

#include <fmt/core.h>

#include "base/export_marks.h"
#include "base/text.h"
#include "base/word_list.h"
#include "project/export/files.h"
#include "project/export/patch.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

/// C++'s keywords, and the names that every program already has at the top level.
constexpr std::string_view kTakenNames =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class compl concept const consteval constexpr constinit const_cast continue co_await "
    "co_return co_yield decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long main mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq";

bool is_exported(std::string_view text) {
  return contains(text.substr(0, 100), kGeneratedMark.substr(3));
}

/// Nothing is written unless every file may be, and one that is already right keeps its date, so
/// that nothing rebuilds.
void write_export(const Export& what, const std::string& patch, const fs::path& folder) {
  std::map<fs::path, std::string> files{
      {folder / (what.name + ".h"), to_header(what)},
      {folder / (what.name + "_macros.h"), to_macros_header(what)},
      {folder / (what.name + ".cmake"), to_cmake(what)},
      {folder / (what.name + ".json"), to_export_json(what)}};
  const fs::path patch_file = folder / (what.name + ".patch");
  if (!patch.empty()) files[patch_file] = patch;
  std::error_code error;
  std::erase_if(files, [&](const auto& file) {
    if (!fs::exists(file.first, error)) return false;
    check_regular_file(file.first, {});
    const std::string present = read_input(file.first, {});
    if (is_exported(present)) return present == file.second;
    throw InputError(Location::of_file(file.first),
                     "this file is not from an export, so it is not replaced",
                     "Choose another --out or --name.");
  });
  fs::create_directories(folder, error);
  if (error) {
    throw EnvironmentError(
        fmt::format("cannot make the folder {}: {}", folder.string(), error.message()),
        "Choose another with --out.");
  }
  for (const auto& [path, text] : files) write_file(path, text, Durability::lasting);
  if (patch.empty() && fs::is_regular_file(patch_file, error) &&
      is_exported(read_input(patch_file, {})))
    fs::remove(patch_file);
}

}  // namespace

ExportResult export_winners(const ExportOptions& options, const Feedback& feedback) {
  if (!is_identifier(options.name) || is_one_of(options.name, kTakenNames)) {
    throw InputError(Location::of_file("--name"),
                     fmt::format("{} cannot be a namespace", quote(options.name)),
                     "Use letters, digits and underscores, and no C++ keyword.");
  }
  std::deque<NamedRun> runs;
  for (const fs::path& path : options.runs) runs.push_back({path, load_run(path)});
  std::vector<std::string> notes;
  const std::vector<Subject> subjects =
      gather_subjects(runs, {options.kernels, options.config_folder, options.baseline}, notes);
  Shipment shipment = options.baseline ? Shipment() : choose_shipment(subjects, options.compromise);
  if (options.ranges) choose_by_ranges(shipment);
  for (const std::string& note : notes) feedback.notice(printable(note));
  if (!shipment.findings.empty()) return {.findings = shipment.findings};
  if (!options.binaries.empty()) return {.checks = check_release(shipment, options.binaries)};

  ExportResult result{.folder = options.out.empty() ? fs::path(options.name) : options.out};
  const fs::path folder = fs::weakly_canonical(fs::absolute(result.folder));
  const Patch patch = source_patch(shipment);
  write_export({options.name, folder, subjects, shipment}, patch.text, result.folder);
  result.summary = options.baseline ? "Only the baselines are exported.\n" : to_summary(shipment);
  for (const std::string& note : shipment.notes) result.summary += note + "\n";
  for (const std::string& note : patch.notes) result.summary += note + "\n";
  for (const std::string& note : patch.side_effects) result.summary += note + "\n";
  if (!patch.text.empty()) {
    const fs::path from_here = fs::proximate(patch.folder);
    result.patch_command = printable(fmt::format(
        "{}: git apply {}", from_here == "." ? "Run" : "In " + from_here.string() + ", run",
        fs::proximate(folder / (options.name + ".patch"), patch.folder).string()));
    result.patched_caps = patch.caps;
    result.patch_side_effects = patch.side_effects;
    result.summary += fmt::format("The {} go into the sources. {}\n",
                                  patch.has_macros ? "macros' values and any caps" : "caps",
                                  result.patch_command);
  }
  for (const Subject& subject : subjects) {
    if (std::error_code ignored; !fs::exists(subject.source, ignored))
      result.missing_sources.push_back(subject.source);
  }
  return result;
}

}  // namespace launchtune
