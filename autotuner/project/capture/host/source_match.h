#pragma once

#include "project/capture/host/config_text.h"
#include "project/init/inspection.h"

namespace launchtune {

/// The captured kernel, compiled from a source file or from PTX.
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

/// What a config needs to compile the match.
DraftSource draft_source(const SourceMatch& match, ConfigHead head, const Snapshot& snapshot);

}  // namespace launchtune
