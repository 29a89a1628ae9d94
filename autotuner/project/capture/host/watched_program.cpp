#include "project/capture/host/watched_program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <csignal>
#include <list>

#include "base/signals.h"

namespace launchtune {
namespace {

constexpr const char* kInjectionVariable = "CUDA_INJECTION64_PATH";
constexpr const char* kWithoutProfiler =
    "Run it without Nsight, compute-sanitizer or any other profiler.";

/// The socket that the library connects to, in a folder that only this user may enter. Once it is
/// destroyed, the library lets the program be.
class Switchboard {
 public:
  Switchboard()
      : listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)),
        path_(folder_.path() / "socket") {
    if (path_.size() >= sizeof(sockaddr_un::sun_path)) {
      shortcut_ = Descriptor(open(folder_.path().c_str(), O_PATH | O_CLOEXEC));
      path_ = fmt::format("/proc/{}/fd/{}/socket", getpid(), shortcut_.get());
    }
    const sockaddr_un address = Link::address_of(path_);
    if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener_.get(), SOMAXCONN) != 0) {
      throw EnvironmentError(fmt::format("cannot listen on {}: {}", path_, last_system_error()),
                             "Set TMPDIR to a folder on a local disk.");
    }
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool was_called() const { return called_; }
  [[nodiscard]] bool is_finished() const { return finished_; }

  /// Takes at most one message from each link. Returns whether anything came.
  bool serve(const CaptureSettings& settings, Observer& observer, int patience_ms) {
    std::vector<pollfd> waiting{{listener_.get(), POLLIN, 0}};
    for (const Link& link : links_) waiting.push_back({link.descriptor(), POLLIN, 0});
    if (poll(waiting.data(), waiting.size(), patience_ms) <= 0) return false;
    std::size_t place = 0;
    links_.remove_if(
        [&](Link& link) { return waiting[++place].revents != 0 && !pass_on(link, observer); });
    if (waiting[0].revents != 0) greet(settings);
    return true;
  }

 private:
  void greet(const CaptureSettings& settings) {
    const int caller = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
    if (caller < 0)
      throw EnvironmentError("cannot hear the program: " + last_system_error(),
                             "Raise the limit on open files.");
    called_ = true;
    try {
      links_.emplace_back(caller).send("settings", settings);
    } catch (const LinkLost&) {
      links_.pop_back();
    }
  }

  /// Returns whether the link is still open.
  bool pass_on(Link& link, Observer& observer) {
    try {
      const nlohmann::json message = link.receive();
      if (message.at(0) == "problem") {
        throw EnvironmentError(
            "cannot watch the program: " + message.at(1).get<std::string>(),
            std::string(kWithoutProfiler) + " `launchtune doctor` shows whether CUPTI works.");
      }
      if (!observer.hear(link, message)) finished_ = true;
      return true;
    } catch (const LinkLost&) {
      observer.part(link);
      return false;
    }
  }

  TempDir folder_;
  Descriptor shortcut_;
  Descriptor listener_;
  std::string path_;
  std::list<Link> links_;
  bool called_ = false;
  bool finished_ = false;
};

void relay_stop_signal(const Process& program) {
  const int number = take_stop_signal();
  if (number == 0) return;
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
  const bool had_it_too =
      number == SIGINT && tcgetpgrp(terminal.get()) == getpgrp();  // Ctrl-C goes to the group
  if (!had_it_too) kill(program.id(), number);
}

void listen_to(Process& program, Switchboard& board, const CaptureSettings& settings,
               Observer& observer, bool end_early) {
  for (bool running = true; !(end_early && board.is_finished());) {
    if (running) relay_stop_signal(program);
    if (!board.serve(settings, observer, running ? kStopPollMs : 0) && !running) break;
    running = !program.wait_for(0);
  }
  if (board.was_called()) return;
  throw InputError(
      {}, "the program never started CUDA",
      fmt::format("Check that it finds a GPU, and has no other profiler. A launcher between, such "
                  "as a container's, must pass on {} and {}, and the files that they name.",
                  kInjectionVariable, kSocketVariable));
}

}  // namespace

Watched watch_program(Command command, const fs::path& library, const CaptureSettings& settings,
                      Observer& observer, bool end_early) {
  // The others are Nsight Compute's and compute-sanitizer's, which get in by preloading.
  for (const char* variable : {kInjectionVariable, "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
                               "NV_SANITIZER_INJECTION_TRANSPORT_TYPE"}) {
    if (environment_variable(variable).empty()) continue;
    throw EnvironmentError(fmt::format("another profiler is attached: {} is set", variable),
                           kWithoutProfiler);
  }
  std::optional<Switchboard> board(std::in_place);
  command.attached = true;
  command.environment = {fmt::format("{}={}", kInjectionVariable, library.string()),
                         fmt::format("{}={}", kSocketVariable, board->path())};
  release_stop_signals();  // the program would inherit what is ignored
  Process program(command, {});
  catch_stop_signals();

  Watched watched;
  try {
    listen_to(program, *board, settings, observer, end_early);
  } catch (const Interrupted&) {
    watched.failure =
        std::make_exception_ptr(InputError({}, "the capture was interrupted", "Run it again."));
  } catch (const std::exception&) {
    watched.failure = std::current_exception();
  }
  if (board->is_finished()) watched.failure = nullptr;
  const bool ended = end_early && (watched.failure || board->is_finished()) && !program.wait_for(0);
  board.reset();
  if (ended) kill(program.id(), SIGTERM);
  while (!program.wait_for(kStopPollMs / 1e3)) relay_stop_signal(program);
  take_stop_signal();  // it was meant for the program
  watched.status = ended ? 0 : program.wait();
  return watched;
}

}  // namespace launchtune
