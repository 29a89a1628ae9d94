#include "plan/compile/ptxas_log.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "base/text.h"
#include "plan/compile/elf.h"

namespace launchtune {
namespace {

/// The number in front of `label` on a line, or 0.
std::int64_t number_before(std::string_view line, std::string_view label) {
  const std::size_t end = line.find(label);
  if (end == std::string_view::npos) return 0;
  std::size_t start = end;
  while (start > 0 && is_digit(line[start - 1])) --start;
  std::int64_t number = 0;
  std::from_chars(line.data() + start, line.data() + end, number);
  return number;
}

}  // namespace

Usage parse_usage(std::string_view log, std::string_view symbol) {
  const std::string opening = "Compiling entry function '";
  const std::size_t start = log.find(opening + std::string(symbol) + "'");
  if (start == std::string_view::npos)
    throw UnreadableBinary("ptxas reported nothing about the kernel");
  Usage usage;
  for (const std::string_view line :
       split(log.substr(start, log.find(opening, start + 1) - start), '\n')) {
    usage.stack_bytes = std::max(usage.stack_bytes, number_before(line, " bytes stack frame"));
    usage.spill_store_bytes += number_before(line, " bytes spill stores");
    usage.spill_load_bytes += number_before(line, " bytes spill loads");
    if (!contains(line, ": Used ")) continue;
    usage.registers = static_cast<int>(number_before(line, " registers"));
    usage.shared_bytes = number_before(line, " bytes smem");
  }
  if (usage.registers == 0) throw UnreadableBinary("ptxas reported no register count");
  return usage;
}

std::optional<std::int64_t> first_shared_bytes_over(std::string_view log, std::int64_t limit) {
  for (const std::string_view line : split(log, '\n')) {
    if (const std::int64_t bytes = number_before(line, " bytes smem"); bytes > limit) return bytes;
  }
  return std::nullopt;
}

}  // namespace launchtune
