#include "project/capture/injected/divided_graph.h"

#include <set>

namespace launchtune {
namespace {

constexpr const char* kDividing = "dividing the graph";

std::set<CUgraphNode> ancestors_of(CUgraphNode node) {
  std::set<CUgraphNode> found;
  for (std::vector<CUgraphNode> pending{node}; !pending.empty();) {
    CUgraphNode next = pending.back();
    pending.pop_back();
    std::size_t count = 0;
    need(cuGraphNodeGetDependencies_v2(next, nullptr, nullptr, &count), kDividing);
    std::vector<CUgraphNode> parents(count);
    std::vector<CUgraphEdgeData> edges(count);
    if (count > 0)
      need(cuGraphNodeGetDependencies_v2(next, parents.data(), edges.data(), &count), kDividing);
    for (CUgraphNode parent : parents) {
      if (found.insert(parent).second) pending.push_back(parent);
    }
  }
  return found;
}

std::shared_ptr<CUgraphExec_st> part_of(CUgraph graph,
                                        const std::function<bool(CUgraphNode)>& keeps) {
  CUgraph clone = nullptr;
  need(cuGraphClone(&clone, graph), kDividing);
  const std::shared_ptr<CUgraph_st> owner(clone, cuGraphDestroy);
  for (CUgraphNode node : nodes_of(graph)) {
    if (keeps(node)) continue;
    CUgraphNode twin = nullptr;
    need(cuGraphNodeFindInClone(&twin, node, clone), kDividing);
    need(cuGraphDestroyNode(twin), kDividing);
  }
  CUgraphExec executable = nullptr;
  need(cuGraphInstantiate(&executable, clone, 0), kDividing);
  return {executable, cuGraphExecDestroy};  // one that is running is freed when it ends
}

}  // namespace

DividedGraph::DividedGraph(CUgraph graph, const GraphKernel& kernel, CUstream stream)
    : stream_(stream), before_kernel_(kernel.path.size()) {
  divide(graph, kernel.path);
}

// No path between two nodes of a part leads through another part, so each keeps its order.
void DividedGraph::divide(CUgraph graph, std::span<const CUgraphNode> path) {
  const std::set<CUgraphNode> before = ancestors_of(path[0]);
  parts_.push_back(part_of(graph, [&](CUgraphNode node) { return before.contains(node); }));
  if (path.size() == 1) {
    parts_.push_back(part_of(graph, [&](CUgraphNode node) { return node == path[0]; }));
  } else {
    CUgraph child = nullptr;
    need(cuGraphChildGraphNodeGetGraph(path[0], &child), kDividing);
    divide(child, path.subspan(1));
  }
  parts_.push_back(
      part_of(graph, [&](CUgraphNode node) { return node != path[0] && !before.contains(node); }));
}

DividedGraph::~DividedGraph() {
  while (has_begun_ && !parts_.empty()) launch_next();
}

CUresult DividedGraph::launch_next() {
  has_begun_ = true;
  const CUresult result = cuGraphLaunch(parts_.front().get(), stream_);
  parts_.pop_front();
  return result;
}

void DividedGraph::launch_up_to_kernel() {
  for (std::size_t i = 0; i < before_kernel_; ++i) need(launch_next(), "launching the graph");
}

CUresult DividedGraph::launch_kernel() { return launch_next(); }

CUgraphExec make_idle_graph() {
  CUgraph graph = nullptr;
  need(cuGraphCreate(&graph, 0), kDividing);
  const std::shared_ptr<CUgraph_st> owner(graph, cuGraphDestroy);
  CUgraphExec executable = nullptr;
  need(cuGraphInstantiate(&executable, graph, 0), kDividing);
  return executable;
}

}  // namespace launchtune
