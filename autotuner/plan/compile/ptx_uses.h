// What a kernel does, as far as its PTX shows, with the functions that it calls.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace launchtune {

struct PtxUses {
  std::set<std::string> variables;  ///< Those outside any function, as the source spells them.
  bool is_complete = true;  ///< False if it calls a function of another file, or through a pointer.
  bool has_dynamic_shared = false;
  bool is_recursive = false;
  bool reads_grid_size = false;
  bool synchronises_grid = false;
  bool uses_cluster = false;
  std::size_t dimensions = 1;  ///< By the block and thread indexes that it reads.
};

PtxUses uses_of(std::string_view ptx, std::string_view symbol);

}  // namespace launchtune
