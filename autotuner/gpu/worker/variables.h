#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/worker/references.h"
#include "gpu/worker/user_kernel.h"

namespace launchtune {

/// What the __device__ variables that are no buffer should hold after a launch.
class VariableReference {
 public:
  VariableReference(const BufferSet& buffer_set, Helpers& helpers, bool allows_rounding);

  /// Takes the variables as the kernel's last launch left them, and describes those that it
  /// changed.
  std::vector<OutputSummary> take(const UserKernel& kernel);
  /// With names in `only`, the other variables do not count.
  std::optional<Fault> find_fault(const UserKernel& kernel,
                                  const std::vector<std::string>& only = {});

 private:
  struct Change {
    std::string before;
    std::string after;
  };

  [[nodiscard]] bool is_checked(const UserKernel::Global& global) const;
  /// Of the kernel's variables, whether each is checked and differs from its start.
  std::vector<bool> changed(const UserKernel& kernel);
  Change read(const UserKernel::Global& global);
  [[nodiscard]] std::optional<Fault> compare(const std::string& name, const Change& own,
                                             const Change& expected) const;

  Helpers& helpers_;
  Tolerance for_float_;
  Tolerance for_double_;
  std::vector<std::string> unchecked_;
  std::optional<std::map<std::string, Change>>
      changes_;  ///< Nothing until a launch has been taken.
};

}  // namespace launchtune
