#include "app/sbatch.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/word_list.h"

namespace launchtune {
namespace {

/// Each takes a value.
constexpr std::string_view kGpuRequests =
    "-G --gres --gpus --gpus-per-node --gpus-per-socket --gpus-per-task --tres-per-task";
constexpr std::string_view kGpuDetails =
    "--cpus-per-gpu --mem-per-gpu --ntasks-per-gpu --gpu-bind --gpu-freq --gres-flags";
constexpr std::string_view kReserved = "-a --array -D --chdir --wrap --test-only -Q --quiet";

}  // namespace

SbatchOptions sort_sbatch_options(const std::vector<std::string>& options) {
  SbatchOptions sorted;
  for (const char* name :
       {"SBATCH_GRES", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE", "SBATCH_GPUS_PER_TASK"})
    sorted.asks_for_gpu = sorted.asks_for_gpu || !environment_variable(name).empty();
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string& word = options[i];
    const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    if (is_one_of(name, kReserved)) {
      throw InputError(Location::of_file(printable(word)), "submit cannot pass this on to sbatch",
                       "Set the array with --shards and --at-once, submit from the folder to work "
                       "in, and try with --dry-run.");
    }
    if (is_one_of(name, "-W --wait")) {
      sorted.waits = true;
      continue;
    }
    sorted.shards.push_back(word);
    sorted.asks_for_gpu = sorted.asks_for_gpu || is_one_of(name, kGpuRequests);
    if (!is_one_of(name, kGpuRequests) && !is_one_of(name, kGpuDetails)) {
      sorted.merge.push_back(word);
    } else if (word == name && i + 1 < options.size()) {
      sorted.shards.push_back(options[++i]);
    }
  }
  return sorted;
}

std::string array_indexes(const std::vector<std::size_t>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return join(ranges, ",");
}

std::string log_option(const fs::path& folder, std::string_view pattern) {
  // With a backslash anywhere in it, Slurm expands no code.
  if (contains(folder.string(), "\\"))
    throw InputError(Location::of_file(folder),
                     "Slurm cannot write logs to a path with a backslash", "Choose another --out.");
  return fmt::format("--output={}/{}", replace_all(folder.string(), "%", "%%"), pattern);
}

}  // namespace launchtune
