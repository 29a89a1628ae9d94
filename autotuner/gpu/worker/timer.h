#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "gpu/worker/driver.h"

namespace launchtune {

/// Holds a stream back until the host has queued what follows, by a wait on a word of mapped host
/// memory.
///
/// Where launches block, as under a debugger, a closed gate would deadlock. A watchdog then opens
/// it, and after the second such stall it is no longer used.
class Gate {
 public:
  explicit Gate(CUstream stream);

  void close();
  void open() noexcept;
  [[nodiscard]] bool works() const { return supported_ && stalls_ < 2; }
  /// A sample during which this count rose was not gated.
  [[nodiscard]] int stalls() const { return stalls_; }

  /// Has the GPU note a number once all that is queued has ended. Unlike an event, it can still be
  /// read after a fault. The gate must work.
  void mark(std::size_t number);
  /// The last number noted since `clear_mark`, or 0.
  [[nodiscard]] std::size_t marked() const { return word(kMarkWord); }
  void clear_mark() { word(kMarkWord) = 0; }

 private:
  static constexpr std::size_t kTicketWord = 0;
  static constexpr std::size_t kMarkWord = 1;

  [[nodiscard]] std::atomic_ref<std::uint32_t> word(std::size_t place) const {
    return std::atomic_ref(static_cast<std::uint32_t*>(host_words_.get())[place]);
  }
  void watch(const std::stop_token& stop);

  CUstream stream_;
  PinnedMemory host_words_;
  CUdeviceptr device_words_ = 0;
  std::atomic<std::uint32_t> ticket_ = 0;  ///< The gate is open when the word has reached this.
  std::atomic<int> stalls_ = 0;
  bool supported_ = true;
  std::jthread watchdog_;
};

/// A pair of CUDA events.
class Timer {
 public:
  explicit Timer(CUstream stream);

  void record_start();
  void record_stop();
  /// Microseconds between the events. Throws DeviceLost on a fault, or if the span outlasts
  /// `timeout_s`.
  double wait(double timeout_s);

 private:
  CUstream stream_;
  Event start_;
  Event stop_;
};

}  // namespace launchtune
