#pragma once

#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

struct ShardFile {
  std::string name;  ///< For messages.
  Run run;
};

/// The run that the shards are the parts of. Throws InputError, naming the shard, if one is
/// missing, given twice, unfinished or from another suite.
Run merge_shards(std::vector<ShardFile> shards);

}  // namespace launchtune
