#include "project/capture/injected/swapper.h"

#include <atomic>
#include <cstring>

#include "project/capture/injected/launch_call.h"
#include "project/capture/injected/subscription.h"
#include "project/capture/injected/swapped_code.h"

namespace launchtune {
namespace {

constexpr auto kSwapped =
    std::to_array<std::string_view>({"cuLaunch", "cuModuleLoad", "cuLibraryLoad"});
/// Each costs a question and some memory. A kernel's further ones are left alone.
constexpr std::size_t kMostCalls = 1 << 16;

/// What the driver reads once the callback has returned.
struct EditedLaunch {
  CUlaunchConfig config{};
  std::vector<std::vector<std::uint8_t>> values;
  std::vector<void*> parameters;
};
thread_local EditedLaunch edited;
/// The driver calls that this library makes are not followed.
thread_local bool is_swapping = false;
/// A module that arrives meanwhile is launchtune's, and not the program's.
thread_local bool is_preparing = false;

struct KnownCall {
  CallOrders orders;
  /// For each contestant. It is null where the program's own launch stands.
  std::vector<CUfunction> functions;
};

struct KnownKernel {
  KernelOrders orders;
  CUfunction function = nullptr;
  std::vector<LaunchCall::Parameter> layout;
  bool needs_clusters = false;
  std::map<SeenCall, KnownCall> calls;
};

SeenCall describe_call(const LaunchCall& call, const KnownKernel& kernel) {
  const LaunchMode mode = call.given_mode();
  SeenCall seen{call.shape(), {}, mode.cooperative || mode.is_clustered() || kernel.needs_clusters};
  for (const ParameterField& field : kernel.orders.fields) {
    const std::span<const std::uint8_t> bytes = call.bytes_of(kernel.layout.at(field.parameter));
    if (field.bytes > sizeof(std::uint64_t) || field.offset + field.bytes > bytes.size())
      throw std::runtime_error("it has other parameters");
    std::memcpy(&seen.fields.emplace_back(), &bytes[field.offset], field.bytes);
  }
  return seen;
}

/// The program's own parameters are never written to.
void set_fields(LaunchCall& call, const KnownKernel& kernel, const SeenCall& wanted) {
  edited.values.clear();
  edited.parameters.clear();
  for (const LaunchCall::Parameter& parameter : kernel.layout) {
    const std::span<const std::uint8_t> bytes = call.bytes_of(parameter);
    edited.parameters.push_back(edited.values.emplace_back(bytes.begin(), bytes.end()).data());
  }
  for (std::size_t i = 0; i < wanted.fields.size(); ++i) {
    const ParameterField& field = kernel.orders.fields.at(i);
    std::memcpy(&edited.values[field.parameter][field.offset], &wanted.fields[i], field.bytes);
  }
  call.parameters = edited.parameters.data();
  call.extra = nullptr;
}

class Swapper {
 public:
  Swapper(Link& link, const CaptureSettings& settings)
      : link_(link), symbols_(settings.swapped), logs_(settings.traces), images_(settings.images) {}

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
      return on_module(id, *static_cast<const CUpti_ResourceData*>(data));
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (call.callbackSite != CUPTI_API_ENTER || is_swapping) return;
    is_swapping = true;
    try {
      images_.replace(id, call.functionParams);
      on_launch(id, call);
    } catch (const std::exception&) {
      // launchtune has gone, or the launch fails by itself. Either way it is left as it is.
    }
    is_swapping = false;
  }

  void report_turns() {
    std::vector<Turn> turns;
    {
      const std::scoped_lock lock(logging_);
      turns.swap(turns_);
    }
    if (!turns.empty()) link_.send("turns", pack_turns(turns));
  }

 private:
  void on_module(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    const std::string_view cubin(module.pCubin, module.cubinSize);
    const auto is_in_it = [&](const std::string& symbol) {
      return cubin.find(symbol) != std::string_view::npos;
    };
    if (id != CUPTI_CBID_RESOURCE_MODULE_LOADED) {
      handles_are_stale_ = true;
      link_.send("unloaded", module.moduleId);
    } else if (!is_preparing && std::ranges::any_of(symbols_, is_in_it)) {
      link_.send("module", module.moduleId, nlohmann::json::binary({cubin.begin(), cubin.end()}));
    }
  }

  template <class... Parts>
  nlohmann::json ask(const char* question, const Parts&... parts) {
    link_.send(question, parts...);
    return link_.receive()[1];
  }

  KnownKernel& kernel_of(const LaunchCall& call, const CUpti_CallbackData& data) {
    if (handles_are_stale_.exchange(false)) kernels_.clear();
    const auto [known, is_new] = kernels_.try_emplace({data.contextUid, call.handle});
    KnownKernel& kernel = known->second;
    if (!is_new || std::ranges::count(symbols_, data.symbolName) == 0) return kernel;

    // Under lazy loading this brings the cubin, by which launchtune knows the code.
    kernel.function = call.function();
    CUmodule module = nullptr;
    need(cuFuncGetModule(&module, kernel.function), "finding the kernel's module");
    kernel.layout = LaunchCall::layout_of(kernel.function);
    kernel.needs_clusters =
        attribute_of(kernel.function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) > 0;
    kernel.orders = ask("kernel", data.symbolName);
    next_turns_.try_emplace(data.symbolName, kernel.orders.first_turn);
    return kernel;
  }

  KnownCall learn_call(const KnownKernel& kernel, const SeenCall& seen,
                       const CUpti_CallbackData& data) {
    KnownCall known{ask("call", data.symbolName, seen)};
    is_preparing = true;
    for (const Replacement& each : known.orders.replacements) {
      CUfunction& function = known.functions.emplace_back();
      try {
        if (!each.entry.empty() || each.call != seen)
          function = functions_.prepare(each, kernel.function, data.contextUid);
      } catch (const std::runtime_error& error) {
        link_.send("missed", data.symbolName, error.what());
      }
    }
    is_preparing = false;
    return known;
  }

  Turn take_turn(const KnownKernel& kernel, CUstream stream, const CUpti_CallbackData& data) {
    Turn turn{data.correlationId};
    if (!logs_) return turn;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    cuStreamIsCapturing(stream, &status);
    turn.in_graph = status != CU_STREAM_CAPTURE_STATUS_NONE;
    turn.contestant = static_cast<std::uint16_t>(
        turn.in_graph ? kernel.orders.in_graphs
                      : contestant_at(next_turns_[data.symbolName]++, kernel.orders));
    return turn;
  }

  void on_launch(CUpti_CallbackId id, const CUpti_CallbackData& data) {
    std::optional<LaunchCall> call = LaunchCall::of(id, data.functionParams);
    if (!call || data.symbolName == nullptr) return;
    const std::scoped_lock lock(mutex_);
    KnownKernel& kernel = kernel_of(*call, data);
    if (kernel.orders.contestants == 0) return;
    CUcontext context = nullptr;
    if (cuStreamGetCtx(call->config.hStream, &context) == CUDA_SUCCESS && context != data.context)
      return;

    const SeenCall seen = describe_call(*call, kernel);
    auto known = kernel.calls.find(seen);
    if (known == kernel.calls.end() && kernel.calls.size() >= kMostCalls) return;
    if (known == kernel.calls.end())
      known = kernel.calls.emplace(seen, learn_call(kernel, seen, data)).first;

    Turn turn = take_turn(kernel, call->config.hStream, data);
    turn.call = known->second.orders.number;
    if (logs_) {
      const std::scoped_lock logging(logging_);
      turns_.push_back(turn);
    }
    call->handle = known->second.functions.at(turn.contestant);
    if (call->handle == nullptr) return;
    const SeenCall& wanted = known->second.orders.replacements[turn.contestant].call;
    call->set_shape(wanted.shape);
    if (wanted.fields != seen.fields) set_fields(*call, kernel, wanted);
    call->write_back(id, data.functionParams, edited.config);
  }

  Link& link_;
  std::vector<std::string> symbols_;
  bool logs_;
  SwappedImages images_;
  std::atomic<bool> handles_are_stale_ = false;
  std::mutex logging_;
  std::vector<Turn> turns_;

  std::mutex mutex_;  ///< Guards the rest, and the link's answers.
  std::map<std::pair<std::uint32_t, CUfunction>, KnownKernel> kernels_;
  std::map<std::string, std::uint64_t> next_turns_;
  SwappedFunctions functions_;
};

}  // namespace

std::function<void()> swap_launches(Link& link, const CaptureSettings& settings) {
  static auto* const kSwapper =
      new Swapper(link, settings);  // callbacks may come while the program exits
  subscribe(kSwapped, [](CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    kSwapper->on_callback(domain, id, data);
  });
  return [] { kSwapper->report_turns(); };
}

}  // namespace launchtune
