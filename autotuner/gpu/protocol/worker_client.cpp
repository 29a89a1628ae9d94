#include "gpu/protocol/worker_client.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "base/text.h"
#include "gpu/protocol/channel.h"
#include "gpu/protocol/messages.h"

namespace launchtune {
namespace {

using Json = nlohmann::json;

/// The worker times each launch itself. These only catch a worker that is stuck in the driver.
constexpr double kPatienceS = 60;
constexpr double kOpenPatienceS = 1800;

/// The exit status of a program that lacks one of its libraries.
constexpr int kLoaderFailed = 127;

class WorkerClient : public Device {
 public:
  WorkerClient(const Command& command, bool under_tool)
      : errors_(memfd_create("worker-errors", MFD_CLOEXEC)), under_tool_(under_tool) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw EnvironmentError("cannot make a socket: " + last_system_error(),
                             "Raise the limit on open files.");
    }
    socket_ = Descriptor(ends[0]);
    const Descriptor other_end(ends[1]);
    process_.emplace(command,
                     Process::Streams{.errors = errors_.get(), .channel = other_end.get()});
  }

  ~WorkerClient() override {
    // An idle worker leaves by itself, which a tool such as compute-sanitizer needs for its
    // summary.
    shutdown(socket_.get(), SHUT_RDWR);
    if (!busy_) process_->wait_for(under_tool_ ? 10 : 2);
  }

  int early_architecture() override { return call_at_start("early_architecture").get<int>(); }
  DeviceInfo info() override { return call_at_start("info").get<DeviceInfo>(); }

  void wake() override { post({"wake"}); }
  Survey survey(const Registration& registration, const std::vector<Launch>& launches) override {
    return call({"survey", registration, launches}, kOpenPatienceS).get<Survey>();
  }
  void open(const BufferSet& buffer_set) override {
    timeout_s_ = buffer_set.timeout_s;
    call({"open", buffer_set}, kOpenPatienceS);
  }
  void load(const Module& module) override { call({"load", module}, kPatienceS); }
  Outcome adopt(const Launch& launch) override {
    return call({"adopt", launch}, patience_for(1)).get<Outcome>();
  }
  Outcome check(const Launch& launch, const CheckTiming& timing) override {
    return call({"check", launch, timing}, patience_for(1)).get<Outcome>();
  }
  Outcome probe(const Launch& launch, const Probe& probe, ProbeUse use) override {
    // A tool can hold the worker inside the launch call, where its own timer does not run.
    const double patience_s = under_tool_ ? launch.timeout_s : patience_for(1);
    return call({"probe", launch, probe, use}, patience_s).get<Outcome>();
  }
  std::vector<ValueProfile> profile_inputs() override {
    return call({"profile_inputs"}, kPatienceS).get<std::vector<ValueProfile>>();
  }
  std::vector<std::size_t> find_written(const Launch& launch,
                                        const std::vector<std::size_t>& buffers) override {
    return call({"find_written", launch, buffers}, kOpenPatienceS).get<std::vector<std::size_t>>();
  }
  void dump(std::size_t buffer, const std::string& path) override {
    call({"dump", buffer, path}, kOpenPatienceS);
  }
  std::size_t add_placements(std::size_t wanted) override {
    return call({"add_placements", wanted}, kOpenPatienceS).get<std::size_t>();
  }
  std::vector<double> time(const std::vector<Launch>& launches) override {
    return call({"time", batch_of(launches)}, patience_for(launches.size()))
        .get<std::vector<double>>();
  }
  Counted count(const std::vector<Launch>& launches) override {
    return call({"count", launches}, patience_for(launches.size())).get<Counted>();
  }
  std::vector<Span> run_isolated(const std::vector<Launch>& launches,
                                 std::int64_t idle_ns) override {
    return call({"run_isolated", launches, idle_ns}, patience_for(launches.size()))
        .get<std::vector<Span>>();
  }
  void set_aside(const std::vector<Launch>& launches) override {
    call({"set_aside", launches}, kPatienceS);
    patience_aside_s_ += patience_for(launches.size());
  }
  Profiled profile(const std::vector<Launch>& launches,
                   const std::vector<std::string>& metrics) override {
    const double aside_s =
        std::exchange(patience_aside_s_, 0) * static_cast<double>(metrics.size());
    return call({"profile", launches, metrics},
                aside_s + patience_for(launches.size() * metrics.size()))
        .get<Profiled>();
  }
  void prepare_profile(const std::string& chip, const std::vector<std::string>& metrics) override {
    post({"prepare_profile", chip, metrics});
  }
  void wake_profiler(const std::vector<std::string>& metrics) override {
    post({"wake_profiler", metrics});
  }
  void load_counters() override { post({"load_counters"}); }
  void prepare_sampling() override { post({"prepare_sampling"}); }
  SamplerStart start_sampling() override {
    return call({"start_sampling"}, kPatienceS).get<SamplerStart>();
  }
  void stop_sampling() override { post({"stop_sampling"}); }
  void await_stop() override {
    while (unanswered_ > 0) await_result(kPatienceS);
  }
  std::vector<double> read_samples(const std::vector<Span>& spans) override {
    return call({"read_samples", spans}, kPatienceS).get<std::vector<double>>();
  }
  void start_trace(std::int64_t interval_ns) override {
    call({"start_trace", interval_ns}, kPatienceS);
  }
  std::vector<Activity> finish_trace(const std::vector<Span>& spans) override {
    return call({"finish_trace", spans}, kPatienceS).get<std::vector<Activity>>();
  }
  std::vector<MetricFault> vet_metrics(const std::vector<std::string>& metrics) override {
    return call({"vet_metrics", metrics}, kPatienceS).get<std::vector<MetricFault>>();
  }
  std::vector<double> time_empty(const Dim3& grid, const Dim3& block) override {
    return call({"time_empty", grid, block}, patience_for(2)).get<std::vector<double>>();
  }
  std::vector<double> time_spans() override {
    return call({"time_spans"}, kPatienceS).get<std::vector<double>>();
  }
  Telemetry telemetry() override { return call({"telemetry"}, kPatienceS).get<Telemetry>(); }

 private:
  /// A sample can take three long launches: a first one, the warm-up and the timed one.
  [[nodiscard]] double patience_for(std::size_t samples) const {
    return kPatienceS + 3 * timeout_s_ * static_cast<double>(samples);
  }

  /// Sends a request, and leaves its reply to the next call.
  void post(Json::initializer_list_t request) {
    // A worker that is gone may have left a reply.
    send_message(socket_.get(), pack(Json::array(request)));
    ++unanswered_;
  }

  Json call(Json::initializer_list_t request, double patience_s) {
    post(request);
    while (unanswered_ > 1) await_result(kPatienceS);
    return await_result(patience_s);
  }

  /// For a request that runs no kernel, so that a lost worker is the machine's fault.
  Json call_at_start(const char* method) {
    try {
      return call({method}, kPatienceS);
    } catch (const DeviceLost& lost) {
      if (end_status_ == kLoaderFailed && dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
        throw EnvironmentError(
            "no GPU: the NVIDIA driver is not installed",
            "Run on a machine with an NVIDIA GPU and its driver. `launchtune plan` needs neither.");
      }
      throw EnvironmentError(fmt::format("the worker did not start: {}", lost.what()),
                             "Check the GPU with nvidia-smi.");
    }
  }

  Json await_result(double patience_s) {
    busy_ = true;
    --unanswered_;
    Json reply = receive(patience_s);
    if (reply.contains("error")) {
      const std::string problem = reply["error"];
      if (reply["input"].get<bool>())
        throw InputError({}, problem, reply["remedy"].get<std::string>());
      throw EnvironmentError(problem, reply["remedy"].get<std::string>());
    }
    if (reply.contains("lost")) {
      DeviceLost lost(reply["lost"].get<std::string>() + line_of_errors("Assertion"),
                      reply["timed_out"].get<bool>());
      if (reply.contains("culprit")) lost.culprit = reply["culprit"].get<std::size_t>();
      busy_ = !under_tool_ || lost.timed_out;  // the tool has yet to report the fault
      throw DeviceLost(lost);
    }
    busy_ = false;
    return std::move(reply["result"]);
  }

  Json receive(double patience_s) {
    for (std::string activity;;) {
      std::optional<std::string> message;
      try {
        message = receive_message(socket_.get(), activity.empty() ? patience_s : kOpenPatienceS);
      } catch (const DeviceLost&) {
        if (activity.empty()) throw;
        throw InputError(
            {}, fmt::format("{} did not return in {} minutes", activity, kOpenPatienceS / 60),
            "Look for an endless loop or a deadlock in it.");
      }
      if (!message) report_end(activity);
      Json reply = Json::from_cbor(*message);
      if (!reply.contains("activity")) return reply;
      activity = reply["activity"].get<std::string>();
    }
  }

  [[noreturn]] void report_end(const std::string& activity) {
    end_status_ = process_->wait_for(5).value_or(0);
    const std::string status = describe_status(end_status_);
    if (activity.empty()) {
      DeviceLost lost(fmt::format("the worker ended with {}{}", status, line_of_errors("")), false);
      lost.was_killed = end_status_ == -SIGKILL;
      throw DeviceLost(lost);
    }
    throw InputError({}, fmt::format("{} ended with {}{}", activity, status, last_errors()),
                     "Fix the registration, and build its library again. To find the place, call "
                     "the same code from a small program under a debugger.");
  }

  /// The end of the worker's standard error, where a failed assert or the user's own message
  /// stands.
  [[nodiscard]] std::string last_errors() const {
    std::string text(1024, '\0');
    const off_t from =
        std::max<off_t>(lseek(errors_.get(), 0, SEEK_END) - static_cast<off_t>(text.size()), 0);
    text.resize(static_cast<std::size_t>(
        std::max<ssize_t>(pread(errors_.get(), text.data(), text.size(), from), 0)));
    std::string lines;
    for (const std::string_view line : split(text, '\n')) {
      if (!line.empty()) lines += "\n  " + printable(line);
    }
    return lines;
  }

  /// ": " and the first line of the worker's standard error that holds `word`. The driver prints a
  /// failed assert there.
  [[nodiscard]] std::string line_of_errors(std::string_view word) const {
    std::string text(4096, '\0');
    text.resize(static_cast<std::size_t>(
        std::max<ssize_t>(pread(errors_.get(), text.data(), text.size(), 0), 0)));
    for (const std::string_view line : split(text, '\n')) {
      if (!line.empty() && contains(line, word)) return ": " + std::string(line);
    }
    return "";
  }

  Descriptor errors_;
  bool under_tool_;
  Descriptor socket_;
  std::optional<Process> process_;
  double timeout_s_ = 0;
  double patience_aside_s_ = 0;
  int end_status_ = 0;
  int unanswered_ = 0;
  bool busy_ = true;
};

}  // namespace

std::unique_ptr<Device> start_worker(const Command& command, bool under_tool) {
  return std::make_unique<WorkerClient>(command, under_tool);
}

}  // namespace launchtune
