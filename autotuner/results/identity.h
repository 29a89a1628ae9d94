#pragma once

// Whether two pieces of work are parts of the same run: for resuming one, and for merging shards.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "results/run.h"

namespace launchtune {

struct Identity {
  struct Part {
    std::string label;
    std::string source_hash;
    std::string inputs_hash;  ///< Of its flags, data files and registration library. Empty if it is
                              ///< not known.
  };

  std::string kind;
  std::string gpu;  ///< The model, or a plan's architecture.
  std::string toolkit;
  std::string shard;  ///< "2/4", or empty.
  std::map<std::string, std::string>
      configs;  ///< By kernel, without the file's path, which differs between machines.
  std::vector<Part> sweeps;
};

/// With no hashes of inputs.
Identity identity_of(const Run& run);

/// The first difference in what all the shards of a suite share, as a clause: "the config of flux
/// differs".
std::optional<std::string> suite_difference(const Identity& earlier, const Identity& later);

/// The same for everything.
std::optional<std::string> difference_between(const Identity& earlier, const Identity& later);

std::string to_json(const Identity& identity);
/// Throws InputError if the file is damaged.
Identity load_identity(const fs::path& file);

}  // namespace launchtune
