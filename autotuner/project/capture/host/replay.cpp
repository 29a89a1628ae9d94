#include "project/capture/host/replay.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "plan/space/architecture.h"
#include "tune/suite.h"

namespace launchtune {
namespace {

/// The config sets its variables as it does those of `own`, whose symbols may differ.
Module captured_module(const Snapshot& snapshot, const Module& own) {
  Module module{.cubin = read_file(snapshot.folder / kCapturedCubin),
                .entry = snapshot.launch.symbol};
  for (const Variable& variable : variables(Elf(module.cubin))) {
    const auto same = std::ranges::find(own.variables, variable.name, &Module::Variable::name);
    if (same == own.variables.end()) continue;
    module.variables.push_back(*same);
    module.variables.back().symbol = variable.symbol;
  }
  return module;
}

}  // namespace

DraftPlan::DraftPlan(const Draft& draft, const GpuLimits& gpu, BuildQueue& queue) {
  const fs::path config = draft.snapshot.folder.parent_path() / "draft.yaml";
  write_file(config, config_text(draft, config));
  spec_ = load_spec({config});
  // Only the baseline's code is needed.
  SeriesItem cap{SeriesItem::Kind::none};
  const std::map<std::string, Expression>& own = spec_.kernels[0].baseline.values;
  if (own.contains(kCapAxis.key)) cap = {SeriesItem::Kind::value, {}, {own.at(kCapAxis.key)}};
  spec_.kernels[0].sweep.caps = {cap};
  spec_.kernels[0].sweep.maxnreg.clear();
  spec_.kernels[0].sweep.attributes.clear();
  std::optional<Shard> whole;
  plans_ = plan_sweeps(spaces_of(spec_, gpu, whole), gpu, architecture_name(gpu), queue);
}

Replay::Replay(const Draft& draft, WorkerHandle& worker, BuildQueue& queue)
    : planned_(draft, worker.device().info().limits, queue), plan_(planned_.plan()) {
  runner_.emplace(worker, plan_, measured_);
}

std::size_t Replay::place_of(const Region& region) const {
  return std::ranges::find(buffer_set().buffers, region.name, &Buffer::name) -
         buffer_set().buffers.begin();
}

void Replay::use(BufferSet buffer_set) { runner_->use(std::move(buffer_set)); }

std::string Replay::fault(int times) {
  has_outputs_ = false;
  if (runner_->has_failed(plan_.baseline())) return runner_->why_failed(plan_.baseline());
  try {
    Outcome outcome;
    for (int i = 0; i < times && outcome.result == Outcome::Result::passed; ++i)
      outcome = runner_->check_launch(baseline());
    has_outputs_ = !outcome.spoiled;
    return outcome.reason;
  } catch (const DeviceLost& lost) {
    return lost.what();
  }
}

bool Replay::dump(const Region& region, const fs::path& file) {
  if (has_outputs_) runner_->dump(place_of(region), file);
  return has_outputs_;
}

std::vector<std::size_t> Replay::find_written(const std::vector<std::size_t>& buffers) {
  try {
    return runner_->find_written(baseline(), buffers);
  } catch (const DeviceLost&) {
    return {};
  }
}

Replay::Times Replay::time_beside_captured(const Snapshot& snapshot) {
  constexpr std::size_t kFewestTurns = 3;
  constexpr std::size_t kMostTurns = 25;
  constexpr double kPatienceUs = 200'000;
  Launch captured = baseline();
  captured.module = runner_->borrow(captured_module(snapshot, plan_.module(captured.module)));
  std::vector<double> own;
  std::vector<double> other;
  for (double spent_us = 0;
       own.size() < kFewestTurns || (own.size() < kMostTurns && spent_us < kPatienceUs);) {
    const std::vector<double> times = runner_->time({baseline(), captured});
    own.push_back(times[0]);
    other.push_back(times[1]);
    spent_us += times[0] + times[1];
  }
  return {median(own), median(other), runner_->resolution_us(median(other))};
}

std::optional<Replay::Agreement> Replay::compare_blocks() {
  try {
    const std::vector<std::size_t> distinct = plan_.resolve_rest();
    runner_->establish_reference();
    for (const std::size_t row : distinct) runner_->check(row);
  } catch (const NoReference&) {
    return std::nullopt;
  }
  Agreement agreement;
  const Sweep sweep = runner_->sweep();
  for (const Row& row : sweep.rows) {
    if (row.status == Status::planned) agreement.blocks.push_back(row.configuration.block);
    if (row.status != Status::planned && row.status != Status::unlaunchable) ++agreement.wrong;
  }
  return agreement;
}

}  // namespace launchtune
