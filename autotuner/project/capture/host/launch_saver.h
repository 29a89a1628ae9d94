#pragma once

#include <map>

#include "project/capture/host/paused_program.h"
#include "project/capture/host/snapshot.h"

namespace launchtune {

/// What a process has shown of its code by the time that it pauses.
struct ShownCode {
  std::map<std::int64_t, std::string> cubins;  ///< By ID. Only those with a wanted kernel.
  std::string image;
  std::string objects;
};

/// Saves the kernel's code and inputs into the snapshot's folder. Throws Refusal.
void save_before(PausedProgram& program, SeenLaunch launch, const ShownCode& code,
                 std::uint64_t most_bytes, Snapshot& snapshot, const Feedback& feedback);

/// Saves what the launch has changed. Throws Refusal.
void save_after(PausedProgram& program, const SeenEnd& end, Snapshot& snapshot,
                const Feedback& feedback);

/// With __block_size__, the driver also takes a block of one thread, and a grid of clusters.
void spell_out_block(const KernelFacts& facts, SeenLaunch& launch);

constexpr const char* kMendTheProgram =
    "Check that the program runs without errors by itself, with compute-sanitizer.";

}  // namespace launchtune
