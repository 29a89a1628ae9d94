#include "project/capture/injected/graphs.h"

#include "project/capture/injected/launch_call.h"

namespace launchtune {
namespace {

/// How the parameters begin: of every call that instantiates a graph, of those that update one, and
/// of those that update a node.
struct Instantiation {
  CUgraphExec* made;
  CUgraph graph;
};
struct GraphUpdate {
  CUgraphExec executable;
  CUgraph graph;
};
struct NodeUpdate {
  CUgraphExec executable;
  CUgraphNode node;
  void* values;
};

std::string symbol_of(CUgraphNode node) {
  const char* name = nullptr;
  need(cuFuncGetName(&name, LaunchCall::of(node).function()), "naming a graph's kernel");
  return name;
}

void add_kernels(CUgraph graph, std::vector<CUgraphNode> path, std::vector<GraphKernel>& kernels) {
  path.emplace_back();
  for (CUgraphNode node : nodes_of(graph)) {
    path.back() = node;
    CUgraphNodeType type{};
    need(cuGraphNodeGetType(node, &type), "reading a graph");
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) kernels.push_back({symbol_of(node), path});
    CUgraph child = nullptr;
    if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
        cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS)
      add_kernels(child, path, kernels);
  }
}

std::shared_ptr<GraphCopy> copy_graph(CUgraph graph) {
  auto copy = std::make_shared<GraphCopy>();
  if (CUgraph clone = nullptr; cuGraphClone(&clone, graph) == CUDA_SUCCESS) {
    copy->graph = {clone, cuGraphDestroy};
  } else {
    copy->obstacle = "it allocates memory or has a conditional node";
  }
  try {
    add_kernels(copy->graph ? copy->graph.get() : graph, {}, copy->kernels);
  } catch (const std::runtime_error& error) {
    copy->obstacle = error.what();
  }
  return copy;
}

}  // namespace

std::vector<CUgraphNode> nodes_of(CUgraph graph) {
  std::size_t count = 0;
  need(cuGraphGetNodes(graph, nullptr, &count), "reading a graph");
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) need(cuGraphGetNodes(graph, nodes.data(), &count), "reading a graph");
  return nodes;
}

template <class Change>
void Graphs::change_node(const void* parameters, Change change) {
  const auto& update = as<NodeUpdate>(parameters);
  const auto found = copies_.find(update.executable);
  if (found == copies_.end() || !found->second->obstacle.empty()) return;
  GraphCopy& copy = *found->second;
  CUgraphNode node = nullptr;
  if (cuGraphNodeFindInClone(&node, update.node, copy.graph.get()) != CUDA_SUCCESS ||
      change(node) != CUDA_SUCCESS) {
    copy.obstacle = "the program changed it in a way that launchtune does not follow";
    return;
  }
  for (GraphKernel& kernel : copy.kernels) {
    if (kernel.path.back() == node) kernel.symbol = symbol_of(node);
  }
}

void Graphs::note(CUpti_CallbackId call, std::string_view name, const void* parameters) {
  if (!name.starts_with("cuGraph") || name.starts_with("cuGraphLaunch")) return;
  const std::scoped_lock lock(mutex_);
  const auto set_with = [&]<class Values>(CUresult (*set)(CUgraphNode, Values*)) {
    change_node(parameters, [&](CUgraphNode node) {
      return set(node, static_cast<Values*>(as<NodeUpdate>(parameters).values));
    });
  };
  if (name.starts_with("cuGraphInstantiate")) {
    copies_[*as<Instantiation>(parameters).made] = copy_graph(as<Instantiation>(parameters).graph);
  } else if (name.starts_with("cuGraphExecUpdate")) {
    copies_[as<GraphUpdate>(parameters).executable] = copy_graph(as<GraphUpdate>(parameters).graph);
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuGraphExecDestroy) {
    copies_.erase(as<CUgraphExec>(parameters));
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuGraphExecKernelNodeSetParams_v2) {
    set_with(cuGraphKernelNodeSetParams);
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuGraphExecMemcpyNodeSetParams) {
    set_with(cuGraphMemcpyNodeSetParams);
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuGraphExecMemsetNodeSetParams) {
    set_with(cuGraphMemsetNodeSetParams);
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuGraphExecHostNodeSetParams) {
    set_with(cuGraphHostNodeSetParams);
  } else if (name.find("Set") != std::string_view::npos) {
    change_node(parameters, [](CUgraphNode) { return CUDA_ERROR_NOT_SUPPORTED; });
  }
}

std::shared_ptr<const GraphCopy> Graphs::copy_of(CUgraphExec executable) {
  const std::scoped_lock lock(mutex_);
  const auto found = copies_.find(executable);
  return found != copies_.end() ? found->second : nullptr;
}

}  // namespace launchtune
