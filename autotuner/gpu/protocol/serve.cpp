#include "gpu/protocol/serve.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdio>

#include "base/process.h"
#include "gpu/protocol/channel.h"
#include "gpu/protocol/messages.h"

namespace launchtune {
namespace {

using Json = nlohmann::json;

/// Returns false if the request is not one of those that have no result.
bool obey(Device& device, const Json& request) {
  const std::string method = request.at(0);
  if (method == "wake") {
    device.wake();
  } else if (method == "load_counters") {
    device.load_counters();
  } else if (method == "prepare_sampling") {
    device.prepare_sampling();
  } else if (method == "stop_sampling") {
    device.stop_sampling();
  } else if (method == "start_trace") {
    device.start_trace(request.at(1).get<std::int64_t>());
  } else if (method == "prepare_profile") {
    device.prepare_profile(request.at(1).get<std::string>(),
                           request.at(2).get<std::vector<std::string>>());
  } else if (method == "wake_profiler") {
    device.wake_profiler(request.at(1).get<std::vector<std::string>>());
  } else if (method == "open") {
    device.open(request.at(1).get<BufferSet>());
  } else if (method == "set_aside") {
    device.set_aside(request.at(1).get<std::vector<Launch>>());
  } else if (method == "dump") {
    device.dump(request.at(1).get<std::size_t>(), request.at(2).get<std::string>());
  } else if (method == "load") {
    device.load(request.at(1).get<Module>());
  } else {
    return false;
  }
  return true;
}

Json call(Device& device, const Json& request) {
  if (obey(device, request)) return nullptr;
  const std::string method = request.at(0);
  if (method == "early_architecture") return device.early_architecture();
  if (method == "info") return device.info();
  if (method == "telemetry") return device.telemetry();
  if (method == "profile_inputs") return device.profile_inputs();
  if (method == "time_spans") return device.time_spans();
  if (method == "start_sampling") return device.start_sampling();
  const Json& argument = request.at(1);
  if (method == "read_samples") return device.read_samples(argument.get<std::vector<Span>>());
  if (method == "finish_trace") return device.finish_trace(argument.get<std::vector<Span>>());
  if (method == "survey")
    return device.survey(argument.get<Registration>(), request.at(2).get<std::vector<Launch>>());
  if (method == "adopt") return device.adopt(argument.get<Launch>());
  if (method == "check")
    return device.check(argument.get<Launch>(), request.at(2).get<CheckTiming>());
  if (method == "probe")
    return device.probe(argument.get<Launch>(), request.at(2).get<Probe>(),
                        request.at(3).get<ProbeUse>());
  if (method == "find_written")
    return device.find_written(argument.get<Launch>(),
                               request.at(2).get<std::vector<std::size_t>>());
  if (method == "add_placements") return device.add_placements(argument.get<std::size_t>());
  if (method == "time") return device.time(launches_in(argument.get<LaunchBatch>()));
  if (method == "run_isolated")
    return device.run_isolated(argument.get<std::vector<Launch>>(),
                               request.at(2).get<std::int64_t>());
  if (method == "count") return device.count(argument.get<std::vector<Launch>>());
  if (method == "profile")
    return device.profile(argument.get<std::vector<Launch>>(),
                          request.at(2).get<std::vector<std::string>>());
  if (method == "vet_metrics") return device.vet_metrics(argument.get<std::vector<std::string>>());
  return device.time_empty(argument.get<Dim3>(), request.at(2).get<Dim3>());
}

void die_with_parent() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(kChannelDescriptor, SOL_SOCKET, SO_TYPE, &type, &size) != 0) {
    std::fputs("This is a helper that launchtune starts by itself.\n", stderr);
    std::_Exit(2);
  }
  fcntl(kChannelDescriptor, F_SETFD,
        FD_CLOEXEC);  // a program that a registration starts must not hold it open
  // A scheduler signals every process of a job. The parent saves the finished rows, and then ends
  // this one.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_IGN);
}

}  // namespace

void announce(const std::string& activity) {
  send_message(kChannelDescriptor, pack(Json::object_t{{"activity", activity}}));
}

void serve(const std::function<std::unique_ptr<Device>()>& make_device) {
  die_with_parent();
  std::unique_ptr<Device> device;
  Json reply;
  try {
    device = make_device();
    while (const std::optional<std::string> request =
               receive_message(kChannelDescriptor, HUGE_VAL)) {
      send_message(kChannelDescriptor,
                   pack({{"result", call(*device, Json::from_cbor(*request))}}));
    }
    std::_Exit(0);
  } catch (const DeviceLost& lost) {
    reply = {{"lost", lost.what()}, {"timed_out", lost.timed_out}};
    if (lost.culprit) reply["culprit"] = *lost.culprit;
  } catch (const Error& error) {
    reply = {{"error", error.what()}, {"remedy", error.remedy()}};
    reply["input"] = dynamic_cast<const InputError*>(&error) != nullptr;
  } catch (const std::exception& error) {
    reply = {{"lost", error.what()}, {"timed_out", false}};
  }
  send_message(kChannelDescriptor, pack(reply));
  // No destructor runs: each would wait for the kernel that hangs, and the driver frees everything
  // anyway.
  std::_Exit(1);
}

}  // namespace launchtune
