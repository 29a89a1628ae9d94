#include "app/sbatch.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/word_list.h"

namespace launchtune {
namespace {

/// Each takes a value.
constexpr std::string_view kGpuRequests =
    "-G --gres --gpus --gpus-per-node --gpus-per-socket --gpus-per-task --tres-per-task";
constexpr std::string_view kGpuDetails =
    "--cpus-per-gpu --mem-per-gpu --ntasks-per-gpu --gpu-bind --gpu-freq --gres-flags";
constexpr std::string_view kCpuRequests = "-c --cpus-per-task --cpus-per-gpu --mincpus --exclusive";
constexpr std::string_view kReserved = "-a --array -D --chdir --wrap --test-only -Q --quiet";

/// Whether a list such as `lscratch:50,gres/gpu:a100=2` has one of these resources.
bool lists_any(std::string_view list, std::string_view resources) {
  return std::ranges::any_of(split(list, ','), [&](std::string_view item) {
    if (item.starts_with("gres/") || item.starts_with("gres:")) item.remove_prefix(5);
    return is_one_of(item.substr(0, item.find_first_of(":=")), resources);
  });
}

}  // namespace

SbatchOptions sort_sbatch_options(const std::vector<std::string>& options) {
  SbatchOptions sorted{.gres = environment_variable("SBATCH_GRES")};
  std::string per_task = environment_variable("SBATCH_TRES_PER_TASK");
  sorted.chooses_cpus = !environment_variable("SBATCH_CPUS_PER_GPU").empty();
  for (const char* name : {"SBATCH_GPUS", "SBATCH_GPUS_PER_NODE", "SBATCH_GPUS_PER_TASK"})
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
    sorted.chooses_cpus = sorted.chooses_cpus || is_one_of(name, kCpuRequests);
    if (!is_one_of(name, kGpuRequests) && !is_one_of(name, kGpuDetails)) {
      sorted.merge.push_back(word);
      continue;
    }
    std::string value = word.substr(std::min(name.size() + 1, word.size()));
    if (word == name && i + 1 < options.size()) {
      value = options[++i];
      sorted.shards.push_back(value);
    }
    if (name == "--gres") {
      sorted.gres = value;
    } else if (name == "--tres-per-task") {
      per_task = value;
    } else if (is_one_of(name, kGpuRequests)) {
      sorted.asks_for_gpu = true;
    }
  }
  // `mps` and `shard` are shares of a GPU, and `none` is the user's own refusal of one.
  sorted.asks_for_gpu =
      sorted.asks_for_gpu || lists_any(sorted.gres + "," + per_task, "gpu mps shard none");
  sorted.chooses_cpus = sorted.chooses_cpus || lists_any(per_task, "cpu");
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
