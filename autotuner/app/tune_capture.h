// The part of `tune` that turns the program's kernels into configs.
#pragma once

#include <deque>

#include "app/tune.h"
#include "app/tune_folder.h"
#include "measure/gpus.h"
#include "project/capture/host/destination.h"
#include "project/program/profile.h"
#include "project/program/source_places.h"
#include "project/program/swap_code.h"

namespace launchtune {

/// One launch of a kernel, on its way to a config.
struct CapturedLaunch {
  std::optional<Destination> destination;
  std::optional<Draft> draft;  ///< Nothing unless it was captured and reproduced.
  std::string failure;

  /// Frees its disk space too.
  void give_up(std::string why) {
    failure = std::move(why);
    draft.reset();
    destination.reset();
  }
};

/// A kernel that is to be tuned.
struct TuneTarget {
  ProfiledKernel profile;
  std::string name;  ///< In its configs.
  CapturedLaunch first;
  CapturedLaunch second;
  bool second_is_by_rule = false;
  KernelPlaces places;
  KernelCode code;
  Contest contest;
};

/// Runs the program, and saves the two launches of each target. It runs it again only for launches
/// that share a graph's launch with another.
void capture_targets(std::deque<TuneTarget>& targets, const TuneOptions& options,
                     const TuneFolder& folder, ProgramRunner& runner, const Feedback& feedback);

/// Replays each captured launch, finds the first one's launch rule, and writes its config. No
/// kernel is begun after `seconds`.
void draft_configs(std::deque<TuneTarget>& targets, const TuneOptions& options, const Gpus& gpus,
                   const GpuLimits& gpu, double seconds, const Feedback& feedback);

}  // namespace launchtune
