// Which rows of a kernel's sweep go on to the program.
#pragma once

#include "project/program/contest.h"

namespace launchtune {

/// At most so many of the rows that the audit has cleared, the likeliest first. Those that change
/// only the code or only the block are among them, since the program may allow no more.
std::vector<Finalist> choose_finalists(const Sweep& sweep, std::size_t most, bool can_compile);

/// Drops the finalists that are wrong on the kernel's second launch, and lets the rule cover that
/// launch if it has been shown to hold there. With `is_by_rule`, `second` has swept the finalists'
/// blocks, and otherwise only their caps.
void check_on_second(const Sweep& first, const Sweep& second, bool is_by_rule, Contest& contest);

}  // namespace launchtune
