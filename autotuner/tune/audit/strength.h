#pragma once

#include "tune/audit/domain.h"

namespace launchtune {

/// Finds out whether the output check could tell a wrong block from a right one, by giving the
/// baseline other data and less work, and seeing whether the check notices.
Strength assess_strength(Prober& prober, const SweepPlan& plan, const Domain& domain);

}  // namespace launchtune
