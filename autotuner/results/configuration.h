// What a sweep varies. To add an axis, give BuiltInAxes a member and kIntegerAxes a line.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/dim3.h"

namespace launchtune {

using Datum = std::variant<std::int64_t, double, std::string>;
/// Named values in the order of the config: a problem size, or a configuration's parameters.
using Settings = std::vector<std::pair<std::string, Datum>>;

std::string to_text(const Datum& datum);
/// "w=4096 h=4096".
std::string to_text(const Settings& settings);
/// In the order of their names, so that reordering a config's keys changes nothing.
Settings sorted(Settings settings);

/// How a configuration's registers are limited.
enum class Mechanism { none, maxrregcount, maxrregcount_over_bounds, min_blocks, maxnreg };
std::string_view name_of(Mechanism mechanism);

/// Lets -maxrregcount win over a kernel's own __launch_bounds__.
constexpr std::string_view kOverrideFlag = "-Xptxas=--override-directive-values";

/// Whether these compiler flags hold kOverrideFlag.
bool overrides_bounds(const std::vector<std::string>& flags);

/// The values of the axes that every kernel has. One that is empty is left to the compiler or the
/// driver.
struct BuiltInAxes {
  Dim3 block{1, 1, 1};
  std::optional<int> maxrregcount;
  std::optional<int> min_blocks;  ///< Only a baseline can have both this and a cap.
  bool over_bounds = false;       ///< The cap is made to win over the kernel's own bounds.
  std::optional<int>
      carveout;                ///< The percentage of L1's store that is asked for as shared memory.
  std::optional<int> maxnreg;  ///< For this kernel alone. It wins over the file's maxrregcount.
  /// The grid is so many times the blocks that the GPU holds at once, whatever the config's own.
  std::optional<int> waves;
  std::optional<int> cluster;  ///< A cluster's blocks along x.

  auto operator<=>(const BuiltInAxes&) const = default;

  [[nodiscard]] Mechanism mechanism() const;
  [[nodiscard]] bool limits_registers() const { return maxrregcount || min_blocks || maxnreg; }
  [[nodiscard]] bool sets_attribute() const;
  /// Only the register limit, with a block of one thread.
  [[nodiscard]] BuiltInAxes register_limit() const;
};

/// One way to compile and launch a kernel.
struct Configuration : BuiltInAxes {
  Settings parameters;

  /// The one comparison of configurations. The order of the parameters does not count.
  std::partial_ordering operator<=>(const Configuration& other) const;
  bool operator==(const Configuration& other) const { return std::is_eq(*this <=> other); }

  /// Only what decides the work of each thread: the block, the grid, the cluster and the
  /// parameters.
  [[nodiscard]] Configuration shape() const {
    return {{.block = block, .waves = waves, .cluster = cluster}, parameters};
  }
  [[nodiscard]] Configuration without_register_limit() const;
  [[nodiscard]] Configuration with_block(const Dim3& other) const;
};

/// An axis whose values are small whole numbers.
struct IntegerAxis {
  /// Register limits change the code, and a sweep tries one at a time. Launch attributes cost no
  /// compilation, and a sweep tries every combination of them.
  enum class Kind { register_limit, launch_attribute };

  const char* key;  ///< In a config, and in JSON, CSV and T4.
  std::optional<int> BuiltInAxes::*value;
  Kind kind;
  int least;
  int most;
  int unset;                ///< Stands for "no value" where a number is needed, as in a search.
  const char* label;        ///< In tables and sentences.
  const char* unit = "";    ///< Follows a value in sentences.
  const char* advice;       ///< For a value that is out of range.
  const char* choice = "";  ///< How a recommendation gives a launch attribute. {} is the value.
  /// Files have the keys of format 1 even where they are null, and later keys only where set.
  bool is_in_format_1 = false;
};

inline constexpr std::array kIntegerAxes{
    IntegerAxis{.key = "maxrregcount",
                .value = &BuiltInAxes::maxrregcount,
                .kind = IntegerAxis::Kind::register_limit,
                .least = 24,
                .most = 255,
                .unset = 256,
                .label = "cap",
                .advice = "The compiler raises a lower register cap, and ignores a higher one.",
                .is_in_format_1 = true},
    IntegerAxis{.key = "min_blocks",
                .value = &BuiltInAxes::min_blocks,
                .kind = IntegerAxis::Kind::register_limit,
                .least = 1,
                .most = 32,
                .unset = 0,
                .label = "min_blocks",
                .advice = "It is the number of blocks that an SM should hold.",
                .is_in_format_1 = true},
    IntegerAxis{.key = "maxnreg",
                .value = &BuiltInAxes::maxnreg,
                .kind = IntegerAxis::Kind::register_limit,
                .least = 24,
                .most = 255,
                .unset = 256,
                .label = "maxnreg",
                .advice = "The compiler raises a lower register cap, and ignores a higher one."},
    IntegerAxis{.key = "carveout",
                .value = &BuiltInAxes::carveout,
                .kind = IntegerAxis::Kind::launch_attribute,
                .least = 0,
                .most = 100,
                .unset = -1,
                .label = "carveout",
                .unit = "%",
                .advice = "It is the percentage of the most shared memory that an SM can have.",
                .choice = "cudaFuncAttributePreferredSharedMemoryCarveout = {}"},
    IntegerAxis{.key = "waves",
                .value = &BuiltInAxes::waves,
                .kind = IntegerAxis::Kind::launch_attribute,
                .least = 1,
                .most = 1024,
                .unset = 0,
                .label = "waves",
                .advice = "One wave is as many blocks as the GPU holds at once.",
                .choice = "a grid of {} x the blocks that the GPU holds"},
    IntegerAxis{.key = "cluster",
                .value = &BuiltInAxes::cluster,
                .kind = IntegerAxis::Kind::launch_attribute,
                .least = 1,
                .most = 16,
                .unset = 0,
                .label = "cluster",
                .advice = "It is the number of blocks in a cluster, along x.",
                .choice = "clusters of {}"},
};
inline constexpr const IntegerAxis& kCapAxis = kIntegerAxes[0];
inline constexpr const IntegerAxis& kMinBlocksAxis = kIntegerAxes[1];
inline constexpr const IntegerAxis& kMaxnregAxis = kIntegerAxes[2];
inline constexpr const IntegerAxis& kWavesAxis = kIntegerAxes[4];
inline constexpr const IntegerAxis& kClusterAxis = kIntegerAxes[5];

/// The axes of the kind launch_attribute.
const std::vector<IntegerAxis>& launch_attributes();

}  // namespace launchtune
