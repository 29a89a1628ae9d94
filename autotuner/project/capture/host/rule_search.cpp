#include "project/capture/host/rule_search.h"

#include <fmt/core.h>

#include <bit>

#include "base/stopwatch.h"
#include "base/text.h"
#include "project/capture/host/followers.h"
#include "project/capture/host/grid_freedom.h"
#include "project/capture/host/size_ties.h"
#include "project/capture/host/trial_blocks.h"

namespace launchtune {
namespace {

/// No further rule of a kind is begun after the caller's patience, plus so many launches.
constexpr double kRulePatienceLaunches = 100;
/// A kernel that overruns its shared memory by this much is sure to fault.
constexpr std::int64_t kEvidentOverrunBytes = 2048;
/// Of the grid rules, those that an argument or a macro is tried with.
constexpr std::size_t kLikeliestRules = 2;

struct TriedRule {
  LaunchRule rule;
  std::vector<Launch> passed;
  std::size_t launchable = 0;
  std::int64_t threads = 0;  ///< Of all its launches.
  bool is_weak = false;

  [[nodiscard]] std::vector<Dim3> blocks() const {
    std::vector<Dim3> all(passed.size());
    std::ranges::transform(passed, all.begin(), &Launch::block);
    return all;
  }
};

std::int64_t threads_of(const Launch& launch) { return volume(launch.grid) * volume(launch.block); }

bool has_same_followers(const LaunchRule& one, const LaunchRule& other) {
  return one.arguments == other.arguments && one.macros == other.macros && one.entry == other.entry;
}

class RuleSearch {
 public:
  RuleSearch(const Draft& draft, Experiments& experiments, double patience_s)
      : draft_(draft),
        launch_(draft.snapshot.launch),
        experiments_(experiments),
        patience_s_(patience_s),
        blocks_(trial_blocks(launch_.block)),
        grid_rules_(grid_rules(launch_)) {}

  /// The rule that passes on the most blocks, with the fewest threads. A simpler one goes first.
  std::optional<TriedRule> find() {
    for (const LaunchRule& rule : grid_rules_) consider(rule);
    // An argument cannot make a block launchable, but a macro can.
    if (!is_settled() && !(best_ && best_->passed.size() == best_->launchable))
      consider_with(with_following_argument);
    if (!is_settled()) consider_with(with_following_macro);
    if (best_ && launch_.shared_bytes > 0) narrow_shared_bytes();
    return best_;
  }

  [[nodiscard]] std::string what_was_tried() const {
    std::vector<std::string> blocks(blocks_.size());
    std::ranges::transform(blocks_, blocks.begin(), describe_block);
    if (!has_launched_)
      return fmt::format("it cannot be launched with blocks of {}", join(blocks, ", "));
    std::vector<std::string> rules;
    rules.reserve(grid_rules_.size() + 2);
    for (const LaunchRule& rule : grid_rules_) rules.push_back(rule.description);
    if (followers_ > 0)
      rules.push_back(counted(followers_, "way") +
                      " for an argument or a macro to follow the block");
    if (has_left_some_out_) rules.emplace_back("time ran out before the rest");
    return fmt::format(
        "the kernel appears to assume its block size. No rule held for blocks of {}. Tried: {}{}",
        join(blocks, ", "), join(rules, "; "),
        draft_.source && draft_.source->follows_macros
            ? ""
            : ". To try its macros, capture with --source and the build's flags");
  }

 private:
  /// A weak check would pass nearly any further rule.
  [[nodiscard]] bool is_settled() const {
    return best_ && (best_->passed.size() == blocks_.size() || best_->is_weak);
  }

  bool is_out_of_time() {
    const bool is_out =
        watch_.seconds() > patience_s_ + kRulePatienceLaunches * 1e-6 * experiments_.captured_us();
    has_left_some_out_ = has_left_some_out_ || is_out;
    return is_out;
  }

  void consider_with(std::vector<LaunchRule> (*variants_of)(const LaunchRule&, const Draft&)) {
    watch_ = Stopwatch();
    for (std::size_t i = 0; i < kLikeliestRules; ++i) {
      for (const LaunchRule& rule : variants_of(grid_rules_.at(i), draft_)) {
        // Once a follower is found, it may still do with fewer threads under the other grid rule.
        if (is_settled() && !has_same_followers(rule, best_->rule)) continue;
        if (is_out_of_time()) return;
        ++followers_;
        consider(rule, is_settled());
      }
    }
  }

  /// Stops once fewer than `needed` blocks can pass.
  TriedRule check(const LaunchRule& rule,
                  const std::function<std::size_t(const TriedRule&)>& needed) {
    TriedRule tried{rule};
    std::vector<Launch> launches;
    for (std::optional<Launch>& launch : experiments_.launches_under(rule, blocks_)) {
      if (!launch) continue;
      tried.threads += threads_of(*launch);
      launches.push_back(std::move(*launch));
    }
    tried.launchable = launches.size();
    has_launched_ = has_launched_ || !launches.empty();
    // Too few threads only give a wrong result, and too many may cost a worker.
    std::ranges::stable_sort(launches, {}, threads_of);
    for (std::size_t i = 0;
         i < launches.size() && tried.passed.size() + launches.size() - i >= needed(tried); ++i) {
      if (experiments_.passes(launches[i])) tried.passed.push_back(launches[i]);
    }
    return tried;
  }

  void consider(const LaunchRule& rule, bool may_tie = true) {
    if (is_out_of_time()) return;
    const auto needed = [&](const TriedRule& tried) {
      return !best_ ? 1
                    : best_->passed.size() +
                          (may_tie && !best_->is_weak && tried.threads < best_->threads ? 0 : 1);
    };
    TriedRule tried = check(rule, needed);
    if (tried.passed.size() < needed(tried) || only_adds_threads(tried)) return;
    const Experiments::Audited audited = experiments_.audit(tried.passed);
    for (std::size_t i = tried.passed.size(); i-- > 0;) {
      if (!audited.passed[i])
        tried.passed.erase(tried.passed.begin() + static_cast<std::ptrdiff_t>(i));
    }
    tried.is_weak = audited.is_weak;
    if (tried.passed.size() >= needed(tried) && !only_adds_threads(tried)) best_ = std::move(tried);
  }

  /// A kernel that assumes its block may still be right with a larger one, whose other threads idle
  /// or repeat the work. That is no rule.
  bool only_adds_threads(const TriedRule& tried) {
    const std::int64_t own = threads_of(experiments_.captured());
    const auto shares_work = [&](const Launch& launch) { return 2 * threads_of(launch) < 3 * own; };
    if (std::ranges::any_of(tried.passed, shares_work)) return false;
    Dim3 half = launch_.block;
    *std::ranges::max_element(half) = std::max<std::int64_t>(std::ranges::max(half) / 2, 1);
    const std::optional<Launch> smaller = experiments_.launches_under(tried.rule, {half})[0];
    if (half != launch_.block && std::ranges::count(blocks_, half) == 0 && smaller &&
        experiments_.passes(*smaller))
      return false;
    return std::ranges::none_of(
        tried.passed, [&](const Launch& launch) { return experiments_.is_faster(launch); });
  }

  std::optional<TriedRule> with_shared_bytes(const std::string& expression) {
    LaunchRule rule = best_->rule;
    rule.shared_bytes = expression;
    TriedRule tried = check(rule, [&](const TriedRule&) { return best_->passed.size(); });
    tried.is_weak = best_->is_weak;
    if (tried.passed.size() < best_->passed.size()) return std::nullopt;
    return tried;
  }

  /// A small overrun may go unseen, so where the trials cannot tell, the rule keeps enough for
  /// either.
  void narrow_shared_bytes() {
    const SharedRules rules = shared_rules(launch_, draft_.snapshot.other_launches);
    const std::optional<TriedRule> fixed = with_shared_bytes(rules.fixed);
    const auto is_evident = [&](const Launch& launch) {
      return launch_.shared_bytes * volume(launch.block) / volume(launch_.block) -
                 launch_.shared_bytes >=
             kEvidentOverrunBytes;
    };
    if (fixed && std::ranges::any_of(fixed->passed, is_evident)) {
      best_ = fixed;
      return;
    }
    const bool is_whole = launch_.shared_bytes % volume(launch_.block) == 0;
    std::vector<std::string> others = rules.mixed;
    others.insert(is_whole ? others.begin() : others.end(), rules.proportional);
    for (const std::string& expression : fixed ? std::vector<std::string>() : others) {
      if (const std::optional<TriedRule> tried = with_shared_bytes(expression)) {
        best_ = tried;
        return;
      }
    }
  }

  const Draft& draft_;
  const SeenLaunch& launch_;
  Experiments& experiments_;
  double patience_s_;
  std::vector<Dim3> blocks_;
  std::vector<LaunchRule> grid_rules_;
  std::optional<TriedRule> best_;
  std::size_t followers_ = 0;
  bool has_launched_ = false;
  bool has_left_some_out_ = false;
  Stopwatch watch_;
};

/// Each block of a macro costs a compilation, and each that faults costs a worker.
bool needs_powers_of_two(const LaunchRule& rule, const Dim3& own, Experiments& experiments) {
  if (!rule.macros.empty() || !rule.entry.empty()) return true;
  if (dimensions_of(own) > 1 || !std::has_single_bit(static_cast<std::uint64_t>(own[0])))
    return false;
  const std::optional<Launch> odd = experiments.launches_under(
      rule, {{std::max<std::int64_t>(own[0] / 4, kWarpSize) * 3, 1, 1}})[0];
  return odd && !experiments.passes(*odd);
}

/// A block that is changed without these gives a wrong result, so every run says them.
std::string warning_for(const LaunchRule& rule, const LaunchRule& usual) {
  if (rule.description == usual.description) return "";
  return fmt::format("Another block is right only under the rule that the capture found: {}.",
                     rule.description);
}

}  // namespace

void infer_launch_rule(Draft& draft, Experiments& experiments, double patience_s,
                       const Feedback& feedback) {
  const SeenLaunch& launch = draft.snapshot.launch;
  feedback.notice("finding how the launch follows its block");
  RuleSearch search(draft, experiments, patience_s);
  const bool is_fixed = draft.snapshot.facts.required_block.has_value();
  const std::optional<TriedRule> found = is_fixed ? std::nullopt : search.find();

  LaunchRule rule = found ? found->rule : grid_rules(launch)[0];
  std::vector<Dim3> blocks{launch.block};
  if (found) {
    rule.is_shown = !found->is_weak;
    blocks = blocks_to_sweep(launch.block, found->blocks(),
                             needs_powers_of_two(rule, launch.block, experiments));
    if (std::string warning = warning_for(rule, grid_rules(launch)[0]); !warning.empty())
      draft.warnings.push_back(std::move(warning));
    if (launch.grid[0] == 1)
      draft.warnings.emplace_back(
          "The captured grid is one block wide, so it cannot show whether grid.x follows the "
          "block. Check the rule against your host code, or capture a larger launch.");
  } else {
    rule.why_one_block = is_fixed ? "the kernel's code fixes its size, as __block_size__ does"
                                  : search.what_was_tried();
    if (launch.shared_bytes > 0) rule.shared_bytes = std::to_string(launch.shared_bytes);
  }
  if (!found || !found->is_weak) {
    rule.takes_any_grid = takes_any_grid(draft, rule, experiments);
    rule.clusters = clusters_that_pass(draft.snapshot, experiments);
  }
  draft.rule = with_sizes(rule, draft, found ? found->blocks() : std::vector<Dim3>(), experiments);
  draft.blocks = std::move(blocks);
}

}  // namespace launchtune
