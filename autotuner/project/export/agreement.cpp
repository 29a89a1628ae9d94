#include "project/export/agreement.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/text.h"
#include "plan/compile/written_caps.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

struct Contest {
  std::function<BuildFlags(const Shipped&)> shared_part;
  const char* why;
  const char* remedy;
};

bool defines(const Row& row, const std::string& macro) {
  return std::ranges::any_of(
      row.flags, [&](const std::string& flag) { return flag.starts_with("-D" + macro + "="); });
}

std::set<std::string> contested_macros(const Neighbours& kernels) {
  std::set<std::string> seen;
  std::set<std::string> contested;
  std::set<std::string> unread;  // a swept value that the source has no use for is no macro
  for (const std::vector<Shipped>& variants : kernels) {
    std::set<std::string> own;
    for (const Shipped& variant : variants) {
      for (const auto& macro : variant.flags.macros) own.insert(macro.first);
      const Row& row = *variant.any_size.row;
      for (const auto& parameter : row.configuration.parameters) {
        if (!defines(row, parameter.first)) unread.insert(parameter.first);
      }
    }
    for (const std::string& name : own) {
      if (!seen.insert(name).second) contested.insert(name);
    }
  }
  std::erase_if(contested, [&](const std::string& name) { return unread.contains(name); });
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
  if (std::ranges::none_of(words, [](const std::string& word) {
        return word.starts_with("-maxrregcount") || word.starts_with("__maxnreg__");
      }))
    words.insert(words.begin(), "no cap");
  return printable(join(words, " "));
}

/// How much slower than on its own the agreement makes a kernel.
double cost_of(const Agreement& agreement, const Neighbours& kernels, std::size_t kernel) {
  return agreement[kernel]->loss / kernels[kernel][0].loss;
}

/// Of the flags under which every kernel was measured, those that cost the worst-hit one least.
Agreement best_agreement(const Neighbours& kernels, const Contest& contest) {
  std::map<BuildFlags, Agreement> agreements;
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    for (const Shipped& variant : kernels[kernel]) {
      Agreement& agreement = agreements[contest.shared_part(variant)];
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

std::string describe_needs(const Neighbours& kernels, const Contest& contest) {
  const bool is_one_arch = std::ranges::all_of(kernels, [&](const auto& variants) {
    return variants[0].subject->arch == kernels[0][0].subject->arch;
  });
  std::vector<std::string> needs;
  for (const std::vector<Shipped>& variants : kernels) {
    const Subject& subject = *variants[0].subject;
    needs.push_back(fmt::format("{}{} is best with {}", printable(subject.name()),
                                is_one_arch ? "" : fmt::format(" on sm_{}", subject.arch),
                                describe_flags(contest.shared_part(variants[0]))));
  }
  return fmt::format("In {}, {}, but {}.",
                     printable(fs::proximate(kernels[0][0].subject->source).string()),
                     join(needs, " and "), contest.why);
}

Agreement settle(const Neighbours& kernels, const Contest& contest, bool compromise,
                 Shipment& shipment) {
  Agreement agreement = best_agreement(kernels, contest);
  if (agreement.empty()) {
    shipment.findings.push_back(fmt::format(
        "{} They were never measured with the same flags. {}, or sweep the same values for all.",
        describe_needs(kernels, contest), contest.remedy));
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
      fmt::format("{} The best for all, {}, {}.", describe_needs(kernels, contest),
                  describe_flags(contest.shared_part(*agreement[0])),
                  costs.empty() ? "costs none of them a measurable time" : join(costs, " and "));
  if (tolerable || compromise) {
    shipment.notes.push_back(common + " It is exported.");
    return agreement;
  }
  shipment.findings.push_back(
      fmt::format("{} {}, or accept that with --compromise.", common, contest.remedy));
  return {};
}

}  // namespace

Agreement agree_on_flags(const Neighbours& kernels, bool compromise, Shipment& shipment) {
  const std::set<std::string> contested = contested_macros(kernels);
  return settle(kernels,
                {[&](const Shipped& variant) { return shared_part(variant, contested); },
                 "a flag applies to the whole file",
                 "Sweep `maxnreg` or `min_blocks` for each in place of `maxrregcount`, or move one "
                 "kernel to a file of its own"},
                compromise, shipment);
}

Agreement agree_on_cap(const Neighbours& kernels, bool compromise, Shipment& shipment) {
  const auto cap = [](const Shipped& variant) {
    return variant.maxnreg ? BuildFlags{{maxnreg_attribute(*variant.maxnreg)}} : BuildFlags();
  };
  return settle(kernels,
                {cap, "they have one definition, and so one cap",
                 "Export each by itself, and let a constant expression choose among their caps"},
                compromise, shipment);
}

}  // namespace launchtune
