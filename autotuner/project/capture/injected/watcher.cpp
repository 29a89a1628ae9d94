#include "project/capture/injected/watcher.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <set>
#include <string_view>

#include "project/capture/injected/divided_graph.h"
#include "project/capture/injected/images.h"
#include "project/capture/injected/launch_call.h"
#include "project/capture/injected/ledger.h"
#include "project/capture/injected/requests.h"
#include "project/capture/injected/subscription.h"
#include "project/capture/injected/turnstile.h"

namespace launchtune {
namespace {

using Clock = std::chrono::steady_clock;

/// The calls that can change device memory, or that the ledger needs.
constexpr auto kFollowed = std::to_array<std::string_view>({"cuLaunch",
                                                            "cuGraphLaunch",
                                                            "cuMem",
                                                            "cuStreamWriteValue",
                                                            "cuStreamBatchMemOp",
                                                            "cuStreamBeginCapture",
                                                            "cuStreamEndCapture",
                                                            "cuModuleLoad",
                                                            "cuModuleUnload",
                                                            "cuLibraryLoad",
                                                            "cuLibraryGetModule",
                                                            "cuLibraryGetKernel",
                                                            "cuKernelGetFunction",
                                                            "cuLibraryUnload",
                                                            "cuTexObjectCreate",
                                                            "cuSurfObjectCreate",
                                                            "cuTexObjectDestroy",
                                                            "cuSurfObjectDestroy",
                                                            "cuGraphInstantiate",
                                                            "cuGraphExec",
                                                            "cuGraphNodeSetEnabled"});

constexpr std::size_t kMostSightings = 64;

/// The driver call that a thread is in. Those that it makes meanwhile, as this library does, are
/// not followed.
struct ThreadState {
  int depth = 0;
  bool inside_turnstile = false;
  bool capturing = false;
  std::int64_t loaded_module = -1;
  CUgraphExec other_graph = nullptr;  ///< To launch in place of the one that the call names.
};
thread_local ThreadState current;

/// Makes the context of a launch's stream the current one.
class InContextOf {
 public:
  explicit InContextOf(CUstream stream)
      : pushed_(cuStreamGetCtx(stream, &context_) == CUDA_SUCCESS &&
                cuCtxPushCurrent(context_) == CUDA_SUCCESS) {}
  InContextOf(const InContextOf&) = delete;
  InContextOf& operator=(const InContextOf&) = delete;
  ~InContextOf() {
    if (pushed_) cuCtxPopCurrent(&context_);
  }
  [[nodiscard]] CUcontext get() const { return context_; }

 private:
  CUcontext context_ = nullptr;
  bool pushed_;
};

/// A kernel may be waiting for the very thread that is held here, so the wait has a thread of its
/// own, and an end.
bool falls_idle(CUcontext context, double patience_s) {
  const auto done = std::make_shared<std::promise<CUresult>>();
  std::future<CUresult> result = done->get_future();
  start_quiet_thread([=] {
    cuCtxSetCurrent(context);
    done->set_value(cuCtxSynchronize());
  });
  if (result.wait_for(std::chrono::duration<double>(patience_s)) != std::future_status::ready)
    return false;
  need(result.get(), "waiting for the GPU");
  return true;
}

/// The driver launches what its callback leaves in the parameters.
void replace_graph(const CUpti_CallbackData& data, CUgraphExec other) {
  static_cast<cuGraphLaunch_params*>(const_cast<void*>(data.functionParams))->hGraph = other;
}

/// No header promises that, so it is tried first, on a call that fails unless its graph is
/// replaced.
bool driver_takes_other_graph(CUcontext context, CUgraphExec idle) {
  const auto done = std::make_shared<std::promise<bool>>();
  std::future<bool> result = done->get_future();
  start_quiet_thread([=] {
    cuCtxSetCurrent(context);
    current.other_graph = idle;
    done->set_value(cuGraphLaunch(nullptr, CU_STREAM_PER_THREAD) == CUDA_SUCCESS);
  });
  return result.wait_for(std::chrono::seconds(10)) == std::future_status::ready && result.get();
}

ContextLimits context_limits() {
  const auto read = [](CUlimit limit) {
    std::size_t bytes = 0;
    need(cuCtxGetLimit(&bytes, limit), "asking for the context's limits");
    return static_cast<std::int64_t>(bytes);
  };
  return {read(CU_LIMIT_STACK_SIZE), read(CU_LIMIT_MALLOC_HEAP_SIZE)};
}

void describe_gpu(SeenLaunch& launch) {
  CUdevice device = 0;
  std::array<char, 256> name{};
  cuCtxGetDevice(&device);
  cuDeviceGetName(name.data(), name.size(), device);
  launch.gpu = name.data();
  launch.architecture = architecture_of_device(device);
}

class Watcher {
 public:
  Watcher(Link& link, const CaptureSettings& settings)
      : link_(link),
        patience_s_(settings.patience_s),
        takes_several_(settings.task == CaptureSettings::Task::capture_several) {}

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    try {
      const auto* call = static_cast<const CUpti_CallbackData*>(data);
      if (over_) {
        if (domain != CUPTI_CB_DOMAIN_RESOURCE && call->callbackSite == CUPTI_API_ENTER)
          on_later_call(id, *call);
      } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        on_module(id, *static_cast<const CUpti_ResourceData*>(data));
      } else if (call->callbackSite == CUPTI_API_ENTER) {
        if (++current.depth == 1) on_enter(id, *call);
      } else if (current.depth > 0) {
        if (current.depth == 1) on_exit(id, *call);
        --current.depth;
      }
    } catch (const std::exception&) {
      finish();  // launchtune has gone, and the program goes on
    }
  }

 private:
  void on_module(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
      current.loaded_module = module.moduleId;
      link_.send("module", module.moduleId,
                 nlohmann::json::binary({module.pCubin, module.pCubin + module.cubinSize}));
    } else {
      ledger_.forget_module(module.moduleId);
      handles_are_stale_ = true;
      link_.send("unloaded", module.moduleId);
    }
  }

  void on_enter(CUpti_CallbackId id, const CUpti_CallbackData& data) {
    current.loaded_module = -1;
    if (std::string_view(data.functionName).starts_with("cuGraphLaunch")) {
      if (current.other_graph != nullptr) return replace_graph(data, current.other_graph);
      if (capture_from_graph(id, data)) return end_capture();
    }
    const std::optional<LaunchCall> call = LaunchCall::of(id, data.functionParams);
    if (call && data.symbolName != nullptr && is_chosen(*call, data)) {
      stream_ = call->config.hStream;
      current.capturing = pause_before(*call, {.symbol = data.symbolName});
      if (!current.capturing) end_capture();
    } else {
      turnstile_.enter();
      current.inside_turnstile = true;
    }
  }

  void on_exit(CUpti_CallbackId id, const CUpti_CallbackData& data) {
    const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
    ledger_.note(id, data.functionParams, result, current.loaded_module);
    if (std::exchange(current.inside_turnstile, false)) turnstile_.leave();
    if (result == CUDA_SUCCESS) {
      images_.note(id, data.functionParams);
      textures_.note(id, data.functionParams, data.context);
      graphs_.note(id, data.functionName, data.functionParams);
    }
    if (!std::exchange(current.capturing, false)) return;
    pause_after(result);
    end_capture();
  }

  void on_later_call(CUpti_CallbackId id, const CUpti_CallbackData& data) {
    const std::optional<LaunchCall> call = LaunchCall::of(id, data.functionParams);
    if (call && call->handle == chosen_handle_ && data.symbolName != nullptr)
      report_shape(*call, data.symbolName);
  }

  /// A kernel's other launches show which argument its grid follows.
  void report_shape(const LaunchCall& call, const char* symbol) {
    const std::scoped_lock lock(reporting_);
    std::set<LaunchShape>& known = shapes_[call.handle];
    if (known.size() >= kMostSightings || !known.insert(call.shape()).second) return;
    SeenLaunch launch{.symbol = symbol};
    try {
      call.describe(launch);
    } catch (const std::runtime_error&) {
      return;  // the launch itself fails, or is for another context
    }
    link_.send("sighting", launch);
  }

  bool ask(const char* question, const char* symbol) {
    link_.send(question, symbol);
    return link_.receive()[1];
  }

  bool is_chosen(const LaunchCall& call, const CUpti_CallbackData& data) {
    const std::scoped_lock lock(asking_);
    if (chosen_) return false;
    if (handles_are_stale_.exchange(false)) wanted_.clear();
    const auto [known, is_new] = wanted_.try_emplace({data.context, call.handle});
    if (is_new) {
      // Under lazy loading the cubin arrives now, which is the only sign of the module that it
      // belongs to.
      if (cuFuncGetModule(&module_, call.function()) == CUDA_SUCCESS)
        ledger_.name_module(module_, current.loaded_module);
      known->second = ask("wanted", data.symbolName);
    }
    if (!known->second) return false;
    report_shape(call, data.symbolName);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (ledger_.is_recording_graph()) cuStreamIsCapturing(call.config.hStream, &status);
    // What is only recorded counts when its graph is launched.
    chosen_ = status == CU_STREAM_CAPTURE_STATUS_NONE && ask("launch", data.symbolName);
    if (chosen_) chosen_handle_ = call.handle;
    return chosen_;
  }

  const GraphKernel* chosen_among(const std::vector<GraphKernel>& kernels) {
    const std::scoped_lock lock(asking_);
    for (const GraphKernel& kernel : kernels) {
      if (chosen_) break;
      const auto [known, is_new] = wanted_in_graphs_.try_emplace(kernel.symbol);
      if (is_new) known->second = ask("wanted", kernel.symbol.c_str());
      chosen_ = known->second && ask("launch", kernel.symbol.c_str());
      if (chosen_) return &kernel;
    }
    return nullptr;
  }

  /// If the chosen launch is in this graph, runs the graph in parts, and leaves the program's own
  /// call nothing to do. Returns whether it is.
  bool capture_from_graph(CUpti_CallbackId id, const CUpti_CallbackData& data) {
    const auto& given = as<cuGraphLaunch_params>(data.functionParams);
    const std::shared_ptr<const GraphCopy> copy = graphs_.copy_of(given.hGraph);
    const GraphKernel* kernel = copy ? chosen_among(copy->kernels) : nullptr;
    if (kernel == nullptr) return false;

    const bool per_thread =
        id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz && given.hStream == nullptr;
    stream_ = per_thread ? CU_STREAM_PER_THREAD : given.hStream;
    const InContextOf context(stream_);
    std::optional<DividedGraph> parts;
    CUgraphExec idle = nullptr;
    try {
      if (!copy->obstacle.empty()) throw std::runtime_error(copy->obstacle);
      idle = make_idle_graph();
      if (!driver_takes_other_graph(context.get(), idle))
        throw std::runtime_error("this driver does not allow it");
      parts.emplace(copy->graph.get(), *kernel, stream_);
    } catch (const std::runtime_error& error) {
      link_.send("before",
                 SeenLaunch{SeenLaunch::Obstacle::undivided_graph, error.what(), kernel->symbol});
      serve_requests(link_, nullptr, textures_);
      return true;
    }
    const auto begin = [&] {
      replace_graph(data, idle);
      parts->launch_up_to_kernel();
    };
    if (pause_before(LaunchCall::of(kernel->path.back()), {.symbol = kernel->symbol}, begin))
      pause_after(parts->launch_kernel());
    return true;
  }

  /// `begin` starts what the launch waits for, once the program's other threads are held.
  bool pause_before(
      const LaunchCall& call, SeenLaunch launch, const std::function<void()>& begin = [] {}) {
    using Obstacle = SeenLaunch::Obstacle;
    const InContextOf context(stream_);
    describe_gpu(launch);
    launch.callers = calling_files();
    try {
      call.describe(launch);
      need(cuFuncGetModule(&module_, call.function()), "finding the kernel's module");
      const auto unless = [&](Obstacle obstacle, const auto& holds) {
        if (launch.obstacle == Obstacle::none && !holds()) launch.obstacle = obstacle;
      };
      unless(Obstacle::never_idle, [&] { return turnstile_.close(patience_s_); });
      // Waiting for the GPU would spoil that graph.
      unless(Obstacle::graph_being_recorded, [&] { return !ledger_.is_recording_graph(); });
      if (launch.obstacle == Obstacle::none) begin();
      unless(Obstacle::never_idle, [&] { return falls_idle(context.get(), patience_s_); });
      launch.limits = context_limits();
      ledger_.describe(module_, launch);
    } catch (const std::runtime_error& error) {
      launch.obstacle = Obstacle::failed;
      launch.failure = error.what();
    }
    const auto [image, objects] = images_.behind({module_, call.handle}, launch.symbol);
    link_.send("image", nlohmann::json::binary({image.begin(), image.end()}));
    link_.send("objects", nlohmann::json::binary({objects.begin(), objects.end()}));
    link_.send("before", launch);
    const bool wanted = serve_requests(link_, module_, textures_);
    launched_ = Clock::now();
    return wanted;
  }

  void pause_after(CUresult result) {
    const InContextOf context(stream_);
    SeenEnd end;
    try {
      need(result, "launching it");
      end.idle = falls_idle(context.get(), patience_s_);
    } catch (const std::runtime_error& error) {
      end.failure = error.what();
    }
    end.seconds = std::chrono::duration<double>(Clock::now() - launched_).count();
    link_.send("after", end);
    serve_requests(link_, module_, textures_);
  }

  void end_capture() {
    if (!takes_several_) return finish();
    textures_.free_copies();
    turnstile_.open();
    const std::scoped_lock lock(asking_);
    chosen_ = false;
  }

  void finish() {
    if (!over_.exchange(true)) textures_.free_copies();
    turnstile_.open();
  }

  Link& link_;
  double patience_s_;
  bool takes_several_;
  Ledger ledger_;
  Images images_;
  TextureObjects textures_;
  Graphs graphs_;
  Turnstile turnstile_;
  std::atomic<bool> over_ = false;
  std::atomic<CUfunction> chosen_handle_ = nullptr;
  std::mutex reporting_;
  std::map<CUfunction, std::set<LaunchShape>> shapes_;
  std::atomic<bool> handles_are_stale_ = false;

  /// Guards the rest until a launch is chosen. While it is captured, they are its thread's.
  std::mutex asking_;
  std::map<std::pair<CUcontext, CUfunction>, bool> wanted_;
  std::map<std::string, bool> wanted_in_graphs_;
  bool chosen_ = false;
  CUmodule module_ = nullptr;
  CUstream stream_ = nullptr;
  Clock::time_point launched_;
};

}  // namespace

void watch_launches(Link& link, const CaptureSettings& settings) {
  static auto* const kWatcher =
      new Watcher(link, settings);  // callbacks may come while the program exits
  subscribe(kFollowed, [](CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    kWatcher->on_callback(domain, id, data);
  });
}

}  // namespace launchtune
