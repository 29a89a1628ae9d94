#pragma once

// The command lines for Slurm's sbatch. Users' text is only ever an argument: the two scripts are
// constants.

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace launchtune {

/// Its arguments are the number of shards, their folder, and launchtune's command line.
constexpr std::string_view kShardScript = R"(#!/bin/sh
count=$1 folder=$2
shift 2
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/$count" --out "$folder/$SLURM_ARRAY_TASK_ID"
)";
constexpr std::string_view kMergeScript = "#!/bin/sh\nexec \"$@\"\n";

/// The user's options for sbatch, sorted by the job that they are for.
struct SbatchOptions {
  std::vector<std::string> shards;
  std::vector<std::string> merge;  ///< Without those that ask for a GPU.
  bool asks_for_gpu = false;
  std::string gres;  ///< The list that holds, from the options or the environment.
  bool chooses_cpus = false;
  bool waits = false;
};

/// Throws InputError for an option that launchtune must set itself.
SbatchOptions sort_sbatch_options(const std::vector<std::string>& options);

/// "1-3,7".
std::string array_indexes(const std::vector<std::size_t>& numbers);

/// An --output option for a file in `folder`. Only `pattern` may hold Slurm's % codes.
std::string log_option(const fs::path& folder, std::string_view pattern);

}  // namespace launchtune
