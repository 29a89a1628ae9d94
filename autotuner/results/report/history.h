#pragma once

#include <string>
#include <vector>

#include "results/analysis/history.h"
#include "results/report/changes.h"

namespace launchtune {

std::string to_text(const History& history);
/// One page with a chart for each trend, which needs no script and no other file.
std::string to_html(const History& history);
std::string to_json(const History& history);

// What those three share.

/// How many runs there are, from when to when, and what they are held against.
std::string describe_span(const History& history);
/// "flux n=100 (winner)  NVIDIA H100, cold cache".
std::string trend_heading(const Trend& trend);
/// Its level against the reference, then each step, then its failures.
std::vector<std::string> trend_sentences(const Trend& trend);
/// "run 2026-03-01_02-00-00 (commit 1a2b3c4d5e6f)".
std::string describe_dated(const DatedRun& dated);
std::vector<Difference> differences_at(const Trend& trend, const Jump& jump);

}  // namespace launchtune
