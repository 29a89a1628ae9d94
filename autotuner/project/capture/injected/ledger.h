#pragma once

#include <map>
#include <mutex>

#include "project/capture/injected/cupti.h"
#include "project/capture/injected/wire.h"

namespace launchtune {

/// What the program has made so far, by the driver calls that it has finished. Any thread may use
/// it.
class Ledger {
 public:
  /// `module` is the ID of a cubin that was loaded during the call, or -1.
  void note(CUpti_CallbackId call, const void* parameters, CUresult result, std::int64_t module);
  void name_module(CUmodule handle, std::int64_t module);
  void forget_module(std::int64_t module);

  [[nodiscard]] bool is_recording_graph();
  /// Fills in the allocations and the module's ID.
  void describe(CUmodule handle, SeenLaunch& launch);

 private:
  void add(std::uint64_t address, std::uint64_t bytes, bool mapped = false);
  void remove(std::uint64_t address, std::uint64_t bytes = 1);
  void note_memory(CUpti_CallbackId call, const void* parameters);

  std::recursive_mutex mutex_;
  std::map<std::uint64_t, KnownMemory> memory_;
  std::map<CUmodule, std::int64_t> modules_;
  int recordings_ = 0;
};

}  // namespace launchtune
