#pragma once

// A validated config. Its numbers are still expressions: space/ gives them values.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/buffer_kinds.h"
#include "base/files.h"
#include "base/launch_mode.h"
#include "base/texture.h"
#include "plan/spec/element_type.h"
#include "plan/spec/expression.h"
#include "plan/spec/manifest.h"
#include "plan/spec/project_flags.h"
#include "results/configuration.h"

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

/// How much a search may spend. With neither amount, the sweep is exhaustive.
struct Budget {
  double seconds = 0;
  std::size_t evaluations = 0;
  bool for_whole_run = false;  ///< The command line gave it, so the sweeps share the seconds.

  [[nodiscard]] bool is_set() const { return seconds > 0 || evaluations > 0; }
  /// As a config gives it.
  [[nodiscard]] std::string text() const;
};

/// What --budget says. Throws InputError.
Budget parse_budget_option(const std::string& text);

struct SearchSpec {
  Budget budget;
  bool random = false;
  std::uint64_t seed = 1;

  [[nodiscard]] const char* strategy() const { return random ? "random" : "model"; }
};

struct SweepSpec {
  Location where;
  bool automatic_blocks = false;
  std::vector<BlockGroup> blocks;
  Series caps;
  Series min_blocks;
  Series maxnreg;
  bool override_bounds = false;  ///< A swept cap wins over the kernel's own __launch_bounds__.
  std::map<std::string, Series> attributes;  ///< The launch attributes that are swept, by key.
  std::vector<Axis> parameters;
  std::vector<Expression> conditions;
  SearchSpec search;
};

struct BaselineSpec {
  Location where;
  std::vector<Expression> block;
  std::map<std::string, Expression> values;  ///< On the integer axes that it sets, by key.
  std::vector<std::optional<SeriesItem>>
      parameters;  ///< One for each swept parameter. Absent: the macro is not set.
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

/// Numbers of one type in each struct of a buffer.
struct MemberSpec {
  std::string name;
  std::size_t offset = 0;
  Scalar scalar = Scalar::u8;
  std::size_t length = 1;
  FillSpec fill;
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
  std::uint64_t address = 0;        ///< Where it must lie, or 0 for anywhere.
  bool holds_structs = false;       ///< `type` is then one struct.
  std::vector<MemberSpec> members;  ///< If they have fills of their own, in place of `fill`.

  [[nodiscard]] bool is_checked_output() const {
    return access != Access::read && check != Check::none;
  }
};

/// A kernel parameter or a symbol, laid out as C++ would: numbers and buffer addresses at their
/// offsets.
struct ValueSpec {
  struct Number {
    std::size_t offset;
    Scalar scalar;
    Expression value;
  };
  struct Address {
    std::size_t offset;
    std::size_t buffer;
    std::optional<Expression> elements_in;  ///< How far into the buffer it points.
    /// A name for `buffer`, which is looked up once all buffers are known.
    std::string target;
    Location where;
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
  bool counts_threads = true;      ///< `extent` counts work items, not blocks.
  std::vector<Expression> extent;  ///< Empty if a registration alone sets the grid.
  std::optional<Expression> shared_bytes;
  std::vector<Expression> cluster;  ///< Empty for none, or for the one that the code has.
  std::optional<bool> cooperative;  ///< Empty to go by the code.
  std::string warning;
};

struct TextureSpec {
  BoundTexture bound;
  Location where;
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
  std::vector<fs::path> system_includes;
  std::vector<fs::path> pre_includes;
  std::vector<std::pair<std::string, TextTemplate>> defines;
  std::optional<Expression> cap;  ///< Found among the flags.
  std::vector<TextTemplate> swept_flags;
  std::vector<fs::path> links;  ///< Sources, PTX, objects and archives for the device link.
  std::optional<ProjectBuild>
      project;  ///< From the database. Its flags, include folders and macros are also above.
};

/// The user's own C++ code, which builds the kernel's arguments.
struct RegistrationSpec {
  std::string name;
  Location where;
  fs::path library;  ///< A plan needs none.
  std::vector<std::pair<std::string, TextTemplate>> options;
};

/// `automatic` keeps the ladder within its share of the time.
enum class LadderMode { automatic, full, off };
std::string_view name_of(LadderMode mode);

struct MetricSpec {
  std::string name;
  Location where;
};

struct MeasureSpec {
  CacheState cache = CacheState::cold;
  double timeout_s = 10;
  double knee_tolerance = 0.02;
  std::optional<double> regression_threshold;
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
  std::string bounds_macro;  ///< What `min_blocks` defines.
  fs::path defined_in;       ///< Beside PTX, the source that an export patches. It may be empty.
  std::optional<RegistrationSpec> registration;
  std::optional<Manifest> capture;
  std::optional<Expression> bytes;  ///< That one launch moves.
  std::optional<Expression> operations;
  std::vector<BufferSpec> buffers;
  Location arguments_where;
  std::vector<ValueSpec> arguments;
  std::vector<ValueSpec> symbols;  ///< Those that are not buffers.
  std::vector<TextureSpec> textures;
  ContextLimits limits;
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

/// What the command line names in place of every kernel's own. Empty leaves the config's.
struct PathOverrides {
  fs::path database;
  fs::path library;
};

/// Stands in a config wherever `launchtune init` could not know the value.
constexpr std::string_view kPlaceholder = "<fill in>";

/// Whether a kernel's `source` is machine code, which is used as it is.
inline bool is_cubin(const fs::path& source) { return source.extension() == ".cubin"; }
/// Whether it is PTX, which only ptxas still has to compile.
inline bool is_ptx(const fs::path& source) { return source.extension() == ".ptx"; }
inline bool is_compiled(const fs::path& source) { return is_cubin(source) || is_ptx(source); }

/// The function's own name in an entry: "k" for `ns::k<float>`.
std::string function_name(std::string_view entry);

/// The macro that `min_blocks` defines for this entry, unless the config names another.
inline std::string default_bounds_macro(std::string_view entry) {
  return "LAUNCHTUNE_BOUNDS_" + function_name(entry);
}

/// Reads and validates config files. Every mistake is an InputError with its file and line.
Spec load_spec(const std::vector<fs::path>& files, const PathOverrides& overrides = {});

/// The kernels of the config that a run has stored, with only their names, scopes, launches and
/// arguments' expressions. It
/// reads no file, and `where.file` is the config's path as that run was given it. Throws InputError
/// at `where`.
Spec stored_spec(const std::string& config_json, const Location& where);

/// Keeps only the named kernels, or all if none is named.
void select_kernels(Spec& spec, const std::vector<std::string>& names);

/// What the command line sets for every kernel.
struct MeasureOverrides {
  std::optional<LadderMode> ladder;
  bool no_diagnosis = false;
  std::vector<std::string> metrics;
};

void override_measure(Spec& spec, const MeasureOverrides& overrides);

/// What the command line says of the search, for every kernel. Empty leaves the config's.
struct SearchOverrides {
  std::string budget;
  std::string strategy;
  std::string seed;
};

/// Throws InputError.
void override_search(Spec& spec, const SearchOverrides& overrides);

/// A threshold for comparisons, such as 0.03 or 3%, as a fraction. Throws InputError at `where`.
double parse_threshold(const std::string& text, const Location& where);

/// The config as run.json records it.
std::string resolved_json(const Spec& spec);

}  // namespace launchtune
