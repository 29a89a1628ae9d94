// What kernels get when they must share a setting, and their winners differ in it.
#pragma once

#include <vector>

#include "project/export/choice.h"

namespace launchtune {

/// The variants of each of some kernels, the best first.
using Neighbours = std::vector<std::vector<Shipped>>;
/// A variant of each of them. It is empty, and the shipment has a finding, if they cannot agree.
using Agreement = std::vector<const Shipped*>;

/// For the kernels of one file.
Agreement agree_on_flags(const Neighbours& kernels, bool compromise, Shipment& shipment);

/// For one definition's instances and architectures, which share its `__maxnreg__`.
Agreement agree_on_cap(const Neighbours& kernels, bool compromise, Shipment& shipment);

}  // namespace launchtune
