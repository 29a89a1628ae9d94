#pragma once

#include <cstddef>
#include <limits>
#include <string>

#include "results/run.h"

namespace launchtune {

constexpr std::size_t kAllRows = std::numeric_limits<std::size_t>::max();

enum class Detail { brief, full };

/// For a terminal: each sweep's answer in words, then its first `most_rows` rows and its failures.
/// In brief, a ranked sweep has no ladders, diagnoses, plot or unlaunchable rows.
std::string to_text_report(const Run& run, std::size_t most_rows, Detail detail = Detail::full);

/// The same in full, as GitHub-flavoured Markdown.
std::string to_markdown(const Run& run, std::size_t most_rows);

/// One page that needs no other file and no network, with every chart and every row.
std::string to_html(const Run& run);

/// The end of that page: a section for each sweep, with the ID sweep-INDEX, and the scripts.
std::string sweeps_to_page_end(const Run& run);

/// The autotuning community's results format, with every row that was evaluated.
std::string to_t4(const Run& run);

/// One line for every row of every sweep, as in RFC 4180.
std::string to_csv(const Run& run);

}  // namespace launchtune
