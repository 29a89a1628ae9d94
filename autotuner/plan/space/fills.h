// A buffer's contents before any launch.
#pragma once

#include "gpu/protocol/device.h"
#include "plan/space/space.h"

namespace launchtune {

/// `place` is the buffer's among the kernel's, and seeds its random values.
Fill make_fill(const BufferSpec& spec, const Buffer& buffer, const Bindings& bindings,
               std::size_t place);

/// A file that a config names for a buffer. With `any_count`, it need not be as long as the buffer.
FileData file_data(const TextTemplate& name, const Buffer& buffer, const Bindings& bindings,
                   bool any_count);

/// Writes what only the host can work out, which is structs and expressions of the index, to files
/// whose names begin with `stem`.
void write_host_fills(const Space& space, const fs::path& stem, BufferSet& buffer_set);

}  // namespace launchtune
