#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace launchtune {

/// Holds the program's other threads back from the GPU while one launch is captured.
class Turnstile {
 public:
  /// Waits while it is closed.
  void enter() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !closed_; });
    ++inside_;
  }

  void leave() {
    const std::scoped_lock lock(mutex_);
    if (--inside_ == 0 && closed_) changed_.notify_all();
  }

  /// Returns whether those inside have left in time. It stays closed either way.
  bool close(double patience_s) {
    std::unique_lock lock(mutex_);
    closed_ = true;
    return changed_.wait_for(lock, std::chrono::duration<double>(patience_s),
                             [&] { return inside_ == 0; });
  }

  void open() {
    const std::scoped_lock lock(mutex_);
    closed_ = false;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int inside_ = 0;
  bool closed_ = false;
};

}  // namespace launchtune
