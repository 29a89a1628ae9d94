#pragma once

#include <cstdint>

#include "base/files.h"
#include "base/scalar.h"

namespace launchtune {

/// Where the numbers lie in a data file.
struct DataExtent {
  std::uint64_t offset = 0;  ///< In bytes.
  std::uint64_t count = 0;   ///< In scalars.
};

/// Checks that a .npy or raw file holds scalars of this type, in the order that a kernel sees them.
/// Throws InputError at `where`, the line that named the file.
DataExtent inspect_data_file(const fs::path& path, Scalar scalar, const Location& where);

}  // namespace launchtune
