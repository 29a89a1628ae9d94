#pragma once

// What the output check and the audit found, in sentences.

#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// How strong the check of the recommended row was. The sweep must have a verdict and an audit.
std::string check_sentence(const Sweep& sweep);

/// Whether that sentence has nothing to warn of.
bool had_full_check(const Sweep& sweep);

/// One sentence for each cause of rejection, with its remedy.
std::vector<std::string> rejection_sentences(const Sweep& sweep);

}  // namespace launchtune
