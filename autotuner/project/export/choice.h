#pragma once

// What to ship. A build holds one variant of a kernel and one cap for a file, so where sizes or
// neighbouring kernels disagree, something must give. docs/export.md has the rules.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "project/export/build_flags.h"
#include "project/export/subject.h"
#include "results/analysis/size_ranges.h"

namespace launchtune {

/// A measured launch: a row, or the step of its ladder that beat every row.
struct Pick {
  const Sweep* sweep = nullptr;
  const Row* row = nullptr;
  std::optional<StepIndex> step;
  double loss = 1;  ///< Its time over the best at this size; 1 if they tie.

  [[nodiscard]] std::int64_t shared_bytes() const;
  [[nodiscard]] std::optional<int> carveout_percent() const;
  [[nodiscard]] double us() const;
};

/// One variant of a subject's code, with the launches that go with it.
struct Shipped {
  const Subject* subject = nullptr;
  BuildFlags flags;
  std::string entry;
  std::optional<int> maxnreg;  ///< It goes into the source, by a patch.
  std::vector<Pick> picks;     ///< One for each size.
  Pick any_size;               ///< The block whose worst loss is least.
  Pick fallback;    ///< The baseline's block, if this code ran with it at every size, and else
                    ///< `any_size`.
  double loss = 1;  ///< The worst of the picks'.
  std::optional<RangeRule> by_range;  ///< For the sizes between the picks', if it was asked for.
  bool is_capped_alone = false;       ///< As one instance of a template, apart from the others.
};

/// The flags for each source.
using SourceFlags = std::map<fs::path, BuildFlags>;

struct Shipment {
  std::vector<Shipped> kernels;       ///< In the order of the subjects.
  std::map<int, SourceFlags> builds;  ///< By architecture.
  std::vector<std::string> notes;
  std::vector<std::string> findings;  ///< Why nothing may be shipped, each with its remedy.

  /// The architectures whose winners a build for `arch` holds too, itself among them.
  [[nodiscard]] std::vector<int> built_alike(int arch) const;
};

/// With `compromise`, kernels of one file that need different flags get those that cost least,
/// whatever the cost.
Shipment choose_shipment(const std::vector<Subject>& subjects, bool compromise);

/// Gives each kernel its ranges of size, or a note on why it has none.
void choose_by_ranges(Shipment& shipment);

}  // namespace launchtune
