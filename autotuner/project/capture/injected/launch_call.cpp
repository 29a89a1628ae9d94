#include "project/capture/injected/launch_call.h"

#include <tuple>

namespace launchtune {
namespace {

template <class Arguments>
LaunchCall plain_call(const void* arguments) {
  const auto& given = *static_cast<const Arguments*>(arguments);
  LaunchCall call{given.f,
                  {given.gridDimX, given.gridDimY, given.gridDimZ, given.blockDimX, given.blockDimY,
                   given.blockDimZ, given.sharedMemBytes, given.hStream},
                  given.kernelParams};
  if constexpr (requires { given.extra; }) {
    call.extra = given.extra;
  } else {
    call.mode.cooperative = true;
  }
  return call;
}

template <class Arguments>
void write_plain_call(const LaunchCall& call, Arguments& given) {
  const CUlaunchConfig& config = call.config;
  std::tie(given.gridDimX, given.gridDimY, given.gridDimZ) =
      std::tie(config.gridDimX, config.gridDimY, config.gridDimZ);
  std::tie(given.blockDimX, given.blockDimY, given.blockDimZ) =
      std::tie(config.blockDimX, config.blockDimY, config.blockDimZ);
  given.sharedMemBytes = config.sharedMemBytes;
  given.f = call.handle;
  given.kernelParams = call.parameters;
  if constexpr (requires { given.extra; }) given.extra = call.extra;
}

// A `_ptsz` call has the arguments of the plain one, and means another stream by 0.
bool is_plain(CUpti_CallbackId call) {
  return call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel ||
         call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz;
}

bool is_cooperative(CUpti_CallbackId call) {
  return call == CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel ||
         call == CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz;
}

void note_mode(const CUlaunchAttribute& attribute, LaunchMode& mode) {
  const CUlaunchAttributeValue& value = attribute.value;
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) mode.cooperative = value.cooperative != 0;
  if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) return;
  const Dim3 cluster{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  if (volume(cluster) > 0) mode.cluster = cluster;
}

/// All parameters in one block, where the call gives them so.
std::span<const std::uint8_t> packed_parameters(void** extra) {
  const std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
      bytes = static_cast<const std::uint8_t*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const std::size_t*>(extra[1]);
  }
  return {bytes, bytes != nullptr ? size : 0};
}

}  // namespace

int attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  need(cuFuncGetAttribute(&value, attribute, function), "asking about the kernel");
  return value;
}

std::optional<LaunchCall> LaunchCall::of(CUpti_CallbackId call, const void* arguments) {
  std::optional<LaunchCall> found;
  const bool per_thread = call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz ||
                          call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz ||
                          call == CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz;
  if (is_plain(call)) found = plain_call<cuLaunchKernel_params>(arguments);
  if (is_cooperative(call)) found = plain_call<cuLaunchCooperativeKernel_params>(arguments);
  if (call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx ||
      call == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz) {
    const auto& given = *static_cast<const cuLaunchKernelEx_params*>(arguments);
    if (given.config != nullptr) found = {given.f, *given.config, given.kernelParams, given.extra};
  }
  if (found && per_thread && found->config.hStream == nullptr)
    found->config.hStream = CU_STREAM_PER_THREAD;
  return found;
}

LaunchCall LaunchCall::of(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS given{};
  need(cuGraphKernelNodeGetParams(node, &given), "reading a graph's kernel");
  LaunchCall call{given.func != nullptr ? given.func : reinterpret_cast<CUfunction>(given.kern),
                  {given.gridDimX, given.gridDimY, given.gridDimZ, given.blockDimX, given.blockDimY,
                   given.blockDimZ, given.sharedMemBytes},
                  given.kernelParams,
                  given.extra};
  for (const CUlaunchAttributeID id :
       {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
    CUlaunchAttribute attribute{id};
    if (cuGraphKernelNodeGetAttribute(node, id, &attribute.value) == CUDA_SUCCESS)
      note_mode(attribute, call.mode);
  }
  return call;
}

CUfunction LaunchCall::function() const {
  const char* name = nullptr;
  if (cuFuncGetName(&name, handle) == CUDA_SUCCESS) return handle;
  CUfunction function = nullptr;
  cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(handle));
  return function;
}

std::vector<LaunchCall::Parameter> LaunchCall::layout_of(CUfunction function) {
  std::vector<Parameter> layout;
  for (Parameter next;
       cuFuncGetParamInfo(function, next.index, &next.offset, &next.bytes) == CUDA_SUCCESS;
       ++next.index)
    layout.push_back(next);
  return layout;
}

LaunchShape LaunchCall::shape() const {
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes};
}

LaunchMode LaunchCall::given_mode() const {
  LaunchMode given = mode;
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs))
    note_mode(attribute, given);
  return given;
}

std::span<const std::uint8_t> LaunchCall::bytes_of(const Parameter& parameter) const {
  const std::span<const std::uint8_t> packed = packed_parameters(extra);
  if (parameters != nullptr ? parameters[parameter.index] == nullptr
                            : parameter.offset + parameter.bytes > packed.size())
    throw std::runtime_error("the launch lacks some of the kernel's parameters");
  if (parameters == nullptr) return packed.subspan(parameter.offset, parameter.bytes);
  return {static_cast<const std::uint8_t*>(parameters[parameter.index]), parameter.bytes};
}

void LaunchCall::describe(SeenLaunch& launch) const {
  CUfunction kernel = function();
  const LaunchShape own = shape();
  launch.grid = own.grid;
  launch.block = own.block;
  launch.shared_bytes = own.shared_bytes;
  launch.registers = attribute_of(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS);
  launch.has_cache_hints =
      attribute_of(kernel, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) >= 0;
  launch.mode = given_mode();
  const Dim3 required{attribute_of(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                      attribute_of(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                      attribute_of(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
  if (volume(required) > 0) launch.mode.cluster = required;
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) launch.has_cache_hints = true;
  }
  for (const Parameter& parameter : layout_of(kernel)) {
    const std::span<const std::uint8_t> bytes = bytes_of(parameter);
    launch.parameters.emplace_back(bytes.begin(), bytes.end());
  }
}

void LaunchCall::set_shape(const LaunchShape& shape) {
  std::tie(config.gridDimX, config.gridDimY, config.gridDimZ) = std::tuple_cat(shape.grid);
  std::tie(config.blockDimX, config.blockDimY, config.blockDimZ) = std::tuple_cat(shape.block);
  config.sharedMemBytes = static_cast<unsigned>(shape.shared_bytes);
}

void LaunchCall::write_back(CUpti_CallbackId call, const void* arguments,
                            CUlaunchConfig& room) const {
  void* given = const_cast<void*>(arguments);
  if (is_plain(call)) return write_plain_call(*this, *static_cast<cuLaunchKernel_params*>(given));
  if (is_cooperative(call))
    return write_plain_call(*this, *static_cast<cuLaunchCooperativeKernel_params*>(given));
  room = config;
  *static_cast<cuLaunchKernelEx_params*>(given) = {&room, handle, parameters, extra};
}

}  // namespace launchtune
