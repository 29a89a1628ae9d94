#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "base/signals.h"
#include "base/stopwatch.h"
#include "base/text.h"

namespace launchtune {
namespace {

std::vector<std::string> environment_with(const std::vector<std::string>& overrides) {
  std::vector<std::string> settings = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string_view name = setting.substr(0, setting.find('=') + 1);
    if (std::ranges::none_of(overrides,
                             [&](const std::string& other) { return other.starts_with(name); })) {
      settings.emplace_back(setting);
    }
  }
  return settings;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void redirect(posix_spawn_file_actions_t& actions, int from, int to) {
  if (from >= 0) {
    posix_spawn_file_actions_adddup2(&actions, from, to);
  } else {
    posix_spawn_file_actions_addopen(&actions, to, "/dev/null", O_RDWR, 0);
  }
}

}  // namespace

Process::Process(const Command& command, const Streams& streams) {
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environment_with(command.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!command.attached) {
    redirect(actions, streams.output, STDOUT_FILENO);
    redirect(actions, streams.errors, STDERR_FILENO);
    redirect(actions, streams.input, STDIN_FILENO);
    if (streams.channel >= 0) redirect(actions, streams.channel, kChannelDescriptor);
  }
  if (!command.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (!command.attached) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const int error =
      posix_spawn(&id_, arguments.front().c_str(), &actions, &attributes,
                  null_terminated(arguments).data(), null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw EnvironmentError(fmt::format("cannot start {}: {}", arguments.front(),
                                       std::generic_category().message(error)),
                           "Check that it exists and may be executed.");
  }
  if (command.background) setpriority(PRIO_PROCESS, static_cast<id_t>(id_), 2);
}

Process::~Process() {
  kill();
  wait();
}

std::optional<int> Process::reap(int options) {
  while (!status_) {
    int raw = 0;
    const pid_t ended = waitpid(id_, &raw, options);
    if (ended == 0) break;
    if (ended == id_) {
      status_ = WIFSIGNALED(raw) ? -WTERMSIG(raw) : WEXITSTATUS(raw);
    } else if (errno != EINTR) {
      status_ = EXIT_FAILURE;
    }
  }
  return status_;
}

int Process::wait() { return reap(0).value_or(EXIT_FAILURE); }

std::optional<int> Process::wait_for(double seconds) {
  const Stopwatch watch;
  while (!reap(WNOHANG) && watch.seconds() < seconds)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return status_;
}

void Process::kill() {
  if (status_) return;
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);  // in case it has left its group
}

Finished run_to_end(const Command& command, const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw EnvironmentError("cannot make a pipe: " + last_system_error(),
                           "Raise the limit on open files.");
  }
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  Process child(command, {.output = writer.get(), .errors = writer.get()});
  writer = Descriptor();

  constexpr std::size_t kMostOutput = 16 << 20;
  Finished finished;
  std::array<char, 1 << 14> chunk{};
  for (;;) {
    throw_if_stopped();
    if (stop.stop_requested()) throw Interrupted();
    pollfd waiting{reader.get(), POLLIN, 0};
    if (poll(&waiting, 1, kStopPollMs) <= 0) continue;
    const ssize_t count = read(reader.get(), chunk.data(), chunk.size());
    if (count <= 0) break;
    if (finished.output.size() < kMostOutput)
      finished.output.append(chunk.data(), static_cast<std::size_t>(count));
  }
  finished.status = child.wait();
  return finished;
}

std::string describe_status(int status) {
  return status >= 0 ? fmt::format("exit status {}", status)
                     : fmt::format("signal {} ({})", -status, strsignal(-status));
}

std::optional<fs::path> find_in_path(const std::string& name) {
  const std::string folders = environment_variable("PATH");
  for (const std::string_view folder : split(folders, ':')) {
    const fs::path path = fs::path(folder) / name;
    std::error_code ignored;
    if (!folder.empty() && fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) {
      return fs::absolute(path);
    }
  }
  return std::nullopt;
}

unsigned allowed_cores() {
  cpu_set_t mask;
  unsigned cores = sched_getaffinity(0, sizeof mask, &mask) == 0
                       ? static_cast<unsigned>(CPU_COUNT(&mask))
                       : std::thread::hardware_concurrency();
  double quota = 0;
  double period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, static_cast<unsigned>(std::ceil(quota / period)));
  }
  return std::max(cores, 1U);
}

}  // namespace launchtune
