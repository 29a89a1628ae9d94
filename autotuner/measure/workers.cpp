#include "measure/workers.h"

#include "gpu/protocol/worker_client.h"

namespace launchtune {
namespace {

Command worker_command(const Toolkit& toolkit, const std::string& gpu) {
  Command command{{helper_program("launchtune-worker")}, {}, toolkit.environment()};
  if (!gpu.empty()) command.environment.push_back("CUDA_VISIBLE_DEVICES=" + gpu);
  return command;
}

}  // namespace

std::unique_ptr<Device> start_gpu_worker(const Toolkit& toolkit, const std::string& gpu) {
  return start_worker(worker_command(toolkit, gpu));
}

std::unique_ptr<Device> start_sanitized_worker(const std::vector<std::string>& options,
                                               const Toolkit& toolkit, const std::string& gpu) {
  Command command = worker_command(toolkit, gpu);
  command.arguments.insert(command.arguments.begin(), options.begin(), options.end());
  command.arguments.insert(command.arguments.begin(), toolkit.sanitizer());
  return start_worker(command, true);
}

}  // namespace launchtune
