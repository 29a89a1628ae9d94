#include "project/capture/injected/ledger.h"

namespace launchtune {
namespace {

std::uint64_t number_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace

/// It replaces what it overlaps: memory also goes with its context, in no call of its own.
void Ledger::add(std::uint64_t address, std::uint64_t bytes, bool mapped) {
  if (bytes == 0) return;
  remove(address, bytes);
  memory_[address] = {{address, bytes}, mapped};
}

void Ledger::remove(std::uint64_t address, std::uint64_t bytes) {
  auto first = memory_.lower_bound(address);
  if (first != memory_.begin() && std::prev(first)->second.range.holds(address)) --first;
  memory_.erase(first, memory_.lower_bound(address + bytes));
}

// A `_ptsz` call has the parameters of the plain one.
void Ledger::note_memory(CUpti_CallbackId call, const void* parameters) {
  const auto allocated = [&](const auto& given) { add(*given.dptr, given.bytesize); };
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2:
      return allocated(as<cuMemAlloc_v2_params>(parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged:
      return allocated(as<cuMemAllocManaged_params>(parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz:
      return allocated(as<cuMemAllocAsync_params>(parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz:
      return allocated(as<cuMemAllocFromPoolAsync_params>(parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2: {
      const auto& given = as<cuMemAllocPitch_v2_params>(parameters);
      return add(*given.dptr, *given.pPitch * given.Height);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc:
      return add(number_of(*as<cuMemHostAlloc_params>(parameters).pp),
                 as<cuMemHostAlloc_params>(parameters).bytesize);
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2:
      return add(number_of(*as<cuMemAllocHost_v2_params>(parameters).pp),
                 as<cuMemAllocHost_v2_params>(parameters).bytesize);
    case CUPTI_DRIVER_TRACE_CBID_cuMemMap:
      return add(as<cuMemMap_params>(parameters).ptr, as<cuMemMap_params>(parameters).size, true);
    case CUPTI_DRIVER_TRACE_CBID_cuMemUnmap:
      return remove(as<cuMemUnmap_params>(parameters).ptr, as<cuMemUnmap_params>(parameters).size);
    case CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2:
      return remove(as<cuMemFree_v2_params>(parameters).dptr);
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz:
      return remove(as<cuMemFreeAsync_params>(parameters).dptr);
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost:
      return remove(number_of(as<cuMemFreeHost_params>(parameters).p));
    default:
      return;
  }
}

void Ledger::note(CUpti_CallbackId call, const void* parameters, CUresult result,
                  std::int64_t module) {
  const std::scoped_lock lock(mutex_);
  if (call == CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture ||
      call == CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz) {
    if (recordings_ > 0 && result != CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD &&
        result != CUDA_ERROR_ILLEGAL_STATE)
      --recordings_;
  }
  if (result != CUDA_SUCCESS) return;
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph:
    case CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz:
      ++recordings_;
      return;
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoad:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary:
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule:
      return name_module(*as<CUmodule*>(parameters), module);  // the first parameter of each
    default:
      return note_memory(call, parameters);
  }
}

void Ledger::name_module(CUmodule handle, std::int64_t module) {
  const std::scoped_lock lock(mutex_);
  if (module >= 0) modules_[handle] = module;
}

void Ledger::forget_module(std::int64_t module) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(modules_, [&](const auto& entry) { return entry.second == module; });
}

bool Ledger::is_recording_graph() {
  const std::scoped_lock lock(mutex_);
  return recordings_ > 0;
}

void Ledger::describe(CUmodule handle, SeenLaunch& launch) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [address, memory] : memory_) launch.allocations.push_back(memory);
  if (modules_.contains(handle)) launch.module = modules_[handle];
}

}  // namespace launchtune
