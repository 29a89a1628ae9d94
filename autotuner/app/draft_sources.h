// The code that a captured kernel may be tuned from.
#pragma once

#include "app/project_source.h"
#include "plan/compile/build_queue.h"
#include "project/capture/host/config_text.h"

namespace launchtune {

/// Adds the file that compiles to the program's own code, or else the first that has the kernel.
/// Returns what it says about the kernel's types.
FoundKernel offer_source(const std::vector<ProjectSource>& sources, const ProjectOptions& options,
                         BuildQueue& queue, Draft& draft, std::vector<DraftSource>& offers);

/// The PTX has the build's flags in it, so it goes before a source that makes other code.
void offer_ptx(const fs::path& defined_in, BuildQueue& queue, Draft& draft,
               std::vector<DraftSource>& offers);

/// The build flag that gives a program PTX for an architecture such as "sm_90".
std::string how_to_add_ptx(const std::string& arch);

/// What a config calls the kernel of this symbol.
std::string config_name(const std::string& symbol);

}  // namespace launchtune
