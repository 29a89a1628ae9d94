#include <fmt/core.h>

#include "base/export_marks.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "results/json/run_json.h"
#include "project/export/check.h"
#include "project/export/files.h"

namespace launchtune {
namespace {

int check_binaries(const Shipment& shipment, const std::vector<fs::path>& binaries) {
  std::size_t failures = 0;
  for (const CheckResult& result : check_release(shipment, binaries)) {
    constexpr std::array kWords{"ok", "note", "FAILED"};
    print_result(
        fmt::format("{:<6}  {}: {}\n", kWords.at(static_cast<std::size_t>(result.kind)), result.kernel, result.text));
    if (result.kind == CheckResult::Kind::failed) ++failures;
  }
  return failures == 0 ? kFine : kFinding;
}

/// Nothing is written unless every file may be, and one that is already right keeps its date, so that nothing rebuilds.
void write_export(const Export& what, const fs::path& folder) {
  std::map<fs::path, std::string> files{{folder / (what.name + ".h"), to_header(what)},
                                        {folder / (what.name + "_macros.h"), to_macros_header(what)},
                                        {folder / (what.name + ".cmake"), to_cmake(what)},
                                        {folder / (what.name + ".json"), to_export_json(what)}};
  std::error_code error;
  std::erase_if(files, [&](const auto& file) {
    if (!fs::exists(file.first, error)) return false;
    check_regular_file(file.first, {});
    const std::string present = read_input(file.first, {});
    if (contains(std::string_view(present).substr(0, 100), kGeneratedMark.substr(3))) return present == file.second;
    throw InputError(Location::of_file(file.first), "this file is not from an export, so it is not replaced",
                     "Choose another --out or --name.");
  });
  fs::create_directories(folder, error);
  if (error) {
    throw EnvironmentError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()),
                           "Choose another with --out.");
  }
  for (const auto& [path, text] : files) write_file(path, text, Durability::lasting);
}

}  // namespace

int export_command(const ExportOptions& options) {
  if (!is_identifier(options.name)) {
    throw InputError(Location::of_file("--name"), fmt::format("{} cannot be a namespace", quote(options.name)),
                     "Use letters, digits and underscores.");
  }
  std::deque<NamedRun> runs;
  for (const fs::path& path : options.runs) runs.push_back({path, load_run(path)});
  std::vector<std::string> notes;
  const std::vector<Subject> subjects =
      gather_subjects(runs, {options.kernels, options.config_folder, options.baseline}, notes);
  const Shipment shipment = options.baseline ? Shipment() : choose_shipment(subjects, options.compromise);
  for (const std::string& note : notes) print_note(printable(note));
  if (!shipment.findings.empty()) {
    for (const std::string& finding : shipment.findings) print_result(finding + "\n");
    print_note(options.binaries.empty() ? "nothing was written" : "nothing was checked");
    return kFinding;
  }
  if (!options.binaries.empty()) return check_binaries(shipment, options.binaries);

  const fs::path folder = options.out.empty() ? fs::path(options.name) : options.out;
  write_export({options.name, fs::weakly_canonical(fs::absolute(folder)), subjects, shipment}, folder);
  print_result(options.baseline ? "Only the baselines are exported.\n" : to_summary(shipment));
  for (const std::string& note : shipment.notes) print_result(note + "\n");
  for (const Subject& subject : subjects) {
    if (std::error_code ignored; fs::exists(subject.source, ignored)) continue;
    print_note(
        printable(fmt::format("{} is not there, so CMake will not find it; name the config's folder with --config-dir",
                              subject.source.string())));
  }
  print_note(
      fmt::format("wrote {0}.h, {0}_macros.h, {0}.cmake and {0}.json in {1}; in CMake, include {0}.cmake and "
                  "call launchtune_apply_{0}(TARGET)",
                  options.name, folder.string()));
  return kFine;
}

}  // namespace launchtune
