#include "project/capture/host/trials.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/scalar_bits.h"
#include "base/text.h"
#include "project/capture/host/changes.h"
#include "project/capture/host/rule_search.h"
#include "project/capture/host/trimming.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

constexpr int kReplays = 3;
/// Other code may stand for the program's if its time is within this share.
constexpr double kSameTime = 0.03;
constexpr std::size_t kMostNudgeTrials = 32;
constexpr std::size_t kMostPoisonTrials = 8;

using Regions = std::vector<Region*>;

class Prover {
 public:
  Prover(Draft& draft, const TrialOptions& options, WorkerHandle& worker, BuildQueue& queue)
      : draft_(draft),
        folder_(draft.snapshot.folder),
        options_(options),
        worker_(worker),
        queue_(queue) {}

  void prove(const std::vector<DraftSource>& sources) {
    ignore_named();
    reproduce();
    std::string proven = config_text(draft_, "draft");
    if (find_idle_outputs()) load();
    if (outputs().empty()) {
      throw Refusal(
          "the launch writes nothing that can be checked, so a wrong configuration could win",
          "Choose another launch with --launch.");
    }
    if (adopt_first_of(sources)) proven = config_text(draft_, "draft");
    draft_.snapshot.tell(options_.feedback, "finding which outputs are only written");
    poison_outputs();
    if (config_text(draft_, "draft") != proven) {
      load();
      if (const std::string fault = replay_->fault(kReplays); !fault.empty())
        throw not_reproduced(fault);
    }
    Experiments experiments(draft_, *replay_, queue_);
    if (options_.rule_patience_s > 0) {
      infer_launch_rule(draft_, experiments, options_.rule_patience_s, options_.feedback);
    } else {
      draft_.blocks = {draft_.snapshot.launch.block};
    }
    back_up_weak_outputs();
  }

 private:
  template <class Wanted>
  Regions regions_where(Wanted wanted) {
    Regions found;
    for (Region& region : draft_.snapshot.regions) {
      if (std::invoke(wanted, region)) found.push_back(&region);
    }
    return found;
  }
  Regions outputs() { return regions_where(&Region::is_checked_output); }
  void load() { replay_ = std::make_unique<Replay>(draft_, worker_, queue_); }

  static Refusal not_reproduced(const std::string& fault) {
    return {"a replay does not reproduce the launch: " + fault,
            "If the kernel sums in varying order, give --tolerance, such as 1e-3. If one buffer "
            "differs from run to run, give --ignore and its name. Otherwise it has a race, or it "
            "uses what an earlier kernel put on the device heap, a function pointer or memory that "
            "no pointer leads to."};
  }

  void ignore_named() {
    std::vector<std::string> names;
    for (const Region* region : outputs()) names.push_back(region->name);
    for (const std::string& name : options_.ignored) {
      const Regions named = regions_where([&](const Region& each) { return each.name == name; });
      for (Region* region : named) region->checked = false;
      draft_.warnings.push_back(
          named.empty()
              ? fmt::format("--ignore {} named no buffer. {}", quote(name), suggest(name, names))
              : fmt::format("The capture was told not to check {}.", printable(name)));
    }
  }

  void set_tolerance(Region& output) {
    output.tolerance.reset();
    if (!is_floating(output.scalar)) return;
    output.typical = typical_magnitude(folder_, output);
    if (options_.tolerance)
      output.tolerance = {*options_.tolerance * output.typical, *options_.tolerance};
  }

  bool guess_types(Scalar scalar) {
    const Regions likely = regions_where([&](const Region& each) {
      return each.is_checked_output() && each.typing != Region::Typing::declared &&
             looks_like(scalar, folder_, each);
    });
    for (Region* output : likely) {
      output->scalar = scalar;
      output->typing = Region::Typing::guessed;
      set_tolerance(*output);
    }
    return !likely.empty();
  }

  /// An output of unknown type is held to its bits, unless the captured launch itself cannot meet
  /// that.
  std::string fault_under_any_types() {
    const std::vector<Region> exact = draft_.snapshot.regions;
    load();
    std::string first = replay_->fault(kReplays);
    if (first.empty()) return "";
    for (const Scalar scalar : {Scalar::f32, Scalar::f64}) {
      if (!guess_types(scalar)) continue;
      load();
      if (replay_->fault(kReplays).empty()) return "";
    }
    draft_.snapshot.regions = exact;
    return first;
  }

  void reproduce() {
    for (Region* output : outputs()) set_tolerance(*output);
    Snapshot& snapshot = draft_.snapshot;
    snapshot.tell(options_.feedback, "replaying the launch");
    const std::uint64_t reachable = snapshot.bytes();
    if (trim_pools(snapshot, [&] { return fault_under_any_types().empty(); })) {
      options_.feedback.notice(
          fmt::format("the launch needs at most {} of the {}, so the rest is left out",
                      describe_bytes(snapshot.bytes()), describe_bytes(reachable)));
    } else if (const std::string fault = fault_under_any_types(); !fault.empty()) {
      throw not_reproduced(fault);
    }
  }

  /// Why the draft's source cannot stand for the program's code, or "".
  std::string objection() {
    try {
      if (const std::string fault = fault_under_any_types(); !fault.empty())
        return "its code gives another result: " + fault;
      if (draft_.source->same_code) return "";
      const auto [own_us, captured_us, resolution_us] =
          replay_->time_beside_captured(draft_.snapshot);
      if (std::abs(own_us - captured_us) <= kSameTime * captured_us + resolution_us) return "";
      return fmt::format("its code takes {}, and the program's {}", describe_time(own_us),
                         describe_time(captured_us));
    } catch (const InputError& error) {
      return replace_all(error.what(), folder_.parent_path().string() + "/", "");
    } catch (const DeviceLost& lost) {
      return lost.what();
    }
  }

  /// After a device link, the program's module also has those of files that the source does not
  /// need.
  void leave_out_other_files_variables() {
    std::erase_if(draft_.snapshot.regions, [&](const Region& region) {
      return region.variable && region.after.empty() &&
             std::ranges::count(draft_.source->variables, region.variable->name, &Variable::name) ==
                 0;
    });
  }

  bool adopt_first_of(const std::vector<DraftSource>& sources) {
    for (const DraftSource& source : sources) {
      const std::vector<Region> regions = draft_.snapshot.regions;
      draft_.source = source;
      leave_out_other_files_variables();
      const std::string name = source.is_ptx ? "the program's PTX" : source.head.source;
      const std::string why_not = objection();
      if (why_not.empty() && !source.same_code) {
        draft_.warnings.push_back(fmt::format(
            "The baseline is not quite what you ship: {} compiles to different code than the "
            "program ran ({} registers, against {}), though with the same output and time. Build "
            "for this GPU's architecture with this toolkit{}.",
            printable(name), source.registers, draft_.snapshot.launch.registers,
            source.is_ptx ? "" : ", and give the build's flags with --database or --nvcc-flags"));
      }
      if (why_not.empty()) return true;
      draft_.warnings.push_back(source_left_out(name, why_not));
      draft_.snapshot.regions = regions;
      draft_.source.reset();
    }
    if (!sources.empty()) load();
    return false;
  }

  /// In a program that repeats its work, an output already holds its result, and looks like an
  /// input. Each is tried by itself, since a copy of one altered buffer to another would not show.
  bool find_idle_outputs() {
    const Regions unchanged =
        regions_where([](const Region& each) { return each.after.empty() && each.may_be_written; });
    std::vector<std::vector<std::size_t>> trials(std::min(unchanged.size(), kMostNudgeTrials));
    for (std::size_t i = 0; i < unchanged.size(); ++i)
      trials[i % trials.size()].push_back(replay_->place_of(*unchanged[i]));
    std::vector<std::size_t> written;
    for (const std::vector<std::size_t>& trial : trials)
      std::ranges::copy(replay_->find_written(trial), std::back_inserter(written));
    for (Region* region : unchanged) {
      if (std::ranges::count(written, replay_->place_of(*region)) == 0) continue;
      region->after = region->before;
      set_tolerance(*region);
    }
    return !written.empty();
  }

  /// Makes these outputs write-only if the launch gives the same result with them poisoned.
  bool try_poison(const Regions& group) {
    const BufferSet usual = replay_->buffer_set();
    BufferSet trial = usual;
    for (const Region* output : group)
      trial.buffers[replay_->place_of(*output)].access = Access::write;
    replay_->use(trial);
    const auto merged_file = [](const Region& output) { return "written-" + output.before; };
    const bool whole = replay_->fault().empty();
    const auto all_changed = [&](const Region* output) {
      return visible_changes(folder_, *output) == output->count();
    };
    const bool in_part = !whole && !std::ranges::all_of(group, all_changed) &&
                         std::ranges::all_of(group, [&](const Region* output) {
                           const fs::path replayed = folder_.parent_path() / "replayed.bin";
                           const fs::path merged = folder_ / merged_file(*output);
                           trial.buffers[replay_->place_of(*output)].expected.path = merged;
                           return replay_->dump(*output, replayed) &&
                                  merge_unwritten(folder_, *output, replayed, merged);
                         });
    if (in_part) replay_->use(trial);
    if (!whole && !(in_part && replay_->fault().empty())) {
      replay_->use(usual);
      return false;
    }
    for (Region* output : group) {
      if (in_part) output->after = merged_file(*output);
      output->before.clear();
    }
    return true;
  }

  void poison_outputs() {
    const Regions all = outputs();
    if (try_poison(all) || all.size() == 1) return;
    for (std::size_t i = 0; i < std::min(all.size(), kMostPoisonTrials); ++i) try_poison({all[i]});
  }

  /// Where a launch changes little of what it updates in place, a block that skips the rest would
  /// pass. So the blocks are also compared on random values.
  void back_up_weak_outputs() {
    const auto threads = static_cast<std::uint64_t>(volume(draft_.snapshot.launch.grid) *
                                                    volume(draft_.snapshot.launch.block));
    const Regions weak = regions_where([&](const Region& each) {
      return each.is_checked_output() && !each.before.empty() &&
             2 * visible_changes(folder_, each) < std::min(each.count(), threads);
    });
    const bool compares = !weak.empty() && draft_.blocks.size() != 1;
    if (compares) load();  // with the rule and the blocks that were found
    const auto agreement = compares ? compare_on_random_values(weak) : std::nullopt;
    if (agreement && agreement->wrong > 0) {
      draft_.blocks = agreement->blocks;
      draft_.warnings.push_back(fmt::format(
          "{} left out of the sweep, since they gave wrong results on random data{}.",
          counted(agreement->wrong, "block"),
          agreement->blocks.size() == 1 ? ": the kernel appears to assume its block size" : ""));
    }
    if (weak.size() < outputs().size()) return;
    draft_.warnings.push_back(fmt::format(
        "The captured launch is a weak test: it changes only {} of the {} values of {}{}. A launch "
        "that changes more, as --launch costliest may give, is a better one.",
        visible_changes(folder_, *weak[0]), weak[0]->count(), weak[0]->name,
        agreement ? ", so the blocks were also compared on random data" : ""));
  }

  std::optional<Replay::Agreement> compare_on_random_values(const Regions& weak) {
    BufferSet trial = replay_->buffer_set();
    bool any = false;
    for (const Region* output : weak) {
      const bool may_be_floats =
          output->typing == Region::Typing::unknown && output->scalar == Scalar::u32;
      if (!may_be_floats && !is_floating(output->scalar)) continue;
      const auto end_of_range = [&](float end) {
        return may_be_floats ? same_bits<std::uint32_t>(end) : double{end};
      };
      const std::size_t place = replay_->place_of(*output);
      trial.buffers[place].fill = {Fill::Kind::uniform, "", end_of_range(1), end_of_range(2),
                                   place};
      any = true;
    }
    if (!any) return std::nullopt;
    for (Buffer& buffer : trial.buffers) buffer.expected = {};
    replay_->use(trial);
    return replay_->compare_blocks();
  }

  Draft& draft_;
  const fs::path& folder_;
  const TrialOptions& options_;
  WorkerHandle& worker_;
  BuildQueue& queue_;
  std::unique_ptr<Replay> replay_;
};

}  // namespace

void prove(Draft& draft, const std::vector<DraftSource>& sources, const TrialOptions& options,
           WorkerHandle& worker, BuildQueue& queue) {
  Prover(draft, options, worker, queue).prove(sources);
}

std::string source_left_out(const std::string& source, const std::string& why) {
  return fmt::format(
      "The capture could not use {}: {}. Give the build's flags with --database or --nvcc-flags.",
      printable(source), printable(why));
}

}  // namespace launchtune
