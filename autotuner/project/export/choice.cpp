#include "project/export/choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "project/export/variants.h"
#include "results/report/audit_words.h"
#include "results/report/cache_words.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

/// The variants of each kernel of one file.
using Neighbours = std::vector<std::vector<Shipped>>;
/// A variant of each of them.
using Agreement = std::vector<const Shipped*>;

std::set<std::string> contested_macros(const Neighbours& kernels) {
  std::set<std::string> seen;
  std::set<std::string> contested;
  for (const std::vector<Shipped>& variants : kernels) {
    std::set<std::string> own;
    for (const Shipped& variant : variants) {
      for (const auto& macro : variant.flags.macros) own.insert(macro.first);
    }
    for (const std::string& name : own) {
      if (!seen.insert(name).second) contested.insert(name);
    }
  }
  return contested;
}

/// The part of a variant's flags that its neighbours must have been measured with too. A cap is in
/// it even beside launch bounds: the compiler's front end sees the cap, and then makes other code
/// of a bounded kernel.
BuildFlags shared_part(const Shipped& variant, const std::set<std::string>& contested) {
  BuildFlags flags = variant.flags;
  std::erase_if(flags.macros, [&](const auto& macro) { return !contested.contains(macro.first); });
  return flags;
}

std::string describe_flags(const BuildFlags& flags) {
  std::vector<std::string> words = flags.words();
  if (std::ranges::none_of(
          words, [](const std::string& word) { return word.starts_with("-maxrregcount"); }))
    words.insert(words.begin(), "no cap");
  return printable(join(words, " "));
}

/// How much slower than on its own the agreement makes a kernel.
double cost_of(const Agreement& agreement, const Neighbours& kernels, std::size_t kernel) {
  return agreement[kernel]->loss / kernels[kernel][0].loss;
}

/// Of the flags under which every kernel was measured, those that cost the worst-hit one least.
Agreement best_agreement(const Neighbours& kernels, const std::set<std::string>& contested) {
  std::map<BuildFlags, Agreement> agreements;
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    for (const Shipped& variant : kernels[kernel]) {
      Agreement& agreement = agreements[shared_part(variant, contested)];
      if (agreement.size() == kernel) agreement.push_back(&variant);
    }
  }
  std::erase_if(agreements, [&](const auto& each) { return each.second.size() < kernels.size(); });
  const auto preference = [&](const auto& each) {
    double worst = 1;
    std::size_t displaced = 0;
    for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
      worst = std::max(worst, cost_of(each.second, kernels, kernel));
      if (each.second[kernel] != kernels[kernel].data()) ++displaced;
    }
    return std::make_tuple(worst, displaced, each.first.options.size());
  };
  return agreements.empty() ? Agreement()
                            : std::ranges::min_element(agreements, {}, preference)->second;
}

std::string describe_needs(const Neighbours& kernels, const std::set<std::string>& contested) {
  std::vector<std::string> needs;
  for (const std::vector<Shipped>& variants : kernels) {
    needs.push_back(fmt::format("{} is best with {}", printable(variants[0].subject->name()),
                                describe_flags(shared_part(variants[0], contested))));
  }
  return fmt::format("In {}, {}, but a flag applies to the whole file.",
                     printable(fs::proximate(kernels[0][0].subject->source).string()),
                     join(needs, " and "));
}

/// Returns nothing, and adds a finding, if the kernels cannot agree.
Agreement settle(const Neighbours& kernels, bool compromise, Shipment& shipment) {
  constexpr const char* kApart =
      "Sweep `min_blocks` for each in place of a cap, or move one kernel to a file of its own";
  const std::set<std::string> contested = contested_macros(kernels);
  Agreement agreement = best_agreement(kernels, contested);
  if (agreement.empty()) {
    shipment.findings.push_back(fmt::format(
        "{} They were never measured with the same flags. {}, or sweep the same values for all.",
        describe_needs(kernels, contested), kApart));
    return {};
  }
  std::vector<std::string> costs;
  bool tolerable = true;
  bool displaced = false;
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    const Subject& subject = *agreement[kernel]->subject;
    const double cost = cost_of(agreement, kernels, kernel);
    if (cost > 1)
      costs.push_back(fmt::format("makes {} {}", printable(subject.name()), describe_loss(cost)));
    tolerable = tolerable && cost <= 1 + subject.sizes[0]->knee_tolerance;
    displaced = displaced || agreement[kernel] != kernels[kernel].data();
  }
  if (!displaced) return agreement;
  const std::string common =
      fmt::format("{} The best for all, {}, {}.", describe_needs(kernels, contested),
                  describe_flags(shared_part(*agreement[0], contested)),
                  costs.empty() ? "costs none of them a measurable time" : join(costs, " and "));
  if (tolerable || compromise) {
    shipment.notes.push_back(common + " It is exported.");
    return agreement;
  }
  shipment.findings.push_back(
      fmt::format("{} {}, or accept that with --compromise.", common, kApart));
  return {};
}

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
  for (const Subject& subject : subjects) {
    std::vector<Shipped> variants = shippable_variants(subject, shipment);
    if (!variants.empty()) files[{subject.arch, subject.source}].push_back(std::move(variants));
  }
  for (const auto& [place, kernels] : files) {
    const Agreement agreement = settle(kernels, compromise, shipment);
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

}  // namespace launchtune
