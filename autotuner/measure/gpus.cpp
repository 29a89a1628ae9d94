#include "measure/gpus.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <thread>

#include "base/signals.h"
#include "base/text.h"
#include "measure/workers.h"

namespace launchtune {
namespace {

std::vector<std::size_t> ordinals_of(const std::string& devices, std::size_t visible) {
  std::vector<std::size_t> ordinals(devices == "all" ? visible : 0);
  std::iota(ordinals.begin(), ordinals.end(), 0);
  if (devices == "all") return ordinals;
  for (const std::string_view word : split(devices, ',')) {
    const std::optional<std::size_t> ordinal = parse_count(trim(word));
    if (!ordinal || *ordinal >= visible || std::ranges::count(ordinals, *ordinal) > 0) {
      throw InputError(
          Location::of_file("--devices"),
          fmt::format("{} is repeated, or is not one of the {}", quote(word),
                      counted(visible, "visible GPU")),
          "Give `all`, or a list such as 0,2. They count from 0 within CUDA_VISIBLE_DEVICES.");
    }
    ordinals.push_back(*ordinal);
  }
  return ordinals;
}

/// A worker sees only its own GPU, so that a registration's cudaSetDevice(0) stays on it.
std::string visible_name(std::size_t ordinal) {
  const std::string visible = environment_variable("CUDA_VISIBLE_DEVICES");
  return ordinal == 0      ? ""
         : visible.empty() ? std::to_string(ordinal)
                           : std::string(trim(split(visible, ',').at(ordinal)));
}

}  // namespace

// A name in the abstract socket namespace needs no folder that all users can write to, and a job's
// private /tmp does not hide it. Nothing listens on it.
GpuLock::GpuLock(const std::string& uuid, const Feedback& feedback)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  ("launchtune/" + uuid).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  for (bool told = false;
       bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0;
       told = true) {
    if (errno != EADDRINUSE) {
      feedback.notice("warning: cannot lock the GPU against other runs: " + last_system_error());
      return;
    }
    if (!told)
      feedback.notice(
          fmt::format("another launchtune is using {}; waiting for it", printable(uuid)));
    throw_if_stopped();
    std::this_thread::sleep_for(std::chrono::milliseconds(kStopPollMs));
  }
}

Gpus::Gpus(Toolkit toolkit) : toolkit_(std::move(toolkit)) { start(0); }

WorkerHandle& Gpus::start(std::size_t ordinal) {
  const std::string own = visible_name(ordinal);
  WorkerHandle::SanitizedFactory sanitized;
  if (!toolkit_.sanitizer().empty())
    sanitized = [=, this](const std::vector<std::string>& options) {
      return start_sanitized_worker(options, toolkit_, own);
    };
  WorkerHandle& handle =
      handles_.emplace_back([=, this] { return start_gpu_worker(toolkit_, own); }, sanitized);
  handle.keep_spare();
  return handle;
}

std::vector<WorkerHandle*> Gpus::claim(const std::string& devices, const Feedback& feedback) {
  const auto visible = static_cast<std::size_t>(handles_[0].device().info().visible_gpus);
  std::vector<WorkerHandle*> chosen;
  const std::vector<std::size_t> ordinals = ordinals_of(devices.empty() ? "0" : devices, visible);
  first_claimed_ = ordinals.at(0);
  chosen.reserve(ordinals.size());
  for (const std::size_t ordinal : ordinals)
    chosen.push_back(ordinal == 0 ? &handles_.front() : &start(ordinal));
  if (std::ranges::count(chosen, &handles_.front()) == 0) handles_.front().dismiss_all();

  const DeviceInfo first = chosen[0]->device().info();
  std::set<std::string>
      uuids;  // in one order for every run, so that two cannot wait for each other
  for (WorkerHandle* worker : chosen) {
    const DeviceInfo gpu = worker->device().info();
    uuids.insert(gpu.uuid);
    if (gpu.name == first.name && gpu.limits.sms == first.limits.sms) continue;
    throw InputError(Location::of_file("--devices"),
                     fmt::format("these GPUs are not all alike: {} with {} SMs, and {} with {}",
                                 first.name, first.limits.sms, gpu.name, gpu.limits.sms),
                     "A run is for one model. List only its GPUs, and run again for the others.");
  }
  for (const std::string& uuid : uuids) locks_.emplace_back(uuid, feedback);
  return chosen;
}

void refuse_mps(const std::vector<WorkerHandle*>& workers) {
  for (WorkerHandle* worker : workers) {
    if (!worker->device().info().under_mps) continue;
    throw EnvironmentError(
        "this GPU is shared through MPS, where a configuration that faults can end other people's "
        "jobs",
        "Use a GPU without MPS. If no other job can be harmed, add --allow-mps.");
  }
}

std::unique_ptr<WorkerHandle> Gpus::another_on_first() const {
  auto handle = std::make_unique<WorkerHandle>(
      [this] { return start_gpu_worker(toolkit_, visible_name(first_claimed_)); });
  handle->keep_spare();
  return handle;
}

}  // namespace launchtune
