#include "gpu/worker/user_kernel.h"

#include <algorithm>
#include <array>

namespace launchtune {

namespace {

/// A launch as the driver takes it. It points into itself.
class LaunchConfig {
 public:
  LaunchConfig(const Launch& launch, CUstream stream) {
    const LaunchMode& mode = launch.mode;
    const auto blocks = [&](std::size_t axis) {
      return static_cast<unsigned>(mode.cluster.at(axis));
    };
    const auto grid = [&](std::size_t axis) {
      return static_cast<unsigned>(launch.grid.at(axis)) /
             (mode.grid_counts_clusters ? blocks(axis) : 1);
    };
    const auto block = [&](std::size_t axis) {
      return static_cast<unsigned>(launch.block.at(axis));
    };
    config_ = {grid(0),
               grid(1),
               grid(2),
               block(0),
               block(1),
               block(2),
               static_cast<unsigned>(launch.shared_bytes),
               stream,
               attributes_.data()};
    if (mode.is_clustered() && !mode.grid_counts_clusters)
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {blocks(0), blocks(1), blocks(2)};
    if (mode.cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

  [[nodiscard]] const CUlaunchConfig* get() const { return &config_; }

 private:
  CUlaunchAttributeValue& add(CUlaunchAttributeID id) {
    CUlaunchAttribute& attribute = attributes_.at(config_.numAttrs++);
    attribute.id = id;
    return attribute.value;
  }

  std::array<CUlaunchAttribute, 2> attributes_{};
  CUlaunchConfig config_{};
};

int count_sms() {
  CUdevice device = 0;
  int sms = 1;
  cuCtxGetDevice(&device);
  cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  return sms;
}

}  // namespace

UserKernel::UserKernel(const Module& module, const Buffers& buffers, CUstream stream)
    : stream_(stream) {
  require(cuModuleLoadData(module_.receive(), module.cubin.data()), "loading the kernel");
  require(cuModuleGetFunction(&function_, module_.get(), module.entry.c_str()),
          "finding the kernel");
  require(cuFuncGetAttribute(&shared_bytes_allowed_,
                             CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function_),
          "asking for the kernel's shared memory");
  require(cuFuncGetAttribute(&static_shared_bytes_, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function_),
          "asking for the kernel's shared memory");
  for (const Module::Variable& variable : module.variables) {
    const bool named = !variable.config_name.empty();
    if (!named && variable.constant) continue;
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    const CUresult code =
        cuModuleGetGlobal(&address, &bytes, module_.get(), variable.symbol.c_str());
    if (!named && (code == CUDA_ERROR_NOT_FOUND || bytes == 0)) continue;
    require(code, "finding a symbol");
    if (!variable.constant) variable_bytes_ += bytes;
    if (named) named_[variable.config_name] = address;
    const bool is_buffer = std::ranges::any_of(buffers.all(), [&](const LiveBuffer& buffer) {
      return buffer.plan.is_symbol && buffer.plan.name == variable.config_name;
    });
    if (is_buffer || variable.constant) continue;
    // Static variables of different functions may share a name.
    const bool has_namesake =
        std::ranges::count(module.variables, variable.name, &Module::Variable::name) > 1;
    globals_.push_back({has_namesake ? variable.symbol : variable.name, address, bytes, named,
                        Memory(bytes, stream)});
    copy_on_device(globals_.back().start.address(), address, bytes, stream);
  }
}

void UserKernel::configure(const Launch& launch) {
  if (std::exchange(carveout_percent_, launch.carveout_percent) != launch.carveout_percent) {
    require(cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                               carveout_percent_),
            "setting the carve-out");
  }
  constexpr int kLargestPortableCluster = 8;
  // Where the GPU has no such clusters, this fails, and the launch is refused.
  if (volume(launch.mode.cluster) > kLargestPortableCluster)
    cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  const std::int64_t bytes = launch.shared_bytes;
  if (bytes <= shared_bytes_allowed_) return;
  const CUresult code = cuFuncSetAttribute(
      function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes));
  if (code == CUDA_SUCCESS)
    shared_bytes_allowed_ = static_cast<int>(bytes);  // if not, the launch is refused
}

int UserKernel::resident_blocks(const Launch& launch) const {
  if (launch.mode.is_clustered()) {
    int clusters = 0;
    cuOccupancyMaxActiveClusters(&clusters, function_, LaunchConfig(launch, stream_).get());
    // Some SMs are left over when clusters do not divide their group, so this rounds up.
    const int sms = count_sms();
    return static_cast<int>((clusters * volume(launch.mode.cluster) + sms - 1) / sms);
  }
  int blocks = 0;
  require(cuOccupancyMaxActiveBlocksPerMultiprocessor(
              &blocks, function_, static_cast<int>(volume(launch.block)), launch.shared_bytes),
          "asking for the occupancy");
  return blocks;
}

void UserKernel::place_symbols(Buffers& buffers) const {
  for (std::size_t i = 0; i < buffers.all().size(); ++i) {
    const Buffer& plan = buffers.all()[i].plan;
    if (plan.is_symbol) buffers.place(i, named_.contains(plan.name) ? named_.at(plan.name) : 0);
  }
}

void UserKernel::reset_variables(const Launch& launch, const Buffers& buffers) const {
  for (const Bytes& symbol : launch.symbols) {
    if (named_.contains(symbol.name))
      upload(named_.at(symbol.name), buffers.with_addresses(symbol), stream_);
  }
  for (const Global& global : globals_) {
    if (!global.is_set_by_config)
      copy_on_device(global.address, global.start.address(), global.bytes, stream_);
  }
}

void UserKernel::note_start() const {
  for (const Global& global : globals_) {
    if (global.is_set_by_config)
      copy_on_device(global.start.address(), global.address, global.bytes, stream_);
  }
}

void UserKernel::launch(const Launch& launch, const Buffers& buffers) {
  std::vector<std::string> values;
  values.reserve(launch.arguments.size());
  std::vector<void*> parameters;
  for (const Bytes& argument : launch.arguments)
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): a launch has few arguments
    parameters.push_back(values.emplace_back(buffers.with_addresses(argument)).data());

  const CUresult code =
      cuLaunchKernelEx(LaunchConfig(launch, stream_).get(), function_, parameters.data(), nullptr);
  if (code == CUDA_ERROR_INVALID_VALUE || code == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
      code == CUDA_ERROR_OUT_OF_MEMORY || code == CUDA_ERROR_INVALID_CLUSTER_SIZE ||
      code == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) {
    throw LaunchRefused("the driver refused the launch: " + describe(code));
  }
  require(code, "launching the kernel");
  has_run_ = true;
}

}  // namespace launchtune
