#include "project/capture/injected/tracing.h"

#include <cstdlib>
#include <map>
#include <thread>
#include <tuple>

#include "project/capture/injected/cupti.h"

namespace launchtune {
namespace {

/// CUPTI's callbacks take no argument of ours. It is never destroyed, since they may come while the
/// program exits.
struct Trace {
  Link& link;
  std::function<void()> report_more;
  pid_t process = getpid();
  std::mutex flushing;
  bool over = false;
};
Trace* trace = nullptr;

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *size = 1 << 20;
  *buffer = static_cast<std::uint8_t*>(std::aligned_alloc(64, *size));
  *most_records = 0;
}

std::vector<LaunchTally> tallies_in(std::uint8_t* buffer, std::size_t size) {
  std::map<std::tuple<const char*, Dim3, Dim3, int, std::uint32_t>, LaunchTally> shapes;
  const auto next = LAUNCHTUNE_CUPTI_CALL(cuptiActivityGetNextRecord);
  for (CUpti_Activity* record = nullptr; next(buffer, size, &record) == CUPTI_SUCCESS;) {
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    const auto& kernel =
        *reinterpret_cast<const CUpti_ActivityKernel9*>(record);  // later versions only append
    const Dim3 grid{kernel.gridX, kernel.gridY, kernel.gridZ};
    const Dim3 block{kernel.blockX, kernel.blockY, kernel.blockZ};
    LaunchTally& tally =
        shapes[{kernel.name, grid, block, kernel.dynamicSharedMemory, kernel.deviceId}];
    if (tally.launches++ == 0) {
      tally = {kernel.name != nullptr ? kernel.name : "?",
               architecture_of_device(static_cast<CUdevice>(kernel.deviceId)),
               grid,
               block,
               kernel.registersPerThread,
               kernel.staticSharedMemory,
               kernel.dynamicSharedMemory,
               1};
    }
    const std::uint64_t nanoseconds =
        kernel.start != 0 && kernel.end > kernel.start ? kernel.end - kernel.start : 0;
    tally.nanoseconds += nanoseconds;
    tally.calls.emplace_back(kernel.correlationId, nanoseconds);
  }
  std::vector<LaunchTally> tallies;
  tallies.reserve(shapes.size());
  for (auto& [shape, tally] : shapes) tallies.push_back(std::move(tally));
  return tallies;
}

void take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t,
                 std::size_t used) {
  try {
    trace->link.send("kernels", tallies_in(buffer, used));
    std::size_t dropped = 0;
    LAUNCHTUNE_CUPTI_CALL(cuptiActivityGetNumDroppedRecords)(context, stream, &dropped);
    if (dropped > 0) trace->link.send("dropped", dropped);
  } catch (const std::exception&) {
    // launchtune has gone, and the program goes on.
  }
  std::free(buffer);
}

/// A program that is killed runs no exit handler, so what is complete is handed over as it goes.
void flush_now_and_then() {
  for (;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    const std::scoped_lock lock(trace->flushing);
    if (trace->over) return;
    try {
      trace->report_more();
    } catch (const LinkLost&) {
      return;
    }
    LAUNCHTUNE_CUPTI_CALL(cuptiActivityFlushAll)(0);
  }
}

void flush_at_exit() {
  if (getpid() != trace->process) return;  // a forked child inherits the handler
  const std::scoped_lock lock(trace->flushing);
  trace->over = true;
  try {
    trace->report_more();
    LAUNCHTUNE_CUPTI_CALL(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    trace->link.send("bye");
  } catch (const std::exception&) {
    // launchtune has gone.
  }
}

}  // namespace

void claim_cupti() {
  CUpti_SubscriberHandle subscriber = nullptr;
  need(LAUNCHTUNE_CUPTI_CALL(cuptiSubscribe)(
           &subscriber, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr),
       "attaching to the program");
}

void trace_launches(Link& link, std::function<void()> report_more) {
  trace = new Trace{link, std::move(report_more)};
  need(LAUNCHTUNE_CUPTI_CALL(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer),
       "asking for launch records");
  need(LAUNCHTUNE_CUPTI_CALL(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL),
       "asking for launch records");
  std::atexit(flush_at_exit);
  start_quiet_thread(flush_now_and_then);
}

}  // namespace launchtune
