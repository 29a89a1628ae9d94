#pragma once

#include <deque>
#include <span>

#include "project/capture/injected/graphs.h"

namespace launchtune {

/// A graph in three parts: what one kernel waits for, that kernel, and the rest. Launched in that
/// order, they do what the graph does, and the program can be paused between them.
class DividedGraph {
 public:
  /// Throws std::runtime_error. Nothing has run by then.
  DividedGraph(CUgraph graph, const GraphKernel& kernel, CUstream stream);
  DividedGraph(const DividedGraph&) = delete;
  DividedGraph& operator=(const DividedGraph&) = delete;
  /// If any part has been launched, launches the others.
  ~DividedGraph();

  /// Throws std::runtime_error.
  void launch_up_to_kernel();
  CUresult launch_kernel();

 private:
  using Executable = std::shared_ptr<CUgraphExec_st>;

  void divide(CUgraph graph, std::span<const CUgraphNode> path);
  CUresult launch_next();

  CUstream stream_;
  std::deque<Executable> parts_;  ///< Those still to be launched.
  std::size_t before_kernel_;
  bool has_begun_ = false;
};

/// A graph that does nothing, for the current context. It is never destroyed. Throws
/// std::runtime_error.
CUgraphExec make_idle_graph();

}  // namespace launchtune
