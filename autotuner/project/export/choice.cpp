#include "project/export/choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "plan/compile/names.h"
#include "project/export/agreement.h"
#include "project/export/definitions.h"
#include "project/export/variants.h"
#include "results/report/audit_words.h"
#include "results/report/cache_words.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

void note_side_effects(const Agreement& agreement, Shipment& shipment) {
  const std::string file = printable(fs::proximate(agreement[0]->subject->source).string());
  std::set<std::string> tuned;
  std::set<std::string> others;
  std::set<std::string> flags;
  std::set<int> caps_to_remove;
  for (const Shipped* kernel : agreement) {
    const Sweep& sweep = *kernel->subject->sizes.back();
    const Row& baseline = sweep.rows[sweep.baseline];
    tuned.insert(function_name(kernel->entry));
    if (sweep.origin)
      others.insert(sweep.origin->other_kernels.begin(), sweep.origin->other_kernels.end());
    const std::vector<std::string> before = added_flags(sweep, baseline).words();
    for (const std::string& word : kernel->flags.words()) {
      if (std::ranges::count(before, word) == 0 && !contains(word, "__launch_bounds__"))
        flags.insert(word);
    }
    if (baseline.configuration.maxrregcount &&
        baseline.configuration.maxrregcount != kernel->any_size.row->configuration.maxrregcount)
      caps_to_remove.insert(*baseline.configuration.maxrregcount);
  }
  for (const int cap : caps_to_remove)
    shipment.notes.push_back(
        fmt::format("Take -maxrregcount={} off {} in your own build: an export can only add flags.",
                    cap, file));
  std::erase_if(others, [&](const std::string& name) { return tuned.contains(name); });
  if (others.empty() || flags.empty()) return;
  shipment.notes.push_back(
      fmt::format("In {}, {} also reaches {}, whose time and results under it were not measured.",
                  file, printable(join({flags.begin(), flags.end()}, " ")),
                  printable(join({others.begin(), others.end()}, ", "))));
}

void note_arguments(const Subject& subject, Shipment& shipment) {
  for (const ValueSpec& argument : subject.spec->arguments) {
    for (const ValueSpec::Number& number : argument.numbers) {
      if (!number.value.uses(kFromBlock | kFromGrid)) continue;
      shipment.notes.push_back(
          printable(fmt::format("In your launch of {}, {} must follow the tuned launch: it was {}.",
                                subject.name(), argument.name, number.value.text())));
    }
  }
}

void note_check(const Sweep& sweep, Shipment& shipment) {
  const std::string name = printable(label_of(sweep));
  if (!sweep.audit) {
    shipment.notes.push_back(
        name + " was tuned without an audit. To have its winner audited, run it again.");
  } else if (!had_full_check(sweep)) {
    shipment.notes.push_back(name + ": " + check_sentence(sweep));
  }
}

/// Returns nothing, and adds a finding, if the subject has nothing to ship.
std::vector<Shipped> shippable_variants(const Subject& subject, Shipment& shipment) {
  for (const Sweep* sweep : subject.sizes) {
    const std::string name = printable(label_of(*sweep));
    if (sweep->conditions && sweep->conditions->disturbed)
      shipment.notes.push_back(fmt::format(
          "The GPU was disturbed while {} was timed; consider running it again.", name));
    if (sweep->is_sample()) {
      shipment.notes.push_back(
          fmt::format("{} was searched, so the choice is among {} of its {} configurations.", name,
                      sweep->rows.size(), sweep->search->space));
    }
    if (sweep->verdict) {
      note_check(*sweep, shipment);
      for (const std::string& loss : lost_gains(*sweep))
        shipment.notes.push_back(fmt::format("{}: {}", name, loss));
      continue;
    }
    shipment.findings.push_back(
        fmt::format("{} has no valid configuration. Fix the kernel or its config, or choose the "
                    "others with --kernel.",
                    name));
    return {};
  }
  std::vector<Shipped> variants = variants_of(subject);
  if (variants.empty()) {
    shipment.findings.push_back(
        fmt::format("No one build of {} is valid at every size. Sweep the same variants at each, "
                    "and let no macro and no template argument depend on the problem; or make each "
                    "size a kernel of its own.",
                    printable(subject.name())));
  }
  return variants;
}

/// Divides the subjects of one definition by instance, if each can be capped alone.
std::vector<Neighbours> by_instance(Neighbours sharing) {
  const auto can_be_alone = [](const Shipped& variant) {
    const std::vector<Definition> places = definitions_of(*variant.subject, variant.entry);
    return !places.empty() && std::ranges::count(places, "", &Definition::instance) == 0;
  };
  for (const std::vector<Shipped>& variants : sharing) {
    if (!can_be_alone(variants[0])) return {std::move(sharing)};
  }
  std::vector<Neighbours> groups;
  std::map<std::string, std::size_t> known;
  for (std::vector<Shipped>& variants : sharing) {
    for (Shipped& variant : variants) variant.is_capped_alone = true;
    const std::string instance = replace_all(source_name(variants[0].entry), " ", "");
    const std::size_t group = known.try_emplace(instance, groups.size()).first->second;
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(std::move(variants));
  }
  return groups;
}

/// The subjects' variants, together where one definition in the source stands behind them.
std::vector<Neighbours> by_definition(const std::vector<Subject>& subjects, Shipment& shipment) {
  std::vector<Neighbours> groups;
  std::map<std::pair<fs::path, std::size_t>, std::size_t> known;
  for (const Subject& subject : subjects) {
    std::vector<Shipped> variants = shippable_variants(subject, shipment);
    if (variants.empty()) continue;
    note_arguments(subject, shipment);
    const std::vector<Definition> places = definitions_of(subject, variants[0].entry);
    const std::size_t group =
        places.empty()
            ? groups.size()
            : known.try_emplace({places[0].file, places[0].start}, groups.size()).first->second;
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(std::move(variants));
  }
  return groups;
}

}  // namespace

std::vector<int> Shipment::built_alike(int arch) const {
  const auto entries = [&](int wanted) {
    std::vector<std::pair<std::string, std::string>> all;
    for (const Shipped& kernel : kernels) {
      if (kernel.subject->arch == wanted) all.emplace_back(kernel.subject->name(), kernel.entry);
    }
    return all;
  };
  std::vector<int> alike;
  for (const auto& [other, flags] : builds) {
    if (flags == builds.at(arch) && entries(other) == entries(arch)) alike.push_back(other);
  }
  return alike;
}

Shipment choose_shipment(const std::vector<Subject>& subjects, bool compromise) {
  Shipment shipment;
  std::map<std::pair<int, fs::path>, Neighbours> files;
  std::vector<Neighbours> sharing_caps;
  for (Neighbours& sharing : by_definition(subjects, shipment))
    std::ranges::move(by_instance(std::move(sharing)), std::back_inserter(sharing_caps));
  for (Neighbours& instances : sharing_caps) {
    const Agreement agreement = agree_on_cap(instances, compromise, shipment);
    if (agreement.empty()) continue;
    const std::optional<int> cap = agreement[0]->maxnreg;
    for (std::vector<Shipped>& variants : instances) {
      std::erase_if(variants, [&](const Shipped& variant) { return variant.maxnreg != cap; });
      const Subject& subject = *variants[0].subject;
      files[{subject.arch, subject.source}].push_back(std::move(variants));
    }
  }
  for (const auto& [place, kernels] : files) {
    const Agreement agreement = agree_on_flags(kernels, compromise, shipment);
    for (const Shipped* kernel : agreement) {
      check_exportable(kernel->flags, kernel->subject->name());
      BuildFlags& flags = shipment.builds[place.first][place.second];
      flags.options = kernel->flags.options;
      flags.macros.insert(kernel->flags.macros.begin(), kernel->flags.macros.end());
      shipment.kernels.push_back(*kernel);
    }
    if (!agreement.empty()) note_side_effects(agreement, shipment);
  }
  std::ranges::sort(shipment.kernels, {}, &Shipped::subject);
  return shipment;
}

void choose_by_ranges(Shipment& shipment) {
  for (Shipped& kernel : shipment.kernels) {
    const auto names_a_size = [](const Expression& each) { return each.uses(kFromProblem); };
    if (std::ranges::any_of(kernel.subject->spec->sweep.conditions, names_a_size)) {
      shipment.notes.push_back(fmt::format(
          "{} gets no ranges, since its `where` may forbid a launch between the measured sizes.",
          printable(kernel.subject->name())));
      continue;
    }
    std::vector<SizedRow> shipped;
    shipped.reserve(kernel.picks.size());
    for (const Pick& pick : kernel.picks) shipped.push_back({pick.sweep, pick.row});
    kernel.by_range = find_range_rule(std::move(shipped));
    if (kernel.by_range) continue;
    shipment.notes.push_back(fmt::format(
        "{} gets no ranges. That takes two sizes or more that differ in one integer, and launches "
        "that are right at all of them.",
        printable(kernel.subject->name())));
  }
}

}  // namespace launchtune
