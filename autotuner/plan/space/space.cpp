#include "plan/space/space.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "plan/space/legal_points.h"
#include "plan/space/occupancy.h"
#include "plan/spec/limits.h"

namespace launchtune {
namespace {

/// Larger blocks cannot launch, but get a row that says so. This bound only keeps their products
/// within int64.
constexpr std::int64_t kLargestBlockSide = 1 << 20;

/// Past a few waves, a grid behaves like one with a thread for each item.
constexpr std::array<std::optional<int>, 5> kAutomaticWaves{std::nullopt, 1, 2, 4, 16};

template <class T>
void drop_repeats(std::vector<T>& items) {
  std::set<T> seen;
  std::erase_if(items, [&](const T& item) { return !seen.insert(item).second; });
}

Datum datum_of(const Choice& choice) {
  if (const auto* whole = std::get_if<std::int64_t>(&choice.value);
      whole != nullptr && std::to_string(*whole) == choice.text)
    return *whole;
  if (const auto* real = std::get_if<double>(&choice.value);
      real != nullptr && to_text(Datum(*real)) == choice.text)
    return *real;
  return choice.text;
}

/// Appends a Space, with no candidates yet, for each combination of these problem names' values.
void add_problems(const KernelSpec& kernel, const std::vector<Axis>& axes, const GpuLimits& gpu,
                  std::vector<Space>& spaces) {
  std::vector<Space> partial{{.kernel = &kernel, .bindings = device_bindings(kernel, gpu)}};
  for (const Axis& axis : axes) {
    std::vector<Space> longer;
    for (const Space& space : partial) {
      for (const Choice& choice : expand_choices(axis.values, space.bindings)) {
        if (spaces.size() + longer.size() >= kMostSweeps) {
          throw InputError(axis.values[0].where,
                           fmt::format("the run would have more than {} sweeps", kMostSweeps),
                           "List fewer problem sizes. Several lists make their product; a list of "
                           "maps does not.");
        }
        const Value value = as_whole(choice.value) ? Value(*as_whole(choice.value))
                                                   : choice.value;  // 1e6 is 1000000
        longer.push_back(space);
        longer.back().bindings[axis.slot] = value;
        longer.back().problem.emplace_back(axis.name, datum_of({value, to_text(value)}));
      }
    }
    partial = std::move(longer);
  }
  for (Space& space : partial) {
    const auto same = [&](const Space& other) {
      return other.kernel == &kernel && other.problem == space.problem;
    };
    if (std::ranges::none_of(spaces, same)) spaces.push_back(std::move(space));
  }
}

std::vector<std::int64_t> block_sides(const Series& series, const Bindings& bindings) {
  std::vector<std::int64_t> sides;
  for (const SeriesItem& item : series) {
    const auto more = expand_integers(item, bindings, "a block size", 1, kLargestBlockSide,
                                      "Give a whole number from 1 to 1024.");
    sides.insert(sides.end(), more.begin(), more.end());
    check_candidate_count(static_cast<double>(sides.size()), item.where);
  }
  if (sides.empty()) sides.push_back(1);
  return sides;
}

/// Repeats are still among them.
std::vector<Dim3> blocks_of(const KernelSpec& kernel, const Bindings& bindings) {
  std::vector<Dim3> blocks;
  if (kernel.sweep.automatic_blocks) {
    const bool by_threads = kernel.launch.counts_threads && !kernel.launch.extent.empty();
    blocks =
        automatic_blocks(by_threads ? kernel.launch.extent.size() : kernel.baseline.block.size());
  }
  for (const BlockGroup& group : kernel.sweep.blocks) {
    const auto xs = block_sides(group[0], bindings);
    const auto ys = block_sides(group[1], bindings);
    const auto zs = block_sides(group[2], bindings);
    check_candidate_count(static_cast<double>(blocks.size() + xs.size() * ys.size() * zs.size()),
                          kernel.sweep.where);
    for (const std::int64_t x : xs) {
      for (const std::int64_t y : ys) {
        for (const std::int64_t z : zs) blocks.push_back({x, y, z});
      }
    }
  }
  return blocks;
}

std::vector<int> values_on(const IntegerAxis& axis, const SeriesItem& item,
                           const Bindings& bindings) {
  const std::vector<std::int64_t> values = expand_integers(
      item, bindings, axis.key, axis.least, axis.most,
      fmt::format("Give {} to {}, or `none`. {}", axis.least, axis.most, axis.advice));
  return {values.begin(), values.end()};
}

/// The lists whose product a Space's candidates come from.
struct Product {
  std::vector<Dim3> blocks;
  std::vector<BuiltInAxes> options;  ///< Register limits and launch attributes, with no block.
  /// The values of `min_blocks` that only `auto` gives. Each goes only with the blocks for which it
  /// is a step.
  std::set<int> automatic_bounds;
};

/// The caps of a series. An empty one stands for no cap.
std::vector<std::optional<int>> caps_in(const Series& series, const IntegerAxis& axis,
                                        const Bindings& bindings, const GpuLimits& gpu) {
  std::vector<std::optional<int>> caps;
  for (const SeriesItem& item : series) {
    if (item.kind == SeriesItem::Kind::none || item.kind == SeriesItem::Kind::automatic)
      caps.emplace_back();
    if (item.kind == SeriesItem::Kind::automatic) {
      std::ranges::copy(caps_at_occupancy_steps(gpu), std::back_inserter(caps));
    } else if (item.kind != SeriesItem::Kind::none) {
      std::ranges::copy(values_on(axis, item, bindings), std::back_inserter(caps));
    }
  }
  return caps;
}

std::optional<int> baseline_value(const IntegerAxis& axis, const Space& space) {
  const std::map<std::string, Expression>& values = space.kernel->baseline.values;
  const auto given = values.find(axis.key);
  if (given == values.end()) return std::nullopt;
  const SeriesItem item{SeriesItem::Kind::value, given->second.where(), {given->second}};
  return values_on(axis, item, space.bindings)[0];
}

void add_caps(const Space& space, const GpuLimits& gpu, Product& product) {
  const SweepSpec& sweep = space.kernel->sweep;
  for (const std::optional<int> cap : caps_in(sweep.caps, kCapAxis, space.bindings, gpu))
    product.options.push_back({.maxrregcount = cap, .over_bounds = cap && sweep.override_bounds});
  // The file keeps the cap that it is shipped with, for the sake of its other kernels.
  for (const std::optional<int> cap : caps_in(sweep.maxnreg, kMaxnregAxis, space.bindings, gpu))
    product.options.push_back({.maxrregcount = baseline_value(kCapAxis, space), .maxnreg = cap});
}

void add_bounds(const SweepSpec& sweep, const Bindings& bindings, Product& product) {
  std::set<int> listed;
  for (const SeriesItem& item : sweep.min_blocks) {
    if (item.kind == SeriesItem::Kind::none || item.kind == SeriesItem::Kind::automatic)
      product.options.emplace_back();
    if (item.kind == SeriesItem::Kind::automatic) {
      for (int blocks = 1; blocks <= kMinBlocksAxis.most; ++blocks) {
        product.options.push_back({.min_blocks = blocks});
        product.automatic_bounds.insert(blocks);
      }
    } else if (item.kind != SeriesItem::Kind::none) {
      for (const int blocks : values_on(kMinBlocksAxis, item, bindings)) {
        product.options.push_back({.min_blocks = blocks});
        listed.insert(blocks);
      }
    }
  }
  for (const int blocks : listed) product.automatic_bounds.erase(blocks);
}

/// Combines the options so far with each value of each launch attribute that is swept.
void add_attributes(const SweepSpec& sweep, const Bindings& bindings, Product& product) {
  for (const IntegerAxis& axis : launch_attributes()) {
    const auto swept = sweep.attributes.find(axis.key);
    if (swept == sweep.attributes.end()) continue;
    std::vector<std::optional<int>> values;
    for (const SeriesItem& item : swept->second) {
      if (item.kind == SeriesItem::Kind::none) {
        values.emplace_back();
      } else if (item.kind == SeriesItem::Kind::automatic) {
        values.insert(values.end(), kAutomaticWaves.begin(), kAutomaticWaves.end());
      } else {
        std::ranges::copy(values_on(axis, item, bindings), std::back_inserter(values));
      }
    }
    drop_repeats(values);

    std::vector<BuiltInAxes> combined;
    for (const std::optional<int> value : values) {
      for (const BuiltInAxes& earlier : product.options)
        combined.emplace_back(earlier).*axis.value = value;
    }
    product.options = std::move(combined);
  }
}

/// For each block, the resident blocks at each step of occupancy.
std::set<std::pair<Dim3, int>> steps_of(const std::vector<Dim3>& blocks, const GpuLimits& gpu) {
  std::set<std::pair<Dim3, int>> steps;
  for (const int cap : caps_at_occupancy_steps(gpu)) {
    for (const Dim3& block : blocks) {
      // A block that is too large keeps one row, which says so.
      const bool fits = !shape_obstacle(block, {1, 1, 1});
      steps.emplace(block, fits ? model_residency(gpu, {cap}, block, 0).blocks_per_sm : 1);
    }
  }
  return steps;
}

Candidate baseline_of(Space& space) {
  const BaselineSpec& spec = space.kernel->baseline;
  Candidate baseline{{evaluate_block(spec.block, space.bindings)}};
  for (const IntegerAxis& axis : kIntegerAxes) baseline.*axis.value = baseline_value(axis, space);

  for (std::size_t i = 0; i < spec.parameters.size(); ++i) {
    const Choice choice =
        spec.parameters[i] ? expand_choice(*spec.parameters[i], space.bindings) : Choice();
    space.baseline_parameters.push_back(choice);
    const std::vector<Choice>& swept = space.parameter_values[i];
    const auto found = std::ranges::find(swept, choice.value, &Choice::value);
    if (found == swept.end()) baseline.parameters = Candidate::kBaselineParameters;
    if (baseline.parameters != Candidate::kBaselineParameters) {
      baseline.parameters = baseline.parameters * swept.size() + (found - swept.begin());
    }
  }
  return baseline;
}

std::size_t place_of_parameters(const Space& space, const Settings& wanted) {
  const std::vector<Axis>& axes = space.kernel->sweep.parameters;
  bool found = wanted.size() == axes.size();
  std::size_t place = 0;
  for (std::size_t i = 0; found && i < axes.size(); ++i) {
    const std::vector<Choice>& values = space.parameter_values[i];
    const auto value = std::ranges::find_if(values, [&](const Choice& choice) {
      return std::ranges::count(wanted, std::pair(axes[i].name, datum_of(choice))) > 0;
    });
    found = value != values.end();
    place = place * values.size() + (value - values.begin());
  }
  if (found) return place;
  throw InputError(
      space.kernel->sweep.where,
      fmt::format("the winner of {} has {}, which these parameters do not give",
                  printable(space.kernel->name),
                  wanted.empty() ? "no parameters" : printable(to_text(wanted))),
      "Put its values back into `sweep.parameters`, or tune again with `launchtune run`.");
}

/// The parameters, and then the block.
std::vector<Factor> factors_of(const Space& space, const std::vector<Dim3>& blocks) {
  std::vector<Factor> factors;
  for (const Axis& axis : space.kernel->sweep.parameters) {
    Factor factor{{axis.slot}};
    for (const Choice& choice : space.parameter_values[factors.size()])
      factor.values.push_back(choice.value);
    factors.push_back(std::move(factor));
  }
  Factor& sides =
      factors.emplace_back(Factor{{kSlotBlock, kSlotBlock + 1, kSlotBlock + 2, kSlotBlockThreads}});
  for (const Dim3& block : blocks)
    sides.values.insert(sides.values.end(), {block[0], block[1], block[2], volume(block)});
  return factors;
}

/// `earlier` is how many candidates the run has so far.
void add_candidates(Product product, const GpuLimits& gpu, std::size_t earlier, Space& space) {
  drop_repeats(product.blocks);
  const auto steps =
      steps_of(product.automatic_bounds.empty() ? std::vector<Dim3>() : product.blocks, gpu);
  const std::vector<Expression>& conditions = space.kernel->sweep.conditions;
  const std::vector<std::size_t> points =
      legal_points(factors_of(space, product.blocks), conditions, space.bindings, kMostCandidates);
  check_candidate_count(static_cast<double>(points.size()), space.kernel->sweep.where);
  const std::size_t blocks = product.blocks.size();
  for (auto first = points.begin(), end = first; first != points.end(); first = end) {
    end = std::lower_bound(first, points.end(), (*first / blocks + 1) * blocks);
    for (const BuiltInAxes& options : product.options) {
      const bool automatic =
          options.min_blocks && product.automatic_bounds.contains(*options.min_blocks);
      for (auto point = first; point != end; ++point) {
        Candidate candidate{options, *point / blocks};
        candidate.block = product.blocks[*point % blocks];
        if (!automatic || steps.contains({candidate.block, *options.min_blocks}))
          space.candidates.push_back(candidate);
      }
      check_candidate_count(static_cast<double>(earlier + space.candidates.size()),
                            space.kernel->sweep.where);
    }
  }
  if (space.candidates.empty()) {
    throw InputError(conditions.at(0).where(),
                     fmt::format("the conditions leave no candidate{}{}",
                                 space.problem.empty() ? "" : " at ", to_text(space.problem)),
                     "Loosen them, or widen the lists. All conditions must hold at once.");
  }
  const Candidate baseline = baseline_of(space);
  space.baseline = std::ranges::find(space.candidates, baseline) - space.candidates.begin();
  if (space.baseline < space.candidates.size()) return;
  space.candidates.insert(space.candidates.begin(), baseline);
  space.baseline = 0;
}

}  // namespace

std::vector<Dim3> automatic_blocks(std::size_t dimensions) {
  std::vector<Dim3> blocks;
  if (dimensions == 1) {
    for (std::int64_t x = kWarpSize; x <= kMostThreadsPerBlock; x += kWarpSize)
      blocks.push_back({x, 1, 1});
    return blocks;
  }
  for (std::int64_t x = 8; x <= 256; x *= 2) {
    for (std::int64_t y = 1; y <= 32; y *= 2) {
      for (std::int64_t z = 1; z <= (dimensions == 3 ? 16 : 1); z *= 2) {
        if (x * y * z >= kWarpSize && x * y * z <= kMostThreadsPerBlock)
          blocks.push_back({x, y, z});
      }
    }
  }
  return blocks;
}

Bindings device_bindings(const KernelSpec& kernel, const GpuLimits& gpu) {
  Bindings bindings(kernel.scope.size());
  if (gpu.sms > 0) bindings[kSlotSms] = std::int64_t{gpu.sms};
  bindings[kSlotArch] = std::int64_t{10 * gpu.major + gpu.minor};
  bindings[kSlotThreadsPerSm] = std::int64_t{gpu.threads_per_sm};
  bindings[kSlotSharedPerSm] = std::int64_t{gpu.shared_per_sm};
  bindings[kSlotSharedPerBlock] = std::int64_t{gpu.shared_per_block};
  bindings[kSlotWarpSize] = std::int64_t{kWarpSize};
  return bindings;
}

void bind_block(const Dim3& block, Bindings& bindings) {
  for (std::size_t axis = 0; axis < 3; ++axis) bindings[kSlotBlock + axis] = block.at(axis);
  bindings[kSlotBlockThreads] = volume(block);
}

std::vector<const Choice*> Space::choices(const Candidate& candidate) const {
  std::vector<const Choice*> chosen(parameter_values.size());
  std::size_t rest = candidate.parameters;
  for (std::size_t i = chosen.size(); i-- > 0;) {
    const std::vector<Choice>& values = parameter_values[i];
    chosen[i] = candidate.parameters == Candidate::kBaselineParameters
                    ? &baseline_parameters[i]
                    : &values[rest % values.size()];
    rest /= values.size();
  }
  return chosen;
}

Configuration Space::configuration(const Candidate& candidate) const {
  Settings named;
  const std::vector<const Choice*> chosen = choices(candidate);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (!std::holds_alternative<std::monostate>(chosen[i]->value))
      named.emplace_back(kernel->sweep.parameters[i].name, datum_of(*chosen[i]));
  }
  return {candidate, std::move(named)};
}

Bindings Space::bind(const Candidate& candidate) const {
  Bindings bound = bindings;
  bind_block(candidate.block, bound);
  const std::vector<const Choice*> chosen = choices(candidate);
  for (std::size_t i = 0; i < chosen.size(); ++i)
    bound[kernel->sweep.parameters[i].slot] = chosen[i]->value;
  return bound;
}

SpelledValues Space::spell(const Candidate& candidate) const {
  SpelledValues spellings;
  const std::vector<const Choice*> chosen = choices(candidate);
  for (std::size_t i = 0; i < chosen.size(); ++i)
    spellings[kernel->sweep.parameters[i].slot] = chosen[i]->text;
  return spellings;
}

void prepare_search(Space& space) {
  const Budget& budget = space.kernel->sweep.search.budget;
  if (!budget.is_set() || budget.evaluations >= space.candidates.size()) return;
  const Candidate baseline = space.candidates[space.baseline];
  space.pool = std::exchange(space.candidates, {baseline});
  space.baseline = 0;
  std::erase_if(space.pool, [&](const Candidate& each) {
    return each == baseline || shape_obstacle(each.block, {1, 1, 1});
  });
  space.pool.insert(space.pool.begin(), baseline);
}

void narrow(Space& space, const Configuration* stored) {
  const Candidate baseline = space.candidates[space.baseline];
  space.candidates = {baseline};
  space.baseline = 0;
  if (stored == nullptr) return;
  Candidate candidate{*stored, baseline.parameters};
  if (space.configuration(candidate) != *stored)
    candidate.parameters = place_of_parameters(space, stored->parameters);
  if (candidate != baseline) space.candidates.push_back(candidate);
}

Dim3 evaluate_block(const std::vector<Expression>& sizes, const Bindings& bindings) {
  Dim3 block{1, 1, 1};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    block.at(axis) = sizes[axis].integer(bindings, "a block size", 1, kMostThreadsPerBlock);
  }
  return block;
}

Space baseline_space(const KernelSpec& kernel, const GpuLimits& gpu) {
  std::vector<Space> spaces;
  add_problems(kernel, kernel.problems.at(0), gpu, spaces);
  Space space = std::move(spaces.at(0));
  for (const Axis& axis : kernel.sweep.parameters)
    space.parameter_values.push_back(expand_choices(axis.values, space.bindings));
  space.candidates = {baseline_of(space)};
  return space;
}

std::vector<Space> enumerate_spaces(const Spec& spec, const GpuLimits& gpu) {
  std::vector<Space> spaces;
  for (const KernelSpec& kernel : spec.kernels) {
    for (const std::vector<Axis>& axes : kernel.problems) add_problems(kernel, axes, gpu, spaces);
  }

  // What has no conditions is counted before anything is enumerated, so that too large a run is
  // refused at once.
  std::vector<Product> products;
  double total = 0;
  for (Space& space : spaces) {
    const KernelSpec& kernel = *space.kernel;
    Product product{blocks_of(kernel, space.bindings)};
    add_caps(space, gpu, product);
    add_bounds(kernel.sweep, space.bindings, product);
    drop_repeats(product.options);
    add_attributes(kernel.sweep, space.bindings, product);
    auto count = static_cast<double>(product.blocks.size() * product.options.size());
    const auto check_count = [&](const Location& where) {
      if (kernel.sweep.conditions.empty() || count > kLargestProduct)
        check_candidate_count(total + count, where);
    };
    for (const Axis& axis : kernel.sweep.parameters) {
      space.parameter_values.push_back(expand_choices(axis.values, space.bindings));
      count *= static_cast<double>(space.parameter_values.back().size());
      check_count(axis.values[0].where);
    }
    check_count(kernel.sweep.where);
    if (kernel.sweep.conditions.empty()) total += count;
    products.push_back(std::move(product));
  }
  for (std::size_t i = 0, earlier = 0; i < spaces.size(); earlier += spaces[i++].candidates.size())
    add_candidates(std::move(products[i]), gpu, earlier, spaces[i]);
  return spaces;
}

}  // namespace launchtune
