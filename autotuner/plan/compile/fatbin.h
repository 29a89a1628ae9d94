#pragma once

// The GPU code inside a built program. NVIDIA does not document the container; `cuobjdump -lelf`
// lists the same.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace launchtune {

/// Calls `visit` with each cubin that a GPU of an architecture such as 90 would load from a
/// program, a shared or static library, an object file, a fatbin or a cubin. Throws
/// UnreadableBinary if the file is none of those or is damaged, and EnvironmentError if a library
/// that unpacks the code is missing.
void for_each_cubin(std::string_view file, int architecture,
                    const std::function<void(std::string_view)>& visit);

/// The same for the code in an object file that still needs a device link.
void for_each_relocatable_cubin(std::string_view object, int architecture,
                                const std::function<void(std::string_view)>& visit);

/// From each of several fatbins that follow each other, the newest PTX that this architecture can
/// run, if it has any.
std::vector<std::string> ptx_of_each(std::string_view fatbins, int architecture);

/// From a fatbin, or from PTX itself: the newest PTX that defines a kernel and that this
/// architecture can run, or "". It throws as for_each_cubin does.
std::string ptx_with(std::string_view image, const std::string& symbol, int architecture);

}  // namespace launchtune
