#pragma once

// Choices that the config makes and the worker carries out. The order of each is that of its words
// in the config.

namespace launchtune {

enum class Access { read, write, read_write };
enum class Check { elements, sum, none, unordered };
/// What a timed launch finds in L2: nothing, its own data, or another kernel's unwritten lines.
enum class CacheState { cold, warm, dirty };

/// An element passes if |value - reference| <= absolute + relative * |reference|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

}  // namespace launchtune
