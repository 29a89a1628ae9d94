#include "base/signals.h"

#include <atomic>
#include <csignal>
#include <map>

#include "base/error.h"

namespace launchtune {
namespace {

std::atomic<int> received{0};

void note_signal(int number) { received = number; }

std::map<int, struct sigaction> inherited;

}  // namespace

void survive_file_size_limit() {
  // Unlike SIG_IGN, a handler is not inherited.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
}

void catch_stop_signals() {
  if (inherited.empty()) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ})
      sigaction(number, nullptr, &inherited[number]);
  }
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = inherited[number];
    // nohup's choice stands. A shell also ignores SIGINT in background jobs, where `kill -INT`
    // should still work.
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
  // A closed pipe or a file size limit must come back as an error from write(), not end the process
  // unsaved.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void release_stop_signals() {
  for (const auto& [number, action] : inherited) sigaction(number, &action, nullptr);
}

int stop_signal() { return received; }

int take_stop_signal() { return received.exchange(0); }

void throw_if_stopped() {
  if (received != 0) throw Interrupted();
}

}  // namespace launchtune
