#include "project/capture/host/watched_program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <csignal>
#include <list>

#include "base/signals.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "plan/compile/toolkit.h"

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
  [[nodiscard]] bool has_links() const { return !links_.empty(); }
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

/// The user's program, from its start until it is seen to have ended.
class RunningProgram {
 public:
  RunningProgram(const Command& command, const WatchOptions& options)
      : process_(command, options.streams.value_or(Process::Streams())), options_(options) {}

  /// Waits for so long, and passes on a stop signal.
  bool has_ended(double seconds = 0) {
    if (wall_s_) return true;
    relay_stop_signal();
    if (watch_.seconds() > options_.timeout_s) process_.kill();
    if (process_.wait_for(seconds)) wall_s_ = watch_.seconds();
    return wall_s_.has_value();
  }

  void terminate() { kill(process_.id(), SIGTERM); }

  void finish(Watched& watched) {
    while (!has_ended(kStopPollMs / 1e3)) continue;
    if (const int late = take_stop_signal(); late != 0) stop_signal_ = late;
    watched.status = process_.wait();
    watched.wall_s = wall_s_.value_or(0);
    watched.stop_signal = stop_signal_;
  }

 private:
  void relay_stop_signal() {
    const int number = take_stop_signal();
    if (number == 0) return;
    stop_signal_ = number;
    const Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
    const bool had_it_too =
        number == SIGINT && tcgetpgrp(terminal.get()) == getpgrp();  // Ctrl-C goes to the group
    if (options_.streams) {
      kill(-process_.id(), number);  // it has a group of its own
    } else if (!had_it_too) {
      kill(process_.id(), number);
    }
  }

  Stopwatch watch_;
  Process process_;
  const WatchOptions& options_;
  std::optional<double> wall_s_;
  int stop_signal_ = 0;
};

void listen_to(RunningProgram& program, Switchboard& board, const CaptureSettings& settings,
               Observer& observer, bool ends_early) {
  for (bool running = true; !(ends_early && board.is_finished());) {
    // Without a link, nothing would tell when the program ends, and its wall time counts.
    const int patience_ms = !running ? 0 : board.has_links() ? kStopPollMs : 1;
    if (!board.serve(settings, observer, patience_ms) && !running) break;
    running = !program.has_ended();
  }
  if (board.was_called()) return;
  throw InputError(
      {}, "the program never started CUDA",
      fmt::format("Check that it finds a GPU, and has no other profiler. A launcher between, such "
                  "as a container's, must pass on {} and {}, and the files that they name.",
                  kInjectionVariable, kSocketVariable));
}

}  // namespace

fs::path find_program(const std::vector<std::string>& words, const std::string& command) {
  const Location where = Location::of_file(command);
  if (words.empty())
    throw InputError(where, "no program is given",
                     "Put it last, after two dashes: `-- ./solver mesh.dat`.");
  const std::optional<fs::path> found = contains(words[0], "/") ? words[0] : find_in_path(words[0]);
  std::error_code ignored;
  if (found && fs::is_regular_file(*found, ignored) && access(found->c_str(), X_OK) == 0)
    return *found;
  throw InputError(where, fmt::format("{} is not a program that can be run", quote(words[0])),
                   "Check its name. One in this folder needs ./ in front.");
}

Watched watch_program(const std::vector<std::string>& program, CaptureSettings settings,
                      Observer& observer, const WatchOptions& options) {
  // The others are Nsight Compute's and compute-sanitizer's, which get in by preloading.
  for (const char* variable : {kInjectionVariable, "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
                               "NV_SANITIZER_INJECTION_TRANSPORT_TYPE"}) {
    if (environment_variable(variable).empty()) continue;
    throw EnvironmentError(fmt::format("another profiler is attached: {} is set", variable),
                           kWithoutProfiler);
  }
  for (const fs::path& folder : find_toolkit().library_folders)
    settings.cupti_folders.push_back(folder);
  std::optional<Switchboard> board(std::in_place);
  Command command{.arguments = program, .attached = !options.streams};
  command.arguments[0] = find_program(program, "");
  command.environment = {
      fmt::format("{}={}", kInjectionVariable, helper_program("launchtune-capture.so").string()),
      fmt::format("{}={}", kSocketVariable, board->path())};
  release_stop_signals();  // the program would inherit what is ignored
  RunningProgram running(command, options);
  catch_stop_signals();

  Watched watched;
  try {
    listen_to(running, *board, settings, observer, options.ends_early);
  } catch (const Interrupted&) {
    watched.failure =
        std::make_exception_ptr(InputError({}, "the capture was interrupted", "Run it again."));
  } catch (const std::exception&) {
    watched.failure = std::current_exception();
  }
  if (board->is_finished()) watched.failure = nullptr;
  const bool ended =
      options.ends_early && (watched.failure || board->is_finished()) && !running.has_ended();
  board.reset();
  if (ended) running.terminate();
  running.finish(watched);
  if (ended) watched.status = 0;
  return watched;
}

}  // namespace launchtune
