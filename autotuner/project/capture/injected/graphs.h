#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "project/capture/injected/cupti.h"

namespace launchtune {

/// In the order in which they were added. Throws std::runtime_error.
std::vector<CUgraphNode> nodes_of(CUgraph graph);

struct GraphKernel {
  std::string symbol;
  std::vector<CUgraphNode> path;  ///< Through any child graphs to its own node.
};

/// An executable graph cannot be read, and a program may destroy the graph that it was made from.
/// So this is a copy, which follows the program's updates.
struct GraphCopy {
  std::shared_ptr<CUgraph_st> graph;
  std::vector<GraphKernel> kernels;
  std::string obstacle;  ///< Why the copy is missing or out of date.
};

/// The program's executable graphs. Any thread may use it.
class Graphs {
 public:
  /// For a call that has succeeded.
  void note(CUpti_CallbackId call, std::string_view name, const void* parameters);

  /// Null for one that it has not seen made.
  std::shared_ptr<const GraphCopy> copy_of(CUgraphExec executable);

 private:
  template <class Change>
  void change_node(const void* parameters, Change change);

  std::mutex mutex_;
  std::map<CUgraphExec, std::shared_ptr<GraphCopy>> copies_;
};

}  // namespace launchtune
