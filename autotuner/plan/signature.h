#pragma once

#include "gpu/protocol/device.h"
#include "plan/compile/binary.h"
#include "plan/spec/spec.h"

namespace launchtune {

/// Holds the config's arguments against the compiled kernel: their number, their sizes and, where
/// the kernel's name records them, their kinds. Throws InputError at the first that does not fit.
void check_arguments(const Binary& binary, const KernelSpec& kernel);

/// The same, for the arguments that a registration gives.
void check_arguments(const Binary& binary, const Proposal& proposal,
                     const RegistrationSpec& registration);

}  // namespace launchtune
