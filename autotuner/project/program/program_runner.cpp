#include "project/program/program_runner.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/signals.h"
#include "base/stopwatch.h"
#include "base/text.h"

namespace launchtune {
namespace {

/// A changed program that takes this much longer than the first run is taken to hang.
constexpr double kHangFactor = 10;
constexpr double kLeastHangS = 30;
constexpr std::size_t kMostOutputRead = 16 << 20;
constexpr const char* kOutput = ".out";
constexpr const char* kErrors = ".err";

Descriptor open_log(const fs::path& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.get() >= 0) return file;
  throw EnvironmentError(fmt::format("cannot write {}: {}", path.string(), last_system_error()),
                         "Name a folder that you can write to with --out.");
}

/// Only a file can be read again from its start.
Descriptor reopen_input() {
  constexpr const char* kInput = "/proc/self/fd/0";
  std::error_code ignored;
  return Descriptor(fs::is_regular_file(kInput, ignored) ? open(kInput, O_RDONLY | O_CLOEXEC) : -1);
}

std::string first_not_in(const std::set<std::string>& these, const std::set<std::string>& those) {
  const auto word = std::ranges::find_if(these, [&](auto& each) { return !those.contains(each); });
  return word != these.end() ? *word : "";
}

}  // namespace

double ProgramRun::kernel_ms() const {
  double total = 0;
  for (const auto& [symbol, record] : kernels) total += record.ms();
  return total;
}

std::set<std::string> words_in(std::string_view output) {
  constexpr std::size_t kShortestWord = 3;
  std::set<std::string> words;
  while (!output.empty()) {
    const std::string_view word =
        output.substr(0, std::ranges::find_if_not(output, is_word_character) - output.begin());
    if (word.size() >= kShortestWord && std::ranges::none_of(word, is_digit)) words.emplace(word);
    output.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return words;
}

ProgramRunner::ProgramRunner(std::vector<std::string> program, std::vector<std::string> check,
                             fs::path folder, int architecture)
    : program_(std::move(program)),
      check_(std::move(check)),
      folder_(std::move(folder)),
      architecture_(architecture) {
  fs::create_directories(log("last", kOutput).parent_path());
}

fs::path ProgramRunner::log(const char* name, const char* extension) const {
  return folder_ / kLogFolder / (std::string(name) + extension);
}

void ProgramRunner::keep_logs(const char* name) const {
  for (const char* extension : {kOutput, kErrors})
    fs::rename(log("last", extension), log(name, extension));
}

Watched ProgramRunner::launch(const CaptureSettings& settings, Observer& observer,
                              double timeout_s) {
  throw_if_stopped();
  const Descriptor output = open_log(log("last", kOutput));
  const Descriptor errors = open_log(log("last", kErrors));
  const Descriptor input = reopen_input();
  const Process::Streams streams{output.get(), errors.get(), -1, input.get()};
  const ScopeTimer timer(spent_s_);
  Watched watched = watch_program(program_, settings, observer, {false, streams, timeout_s});
  if (watched.stop_signal != 0) std::raise(watched.stop_signal);
  throw_if_stopped();
  return watched;
}

std::set<std::string> ProgramRunner::printed_words() const {
  return words_in(read_file(log("last", kOutput), kMostOutputRead) + "\n" +
                  read_file(log("last", kErrors), kMostOutputRead));
}

std::string ProgramRunner::why_check_fails() {
  if (check_.empty()) return "";
  const ScopeTimer timer(spent_s_);
  const fs::path output = fs::absolute(log("last", kOutput));
  const Descriptor input(open(output.c_str(), O_RDONLY | O_CLOEXEC));
  const Descriptor said = open_log(log("check", kOutput));
  Process check({.arguments = check_, .environment = {"LAUNCHTUNE_OUTPUT=" + output.string()}},
                {said.get(), said.get(), -1, input.get()});
  while (!check.wait_for(kStopPollMs / 1e3)) throw_if_stopped();
  return check.wait() == 0 ? "" : "--check ended with " + describe_status(check.wait());
}

std::string ProgramRunner::failure_of(const Watched& watched, double timeout_s) {
  if (watched.wall_s > timeout_s) return fmt::format("it did not end in {:.0f} s", timeout_s);
  if (watched.status != status_) return "it ended with " + describe_status(watched.status);
  return why_check_fails();
}

void ProgramRunner::expect_usual(const Watched& watched) {
  if (const std::string failure = failure_of(watched, HUGE_VAL); !failure.empty()) {
    throw InputError(
        {}, "the unchanged program gave another result than in its first run: " + failure,
        fmt::format("It must give the same result each time that it runs. Its output is in {}.",
                    log("last", "").string() + ".*"));
  }
  if (watched.failure) std::rethrow_exception(watched.failure);
  if (printed_words() != words_) words_vary_ = true;
}

ProgramRun ProgramRunner::timed(const SwapServer& server, const Watched& watched) {
  for (const std::string& note : server.listing().notes())
    add_warning(warnings_, fmt::format("In a timed run, {}.", note));
  return {watched.wall_s, server.records()};
}

ProgramRun ProgramRunner::run_first(SwapServer& server) {
  const Watched watched = launch(server.settings(), server, HUGE_VAL);
  status_ = watched.status;
  wall_s_ = watched.wall_s;
  words_ = printed_words();
  const bool has_launched = !server.listing().times().symbols().empty();
  const std::string failure = status_ < 0 || (status_ != 0 && !has_launched)
                                  ? "it ended with " + describe_status(status_)
                              : watched.failure ? ""
                                                : why_check_fails();
  keep_logs("first");
  if (!failure.empty()) {
    throw InputError({}, "the program fails before anything is changed: " + failure,
                     fmt::format("Its output is in {}. If it reads standard input, give it a file: "
                                 "`launchtune tune -- ./solver < input.txt`.",
                                 log("first", "").parent_path().string()));
  }
  if (watched.failure) std::rethrow_exception(watched.failure);
  return timed(server, watched);
}

void ProgramRunner::run_observed(const CaptureSettings& settings, Observer& observer) {
  expect_usual(launch(settings, observer, HUGE_VAL));
}

ProgramRun ProgramRunner::run(const Lineup& lineup) {
  SwapServer server(lineup, folder_, architecture_);
  const bool is_changed = !lineup.entrants.empty();
  const double timeout_s = is_changed ? kLeastHangS + kHangFactor * wall_s_ : HUGE_VAL;
  const Watched watched = launch(server.settings(), server, timeout_s);
  if (!is_changed) {
    expect_usual(watched);
    return timed(server, watched);
  }

  std::string failure = failure_of(watched, timeout_s);
  // The user's own test has the last word.
  if (failure.empty() && check_.empty() && !words_vary_) {
    const std::set<std::string> words = printed_words();
    const std::string added = first_not_in(words, words_);
    const std::string lost = first_not_in(words_, words);
    if (!lost.empty()) failure = fmt::format("its output lacked the word {}", quote(lost));
    if (!added.empty()) failure = fmt::format("its output had the new word {}", quote(added));
  }
  if (!failure.empty()) {
    keep_logs("failed");
    return {.failure = failure};
  }
  if (watched.failure) std::rethrow_exception(watched.failure);
  return timed(server, watched);
}

}  // namespace launchtune
