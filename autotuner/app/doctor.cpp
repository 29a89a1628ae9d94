#include "app/doctor.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/process.h"
#include "base/text.h"
#include "measure/workers.h"
#include "plan/compile/binary.h"
#include "plan/compile/cache.h"
#include "plan/space/architecture.h"

namespace launchtune {
namespace {

void show_problem(const ShowFinding& show, std::string_view topic, std::string_view problem,
                  std::string_view remedy) {
  show(topic, fmt::format("problem: {}", split(problem, '\n')[0]));
  show("", remedy);
}

/// Compiles a small kernel, since a compiler that answers --version may still lack its host
/// compiler or its headers.
bool examine_compiler(const ShowFinding& show, const Toolchain& toolchain,
                      CompilerChoice compiler) {
  const bool is_nvcc = compiler == CompilerChoice::nvcc;
  const char* topic = is_nvcc ? "nvcc" : "NVRTC";
  const TempDir folder;
  Unit unit{.source = folder.path() / "probe.cu", .compiler = compiler, .arch = "sm_75"};
  write_file(unit.source, "__global__ void probe(int* out) { *out = 1; }\n");
  unit.scan = std::make_shared<const SourceScan>();
  try {
    const Compiled compiled = compile(unit, toolchain);
    if (compiled.cubin.empty()) throw Error(first_error(compiled), "Reinstall the CUDA Toolkit.");
  } catch (const Error& error) {
    show_problem(show, topic,
                 replace_all(error.what(), unit.source.string(), "a file with host code"),
                 error.remedy());
    return false;
  }
  show(topic, is_nvcc ? fmt::format("{} at {}", toolchain.nvcc_version, toolchain.nvcc.string())
                      : toolchain.nvrtc_version);
  return true;
}

void examine_cache(const ShowFinding& show) {
  const fs::path folder = CompileCache::default_folder();
  const char* remedy =
      "Runs work without it, but compile every time. Set LAUNCHTUNE_CACHE_DIR to a folder that you "
      "can write to.";
  if (folder.empty()) return show_problem(show, "cache", "there is no home folder", remedy);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0)
    return show_problem(show, "cache", "cannot write to " + folder.string(), remedy);
  show("cache", folder.string());
}

void show_gpu(const ShowFinding& show, const DeviceInfo& gpu) {
  const GpuLimits& limits = gpu.limits;
  show("GPU", fmt::format("{}, {}, {}", gpu.name, architecture_name(limits), gpu.uuid));
  show("driver", gpu.driver);
  show("limits", fmt::format("{} SMs, {} of memory, {} of L2", limits.sms,
                             describe_bytes(limits.memory_bytes), describe_bytes(gpu.l2_bytes)));
  show("", fmt::format("for an SM: {} threads, {} registers, {} of shared memory",
                       limits.threads_per_sm, limits.registers_per_sm,
                       describe_bytes(limits.shared_per_sm)));
  show("", fmt::format("for a block: {} threads, {} registers, {} of shared memory",
                       kMostThreadsPerBlock, limits.registers_per_block,
                       describe_bytes(limits.shared_per_block)));
}

bool examine_gpu(const ShowFinding& show) {
  try {
    const std::unique_ptr<Device> device = start_gpu_worker();
    show_gpu(show, device->info());
    const Telemetry now = device->telemetry();
    if (now.sm_clock_mhz > 0)
      show("clocks",
           fmt::format("SM {} MHz, memory {} MHz", now.sm_clock_mhz, now.memory_clock_mhz));
    if (now.other_processes > 0)
      show_problem(show, "load", "another process is using this GPU",
                   "If it is not idle, stop it, or times will be disturbed.");
    if (device->info().under_mps)
      show_problem(show, "MPS", "this GPU is shared through MPS, so `run` refuses it",
                   "Use another GPU or, if no other job can be harmed, --allow-mps.");
    const Counted probe = device->count({});
    if (probe.problem.empty()) {
      show("counters", "readable");
    } else {
      show_problem(show, "counters", probe.problem,
                   probe.remedy + " The ranking does not need them.");
    }
    return true;
  } catch (const Error& error) {
    show_problem(show, "GPU", error.what(), error.remedy());
  } catch (const DeviceLost& lost) {
    show_problem(show, "GPU", lost.what(), "Check the GPU with nvidia-smi.");
  }
  return false;
}

}  // namespace

MachineState examine_machine(const ShowFinding& show) {
  show("launchtune", LAUNCHTUNE_VERSION);
  const Toolchain toolchain = find_toolchain();
  const bool nvcc_works = examine_compiler(show, toolchain, CompilerChoice::nvcc);
  const bool nvrtc_works = examine_compiler(show, toolchain, CompilerChoice::nvrtc);
  show("cores", fmt::format("{} for compiling", allowed_cores()));
  examine_cache(show);
  if (std::string_view(LAUNCHTUNE_CUPTI_FOLDER).empty()) {
    show_problem(show, "CUPTI", "this launchtune was built without it",
                 "Runs have no achieved occupancy, unconfirmed ladder steps, and only the causes "
                 "that need no counters.");
  }
  return {nvcc_works || nvrtc_works, examine_gpu(show)};
}

}  // namespace launchtune
