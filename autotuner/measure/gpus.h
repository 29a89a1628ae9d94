#pragma once

#include <deque>
#include <vector>

#include "base/feedback.h"
#include "measure/worker_handle.h"
#include "plan/compile/toolkit.h"

namespace launchtune {

/// Keeps every other launchtune on this machine, whoever runs it, off a GPU. It ends with the
/// process, however that ends.
class GpuLock {
 public:
  /// Waits, with a note, for as long as another holds it.
  GpuLock(const std::string& uuid, const Feedback& feedback);

 private:
  Descriptor socket_;
};

/// The GPUs of a run, each with its worker.
class Gpus {
 public:
  /// Starts the first worker, and returns at once.
  explicit Gpus(Toolkit toolkit);

  /// That of the first GPU. Before `claim`, it must be asked nothing that touches the GPU.
  WorkerHandle& first() { return handles_.front(); }
  /// Takes and locks the GPUs that `--devices` names, or the first if it is empty. Throws
  /// InputError for GPUs that are not there, or not of one model.
  std::vector<WorkerHandle*> claim(const std::string& devices, const Feedback& feedback);
  /// A further worker on the first GPU that was claimed, with no sanitizer. It must end before this
  /// object does.
  [[nodiscard]] std::unique_ptr<WorkerHandle> another_on_first() const;

 private:
  WorkerHandle& start(std::size_t ordinal);

  Toolkit toolkit_;
  std::size_t first_claimed_ = 0;
  std::deque<GpuLock> locks_;
  std::deque<WorkerHandle> handles_;  // after the locks, so that the workers end first
};

/// Throws EnvironmentError if one of them shares its GPU through MPS.
void refuse_mps(const std::vector<WorkerHandle*>& workers);

}  // namespace launchtune
