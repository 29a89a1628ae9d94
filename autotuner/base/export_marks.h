#pragma once

// How a run recognises what an earlier export put into the user's project, so that tuning again is
// the same experiment.

#include <string_view>

namespace launchtune {

/// Each exported header begins with this.
constexpr std::string_view kGeneratedMark = "// Written by `launchtune export`";

/// The exported flags of a source stand between these two. The first is followed by "=" and the
/// source's number.
constexpr std::string_view kExportBeginMacro = "LAUNCHTUNE_EXPORT_BEGIN";
constexpr std::string_view kExportEndMacro = "LAUNCHTUNE_EXPORT_END";

}  // namespace launchtune
