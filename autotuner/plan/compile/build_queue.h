#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "plan/compile/cache.h"
#include "plan/compile/compiler.h"

namespace launchtune {

/// A compilation that is queued, running or done.
class Build {
 public:
  Build() = default;
  explicit Build(std::shared_future<Compiled> result) : result_(std::move(result)) {}

  [[nodiscard]] bool is_ready() const;
  /// Waits for the result. Throws what the compilation threw, and Interrupted on a stop signal.
  [[nodiscard]] const Compiled& get() const;

 private:
  std::shared_future<Compiled> result_;
};

/// Compiles each distinct unit once, on several cores, in the order asked and through the cache.
/// Destroying it ends the compilers that are still running.
class BuildQueue {
 public:
  BuildQueue(Toolchain toolchain, fs::path cache_folder, unsigned jobs);

  /// Any thread may call it. What is `urgent` goes before all that is not.
  Build request(const Unit& unit, bool urgent = false);
  /// Takes a request back. Once none is left, the compiler is stopped, and the Build is of no use.
  void withdraw(const Unit& unit);
  /// Returns when `holds` does, which is asked again after each compilation, or after `seconds`.
  /// Throws Interrupted on a stop signal.
  void wait_until(const std::function<bool()>& holds, double seconds);
  /// How long the waiting units will take, by those that are done.
  [[nodiscard]] double backlog_s();
  [[nodiscard]] unsigned jobs() const { return jobs_; }
  [[nodiscard]] const Toolchain& toolchain() const { return toolchain_; }

 private:
  struct Job {
    std::packaged_task<Compiled(const std::stop_token&)> task;
    std::vector<Build> earlier;  ///< It does not start before these are ready.
  };
  struct Wanted {
    Build build;
    std::stop_source cancel;
    std::size_t requests = 0;
  };

  [[nodiscard]] std::string key_of(const Unit& unit) const;
  Compiled build(const Unit& unit, const std::stop_token& stop);
  Compiled build_from(const std::vector<Build>& earlier, const Unit& unit,
                      const std::stop_token& stop);
  void work(const std::stop_token& stop);

  Toolchain toolchain_;
  CompileCache cache_;
  unsigned jobs_;
  std::map<std::string, Wanted> builds_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::condition_variable finished_;
  std::deque<Job> waiting_;
  std::size_t urgent_ = 0;  ///< At the front of `waiting_`.
  std::size_t done_ = 0;
  double done_s_ = 0;
  std::vector<std::jthread> threads_;  // last, so that they end before the rest is destroyed
};

}  // namespace launchtune
