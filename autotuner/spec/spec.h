#pragma once

// A validated config. Its numbers are still expressions: space/ gives them values.

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/buffer_kinds.h"
#include "base/files.h"
#include "spec/element_type.h"
#include "spec/expression.h"

namespace launchtune {

/// One entry of a list of values.
struct SeriesItem {
  enum class Kind { value, steps, multiples, text, none, automatic };
  Kind kind = Kind::value;
  Location where;
  std::vector<Expression> numbers;  ///< The value; or from, to and the step or factor.
  std::string text;
};
using Series = std::vector<SeriesItem>;

/// A problem name or a macro parameter, with the values that it takes.
struct Axis {
  std::string name;
  std::size_t slot = 0;
  Series values;
};

/// Every combination of the values for x, y and z. A missing axis is 1.
using BlockGroup = std::array<Series, 3>;

struct SweepSpec {
  Location where;
  bool automatic_blocks = false;
  std::vector<BlockGroup> blocks;
  Series caps;
  std::vector<Axis> parameters;
  std::vector<Expression> conditions;
};

struct BaselineSpec {
  Location where;
  std::vector<Expression> block;
  std::optional<Expression> cap;
  std::vector<std::optional<SeriesItem>> parameters;  ///< One for each swept parameter. Absent: the macro is not set.
};

struct FillSpec {
  enum class Kind { constant, uniform, normal, index, values, file };
  Kind kind = Kind::uniform;
  Location where;
  std::vector<Expression> numbers;
  std::optional<Expression> seed;
  TextTemplate file;
};

struct ToleranceSpec {
  std::optional<Expression> absolute;
  std::optional<Expression> relative;
};

struct BufferSpec {
  std::string name;
  Location where;
  ElementType type;
  Expression count;
  bool is_symbol = false;  ///< It is a variable of the module, not an allocation.
  Access access = Access::read_write;
  bool restore = true;
  Check check = Check::elements;
  FillSpec fill;
  ToleranceSpec tolerance;
  std::optional<TextTemplate> expected_file;

  [[nodiscard]] bool is_checked_output() const { return access != Access::read && check != Check::none; }
};

/// A kernel parameter or a symbol, laid out as C++ would: numbers and buffer addresses at their offsets.
struct ValueSpec {
  struct Number {
    std::size_t offset;
    Scalar scalar;
    Expression value;
  };
  struct Address {
    std::size_t offset;
    std::size_t buffer;
  };

  std::string name;
  Location where;
  std::size_t size = 0;
  std::size_t alignment = 1;
  std::vector<Number> numbers;
  std::vector<Address> addresses;
};

/// Which kernel is launched, and how its grid follows from a block.
struct LaunchSpec {
  fs::path source;
  Location source_where;
  TextTemplate entry;
  bool counts_threads = true;  ///< `extent` counts work items, not blocks.
  std::vector<Expression> extent;
  std::optional<Expression> shared_bytes;
};

/// A kernel that computes the expected output from the same arguments.
struct ReferenceSpec {
  LaunchSpec launch;
  std::vector<Expression> block;
};

enum class CompilerChoice { automatic, nvrtc, nvcc };

struct CompileSpec {
  CompilerChoice compiler = CompilerChoice::automatic;
  std::string arch;  ///< Empty for the GPU's own.
  Location arch_where;
  std::vector<std::string> flags;  ///< With no macro, include folder or cap among them.
  std::vector<fs::path> includes;
  std::vector<std::pair<std::string, TextTemplate>> defines;
  std::optional<Expression> cap;  ///< Found among the flags.
};

/// `automatic` keeps the ladder within its share of the time.
enum class LadderMode { automatic, full, off };

struct MetricSpec {
  std::string name;
  Location where;
};

struct MeasureSpec {
  bool cold = true;
  double timeout_s = 10;
  double knee_tolerance = 0.02;
  std::size_t min_samples = 1;
  LadderMode ladder = LadderMode::automatic;
  bool diagnosis = true;
  std::vector<MetricSpec> metrics;  ///< Read beside those of the diagnosis.
};

struct KernelSpec {
  std::string name;
  Location where;
  Scope scope;
  std::vector<std::vector<Axis>> problems;  ///< The union of these products.
  LaunchSpec launch;
  std::optional<Expression> bytes;  ///< That one launch moves.
  std::optional<Expression> operations;
  std::vector<BufferSpec> buffers;
  Location arguments_where;
  std::vector<ValueSpec> arguments;
  std::vector<ValueSpec> symbols;  ///< Those that are not buffers.
  BaselineSpec baseline;
  ToleranceSpec tolerance;
  std::optional<ReferenceSpec> reference;
  SweepSpec sweep;
  CompileSpec compile;
  MeasureSpec measure;
  std::string resolved_json;  ///< This kernel's config, with the file's defaults merged in.
};

struct Spec {
  std::vector<KernelSpec> kernels;
};

/// Reads and validates config files. Every mistake is an InputError with its file and line.
Spec load_spec(const std::vector<fs::path>& files);

/// Keeps only the named kernels, or all if none is named.
void select_kernels(Spec& spec, const std::vector<std::string>& names);

/// What the command line sets for every kernel.
struct MeasureOverrides {
  std::optional<LadderMode> ladder;
  bool no_diagnosis = false;
  std::vector<std::string> metrics;
};

void override_measure(Spec& spec, const MeasureOverrides& overrides);

/// The config as run.json records it.
std::string resolved_json(const Spec& spec);

}  // namespace launchtune
