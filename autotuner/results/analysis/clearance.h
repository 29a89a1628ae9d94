#pragma once

// Which rows the audit allows to be recommended and shipped. A row's shape is its block and its
// parameters: rows of one shape differ only in their register limits.

#include "results/run.h"

namespace launchtune {

bool have_same_shape(const Row& one, const Row& other);

/// Whether the output check could not have told a wrong block from a right one.
bool has_weak_check(const Sweep& sweep);

/// Under a weak check, only rows of the baseline's shape may be recommended, if the baseline has a
/// valid result.
bool may_recommend(const Sweep& sweep, std::size_t row);

/// The audit of this row or of its twin, or null.
const AuditedRow* audit_of(const Sweep& sweep, std::size_t row);

/// The ok rows that may be shipped, fastest first: those that may be recommended, and that have the
/// shape of the baseline or of a row that passed the audit. In a sweep that was not audited, that
/// is all of them.
std::vector<std::size_t> cleared_rows(const Sweep& sweep);

}  // namespace launchtune
