#pragma once

#include <chrono>

namespace launchtune {

/// Wall time since construction.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Adds the lifetime of a scope to a running total, also when the scope is left by an exception.
class ScopeTimer {
 public:
  explicit ScopeTimer(double& total_seconds) : total_(total_seconds) {}
  ScopeTimer(const ScopeTimer&) = delete;
  ScopeTimer& operator=(const ScopeTimer&) = delete;
  ~ScopeTimer() { total_ += watch_.seconds(); }

 private:
  double& total_;
  Stopwatch watch_;
};

}  // namespace launchtune
