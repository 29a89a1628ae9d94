#include "project/export/subject.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/code_target.h"
#include "base/text.h"
#include "plan/space/architecture.h"
#include "plan/space/launches.h"

namespace launchtune {
namespace {

GpuLimits limits_of_machine(const Environment& machine, const Location& where) {
  return machine.limits ? *machine.limits : limits_of_architecture(machine.arch, where);
}

void check_shippable(const NamedRun& named) {
  const Location where = Location::of_file(named.path);
  if (named.run.kind == RunKind::plan) {
    throw InputError(
        where, "this is a plan, so it has no winner",
        "Give a run. To write the files with only the baselines in them, add --baseline.");
  }
  if (named.run.kind == RunKind::bench)
    throw InputError(where, "this is a bench, which times only what is shipped",
                     "Give a run from `launchtune run`.");
  if (named.run.shard && named.run.shard->count > 1) {
    throw InputError(where,
                     "this is one shard of a suite, and what is shipped depends on the others",
                     "Join them with `launchtune merge` first.");
  }
  if (!named.run.complete)
    throw InputError(where, "this run was stopped before its end, so its winners are not final",
                     "Run it again.");
}

/// A run names its config as it was typed. That was mostly in a folder above the run, or where the
/// user is now.
void locate_source(const fs::path& run_path, const fs::path& config_folder, Subject& subject) {
  const fs::path typed = fs::path(*subject.spec->where.file).parent_path();
  std::vector<fs::path> starts{fs::current_path()};
  for (fs::path above = fs::weakly_canonical(fs::absolute(run_path)); above.has_relative_path();)
    starts.push_back(above = above.parent_path());
  const auto found = std::ranges::find_if(starts, [&](const fs::path& start) {
    std::error_code ignored;
    return fs::is_regular_file(start / typed / subject.spec->launch.source, ignored);
  });
  subject.run_folder = found != starts.end() ? *found : starts[0];
  subject.config_folder = fs::weakly_canonical(config_folder.empty() ? subject.run_folder / typed
                                                                     : fs::absolute(config_folder));
  subject.source = fs::weakly_canonical(subject.config_folder / subject.spec->launch.source);
}

std::vector<std::string> names_in(const Scope& scope) {
  std::vector<std::string> names;
  for (const Name& name : scope.names())
    names.push_back(fmt::format("{} {}", name.text, static_cast<int>(name.source)));
  return names;
}

/// `subject` is from an older run than `newer`.
void check_compatible(const Subject& subject, const Subject& newer, const Location& where) {
  const auto differ = [&](const std::string& how, const char* remedy) {
    throw InputError(where,
                     fmt::format("another of the runs has {} {}", printable(subject.name()), how),
                     remedy);
  };
  if (subject.sizes[0]->source_hash != newer.sizes[0]->source_hash)
    differ("from another version of its source", "Leave the older run out, or run it again.");
  if (names_in(subject.spec->scope) != names_in(newer.spec->scope))
    differ("with other problem names or parameters",
           "Leave one out, or give the two kernels different names.");
  if (subject.arch == newer.arch && subject.run->environment.gpu != newer.run->environment.gpu) {
    differ(
        "on another GPU model of the same architecture, " + printable(newer.run->environment.gpu),
        "Export each model's runs by themselves.");
  }
}

void merge(Subject subject, const Location& where, std::vector<Subject>& subjects,
           std::vector<std::string>& notes) {
  Subject* same = nullptr;
  for (Subject& newer : subjects) {
    if (newer.name() != subject.name()) continue;
    check_compatible(subject, newer, where);
    if (newer.arch == subject.arch) same = &newer;
  }
  if (same == nullptr) {
    subjects.push_back(std::move(subject));
    return;
  }
  for (const Sweep* sweep : subject.sizes) {
    if (std::ranges::count(same->sizes, sweep->problem, &Sweep::problem) == 0) {
      same->sizes.push_back(sweep);
    } else {
      notes.push_back(fmt::format("{}{} {} is also in a newer run, which is used instead.",
                                  where.prefix(), sweep->kernel, to_text(sweep->problem)));
    }
  }
}

/// The sweep's names go into generated code, so they must be the config's own.
void check_names(const Subject& subject, const Sweep& sweep, const Location& where) {
  std::vector<std::string> expected;
  for (const Name& name : subject.spec->scope.names()) {
    if (name.source == kFromProblem) expected.push_back(name.text);
  }
  const auto same = [](const auto& setting, const std::string& name) {
    return setting.first == name && !std::holds_alternative<std::string>(setting.second);
  };
  if (std::ranges::equal(sweep.problem, expected, same)) return;
  throw InputError(
      where,
      fmt::format("the problem of {} is not that of its config, or is not made of numbers",
                  quote(sweep.kernel)),
      "Give the run.json that `launchtune run` wrote, unedited.");
}

}  // namespace

Value datum_value(const Datum& datum) {
  if (const auto* whole = std::get_if<std::int64_t>(&datum)) return *whole;
  if (const auto* real = std::get_if<double>(&datum)) return *real;
  const auto& text = std::get<std::string>(datum);
  try {
    // Quoted text would point into the expression, which is about to go.
    const Value value = Expression(text, {}, Scope(), 0).evaluate({});
    if (!std::holds_alternative<std::string_view>(value)) return value;
  } catch (const InputError&) {
    // It is plain text, such as a type.
  }
  return std::string_view(text);
}

// The driver's count of resident blocks is in the row, and may not be the one that made its grid.
int blocks_in_a_wave(const Row& row, int sms) {
  if (!row.configuration.waves) return 0;
  const std::int64_t step = std::int64_t{*row.configuration.waves} * sms;
  return static_cast<int>((volume(row.grid) + step - 1) / step);
}

int Subject::code_arch() const {
  const Sweep& sweep = *sizes.at(0);
  for (const std::string& flag : sweep.rows[sweep.baseline].flags) {
    const auto target = CodeTarget::parse(std::string_view(flag).substr(flag.find('=') + 1));
    if (flag.starts_with("-arch=") && target) return target->number;
  }
  return arch;
}

Bindings Subject::bind(const Sweep& sweep, const Row& row) const {
  GpuLimits gpu = limits_of_machine(run->environment, {});
  gpu.sms = run->environment.sms.value_or(0);
  Bindings bindings = device_bindings(*spec, gpu);
  for (const Settings* settings : {&sweep.problem, &row.configuration.parameters}) {
    for (const auto& [text, datum] : *settings) {
      if (const Name* found = spec->scope.find(text)) bindings[found->slot] = datum_value(datum);
    }
  }
  bind_block(row.configuration.block, bindings);
  return bindings;
}

bool Subject::formulas_give(const Sweep& sweep, const Row& row) const {
  if (spec->launch.extent.empty()) return false;
  Bindings bindings = bind(sweep, row);
  const CodeFit fit{row.mode.value_or(LaunchMode()),
                    blocks_in_a_wave(row, run->environment.sms.value_or(1))};
  return bind_grid(spec->launch, row.configuration, fit, bindings) == row.grid &&
         shared_bytes_of(spec->launch, bindings) == row.dynamic_shared_bytes;
}

std::vector<Subject> gather_subjects(const std::deque<NamedRun>& runs,
                                     const SubjectOptions& options,
                                     std::vector<std::string>& notes) {
  std::vector<const NamedRun*> newest_first;
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) newest_first.push_back(&*run);
  std::ranges::stable_sort(newest_first, std::greater(),
                           [](const NamedRun* each) { return each->run.started; });

  std::vector<Subject> subjects;
  std::vector<std::string> known;
  for (const NamedRun* named : newest_first) {
    if (!options.baseline) check_shippable(*named);
    const Location where = Location::of_file(named->path);
    const GpuLimits gpu = limits_of_machine(named->run.environment, where);
    for (KernelSpec& kernel : stored_spec(named->run.config_json, where).kernels) {
      known.push_back(kernel.name);
      if (!options.kernels.empty() && std::ranges::count(options.kernels, kernel.name) == 0)
        continue;
      Subject subject{.spec = std::make_shared<const KernelSpec>(std::move(kernel)),
                      .arch = gpu.architecture(),
                      .run = &named->run};
      for (const Sweep& sweep : named->run.sweeps) {
        if (sweep.kernel != subject.name()) continue;
        check_names(subject, sweep, where);
        subject.sizes.push_back(&sweep);
      }
      locate_source(named->path, options.config_folder, subject);
      if (!subject.sizes.empty()) merge(std::move(subject), where, subjects, notes);
    }
  }
  for (const std::string& name : options.kernels) {
    if (std::ranges::count(known, name) == 0)
      throw InputError(Location::of_file("--kernel"),
                       fmt::format("no run has a kernel {}", quote(name)), suggest(name, known));
  }
  if (subjects.empty())
    throw InputError(Location::of_file(runs.at(0).path), "there is no sweep to export",
                     "Give a finished run.");
  // The order of the runs on the command line must not change what is shipped.
  for (Subject& subject : subjects) std::ranges::sort(subject.sizes, {}, &Sweep::problem);
  std::ranges::sort(subjects, {},
                    [](const Subject& each) { return std::pair(each.name(), each.arch); });
  return subjects;
}

}  // namespace launchtune
