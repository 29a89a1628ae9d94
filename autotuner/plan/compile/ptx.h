// Reads and edits the kernels in PTX text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace launchtune {

/// The symbols of the kernels that it defines.
std::vector<std::string> ptx_entries(std::string_view ptx);

/// Such as "sm_90" or "sm_90a", or "" if the text names none.
std::string ptx_target(std::string_view ptx);

/// Whether a kernel was declared with __launch_bounds__.
bool has_launch_bounds(std::string_view ptx, std::string_view symbol);

/// The text as the front end would write it for __maxnreg__(cap) on one of its kernels.
std::string with_maxnreg(std::string_view ptx, std::string_view symbol, int cap);

/// The text with another name for one of its kernels.
std::string with_entry_renamed(std::string_view ptx, std::string_view symbol,
                               std::string_view name);

/// A kernel's definition under another name, to be appended to the text. Empty if there is none.
std::string copy_of_entry(std::string_view ptx, std::string_view symbol, std::string_view name);

/// The text without one of its kernels, to which nothing else may refer.
std::string without_entry(std::string_view ptx, std::string_view symbol);

/// Whether it was compiled with -G. Its debug sections then refer to every kernel.
bool has_debug_sections(std::string_view ptx);

/// The source files that its debug information names.
std::vector<std::string> ptx_files(std::string_view ptx);

}  // namespace launchtune
