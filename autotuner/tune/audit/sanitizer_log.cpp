#include "tune/audit/sanitizer_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace launchtune {
namespace {

constexpr std::string_view kLogPrefix = "=========";
constexpr std::string_view kRaceMark = ": Race reported between ";

std::string_view up_to(std::string_view text, std::string_view end) {
  return text.substr(0, text.find(end));
}

/// "write at +0xf0", from "Write access at k(float *)+0xf0 in k.cu:7 [16 hazards]".
std::string describe_access(std::string_view text) {
  const std::size_t offset = std::min(text.rfind("+0x"), text.size());
  return fmt::format("{} at {}", lower_case(up_to(text, " ")), up_to(text.substr(offset), " "));
}

}  // namespace

std::vector<SanitizerFinding> parse_sanitizer_log(std::string_view log) {
  std::vector<SanitizerFinding> findings;
  std::string severity;
  std::string first_access;
  for (std::string_view line : split(log, '\n')) {
    if (!line.starts_with(kLogPrefix)) continue;
    line = trim(line.substr(kLogPrefix.size()));
    if (const std::size_t mark = line.find(kRaceMark); mark != std::string_view::npos) {
      severity = line.substr(0, mark);
      first_access = describe_access(line.substr(mark + kRaceMark.size()));
    } else if (line.starts_with("and ") && !severity.empty()) {
      const std::string site =
          fmt::format("a {} and a {}", first_access, describe_access(line.substr(4)));
      findings.push_back({severity, site, "a race in shared memory between " + site});
    } else if (line.starts_with("Invalid ") || line.starts_with("Out-of-range ") ||
               line.starts_with("Misaligned ")) {
      findings.push_back({std::string(up_to(line, " of size")), "", lower_case(line)});
    } else if (line.starts_with("by thread ") && !findings.empty()) {
      findings.back().text += fmt::format(" {}", line);
    }
  }
  return findings;
}

const SanitizerFinding* first_new_finding(const std::vector<SanitizerFinding>& own,
                                          const std::vector<SanitizerFinding>& baseline,
                                          bool same_code) {
  const auto found = std::ranges::find_if(own, [&](const SanitizerFinding& finding) {
    return std::ranges::none_of(baseline, [&](const SanitizerFinding& known) {
      return known.kind == finding.kind && (!same_code || known.site == finding.site);
    });
  });
  return found != own.end() ? &*found : nullptr;
}

}  // namespace launchtune
