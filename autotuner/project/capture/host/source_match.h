#pragma once

#include "project/capture/host/snapshot.h"
#include "project/init/inspection.h"

namespace launchtune {

/// The captured kernel, compiled from a source file.
struct SourceMatch {
  Unit unit;  ///< With the cap that the program was built with.
  std::string entry;
  std::string symbol;
  Build build;
  int registers = 0;
  bool same_code = false;
};

/// Throws InputError if the unit does not compile, or does not have the kernel.
SourceMatch match_source(Unit unit, const Snapshot& snapshot, BuildQueue& queue);

}  // namespace launchtune
