#include "gpu/worker/timer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/stopwatch.h"
#include "gpu/protocol/device.h"

namespace launchtune {
namespace {

using namespace std::chrono_literals;

bool reached_within(CUevent event, double seconds) {
  const Stopwatch watch;
  for (;;) {
    const double waited =
        watch.seconds();  // read first: after a suspension, the event gets one more look
    const CUresult code = cuEventQuery(event);
    if (code != CUDA_ERROR_NOT_READY) {
      require(code, "running the kernel");
      return true;
    }
    if (waited > seconds) return false;
    if (waited > 0.02) std::this_thread::sleep_for(200us);
  }
}

}  // namespace

Gate::Gate(CUstream stream) : stream_(stream) {
  require(
      cuMemHostAlloc(host_words_.receive(), 2 * sizeof(std::uint32_t), CU_MEMHOSTALLOC_DEVICEMAP),
      "making the gate");
  require(cuMemHostGetDevicePointer(&device_words_, host_words_.get(), 0), "making the gate");
  word(kTicketWord) = 0;
  watchdog_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Gate::close() {
  if (!works()) return;
  const CUresult code =
      cuStreamWaitValue32(stream_, device_words_, ++ticket_, CU_STREAM_WAIT_VALUE_GEQ);
  supported_ = code != CUDA_ERROR_NOT_SUPPORTED;
  if (supported_) require(code, "closing the gate");
}

void Gate::open() noexcept { word(kTicketWord) = ticket_.load(); }

void Gate::mark(std::size_t number) {
  require(cuStreamWriteValue32(stream_, device_words_ + kMarkWord * sizeof(std::uint32_t),
                               static_cast<std::uint32_t>(number), CU_STREAM_WRITE_VALUE_DEFAULT),
          "running the kernel");
}

void Gate::watch(const std::stop_token& stop) {
  constexpr int kTicksToStall = 10;
  std::uint32_t last_ticket = 0;
  for (int ticks_closed = 0; !stop.stop_requested(); std::this_thread::sleep_for(100ms)) {
    const std::uint32_t ticket = ticket_;
    ticks_closed = ticket == last_ticket && word(kTicketWord) != ticket ? ticks_closed + 1 : 0;
    last_ticket = ticket;
    if (ticks_closed < kTicksToStall) continue;
    ++stalls_;
    open();
  }
}

Timer::Timer(CUstream stream) : stream_(stream) {
  require(cuEventCreate(start_.receive(), CU_EVENT_DEFAULT), "making an event");
  require(cuEventCreate(stop_.receive(), CU_EVENT_DEFAULT), "making an event");
}

void Timer::record_start() { require(cuEventRecord(start_.get(), stream_), "running the kernel"); }

void Timer::record_stop() { require(cuEventRecord(stop_.get(), stream_), "running the kernel"); }

double Timer::wait(double timeout_s) {
  constexpr double kRestoringS =
      1;  // before the start come the restores, and perhaps a warm-up launch
  if (!reached_within(start_.get(), timeout_s + kRestoringS) ||
      !reached_within(stop_.get(), timeout_s)) {
    throw DeviceLost(
        fmt::format("still running after {:g} s; if it needs longer, raise `measure.timeout`",
                    timeout_s),
        true);
  }
  float milliseconds = 0;
  require(cuEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading the time");
  // Whole nanoseconds, without the digits that widening a float invents.
  return std::max(std::round(1e6 * static_cast<double>(milliseconds)), 1.0) / 1e3;
}

}  // namespace launchtune
