#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/export_marks.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/word_list.h"
#include "project/export/files.h"
#include "results/report/words.h"

namespace launchtune {

extern const std::string_view kPreludeTemplate;

namespace {

/// C++'s keywords, the header's own names, and macros that are commonly defined.
constexpr std::string_view kTakenNames =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl "
    "concept const consteval constexpr constinit const_cast continue co_await co_return co_yield "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator "
    "or or_eq private protected public register reinterpret_cast requires return short signed "
    "sizeof static static_assert static_cast struct switch template this thread_local throw true "
    "try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor "
    "xor_eq Basis BasicConfig Launch device_attribute current_arch prepare math std dim3 linux "
    "unix errno";

std::string namespace_for(const std::string& kernel) {
  std::string name = kernel;
  std::ranges::replace_if(
      name, [](char c) { return !is_word_character(c); }, '_');
  if (name.empty() || is_digit(name[0])) name.insert(0, "k");
  return is_one_of(name, kTakenNames) ? name + "_" : name;
}

/// The narrowest type that holds all of a name's values.
class ValueType {
 public:
  void admit(const Datum& datum) {
    const Value value = datum_value(datum);
    text_ = text_ || std::holds_alternative<std::string_view>(value);
    real_ = real_ || !std::holds_alternative<std::int64_t>(value);
  }
  [[nodiscard]] const char* name() const {
    return text_ ? "std::string_view" : real_ ? "double" : "long long";
  }
  [[nodiscard]] std::string literal(const Datum& datum) const {
    if (text_) return cpp_literal(to_text(datum));
    return real_ ? to_text(Datum(as_double(datum_value(datum)))) : to_text(datum_value(datum));
  }

 private:
  bool text_ = false;
  bool real_ = false;
};

/// Writes one kernel's namespace. Problem names and parameters get a prefix, since many are also
/// macros.
class KernelWriter {
 public:
  KernelWriter(const Export& what, std::span<const Subject> subjects)
      : what_(what), first_(subjects[0]) {
    for (const Subject& subject : subjects) {
      for (const Sweep* sweep : subject.sizes) {
        for (const auto& [name, datum] : sweep->problem) types_[name].admit(datum);
        for (const Row& row : sweep->rows) {
          sweeps_carveout_ = sweeps_carveout_ || row.configuration.carveout;
          has_waves_ = has_waves_ || row.configuration.waves;
          if (row.mode) mode_ = row.mode;
          for (const auto& [name, datum] : row.configuration.parameters) types_[name].admit(datum);
        }
        has_formulas_ = has_formulas_ && std::ranges::all_of(sweep->rows, [&](const Row& row) {
                          return (row.status != Status::ok && row.status != Status::planned) ||
                                 subject.formulas_give(*sweep, row);
                        });
      }
    }
    for (const Shipped& kernel : what.shipment.kernels) {
      if (kernel.subject->name() == first_.name()) shipped_.push_back(&kernel);
    }
  }

  std::string write() {
    std::string text = "struct Config : BasicConfig {\n";
    for (const Axis& axis : first_.spec->sweep.parameters)
      text += fmt::format("  {} param_{};\n", types_[axis.name].name(), axis.name);
    if (has_waves_)
      text +=
          "  long long blocks_per_sm;  // If it is not 0, the grid has this many for each SM.\n";
    if (mode_) text += "  dim3 cluster;\n";
    const Sweep& largest = *first_.sizes.back();
    text += fmt::format(
        R"(}};

// What you shipped before.{}
inline constexpr Config baseline = {};

// One configuration for every size, whose code the build holds. Take template arguments from here.
inline constexpr Config any_size ={};

// For a GPU or a size that was not measured: the baseline's block where the tuned code ran with it, else `any_size`.
inline constexpr Config fallback ={};

)",
        largest.rows[largest.baseline].configuration.parameters.size() <
                first_.spec->sweep.parameters.size()
            ? " A parameter that it leaves to the source's default is 0 or empty here."
            : "",
        config_of({&largest, &largest.rows[largest.baseline]}, "baseline"),
        by_build(&Shipped::any_size, "measured"), by_build(&Shipped::fallback, "fallback"));
    return text + lookup() + (mode_ ? start(*mode_) : "") +
           (has_formulas_ ? launch() : without_launch()) + marks();
  }

 private:
  std::string config_of(const Pick& pick, const char* basis) {
    const Row& row = *pick.row;
    std::string text =
        fmt::format("Config{{{{dim3({}, {}, {}), {}, {}, Basis::{}}}", row.configuration.block[0],
                    row.configuration.block[1], row.configuration.block[2], pick.shared_bytes(),
                    pick.carveout_percent().value_or(-1), basis);
    for (const Axis& axis : first_.spec->sweep.parameters) {
      const auto value =
          std::ranges::find(row.configuration.parameters, axis.name, &Settings::value_type::first);
      text += ", " + (value != row.configuration.parameters.end()
                          ? types_[axis.name].literal(value->second)
                          : "{}");
    }
    if (has_waves_)
      text += fmt::format(
          ", {}", row.configuration.waves.value_or(0) * blocks_in_a_wave(row, sms_of(*pick.sweep)));
    const Dim3 cluster = row.mode.value_or(LaunchMode()).cluster;
    if (mode_) text += fmt::format(", dim3({}, {}, {})", cluster[0], cluster[1], cluster[2]);
    return text + "}";
  }

  [[nodiscard]] int sms_of(const Sweep& sweep) const {
    const auto has_it = [&](const Subject& each) {
      return std::ranges::count(each.sizes, &sweep) > 0;
    };
    return std::ranges::find_if(what_.subjects, has_it)->run->environment.sms.value_or(1);
  }

  /// <<<>>> cannot give a cluster, or make a launch cooperative.
  [[nodiscard]] std::string start(const LaunchMode& mode) const {
    return fmt::format(
        R"(struct Launch : ::{}::Launch {{
  dim3 cluster;
}};

// Use it in place of <<<>>>, which cannot launch this kernel as it was tuned.
template <class... Parameters, class... Arguments>
cudaError_t start(void (*kernel)(Parameters...), const Launch& launch, cudaStream_t stream, Arguments&&... arguments) {{
  const dim3 cluster = launch.cluster;
  cudaLaunchAttribute attributes[2]{{}};
  cudaLaunchConfig_t config{{launch.grid, launch.block, launch.shared_bytes, stream, attributes, 0}};
{}{}  return cudaLaunchKernelEx(&config, kernel, static_cast<Arguments&&>(arguments)...);
}}

)",
        what_.name,
        mode.grid_counts_clusters
            ? "  config.gridDim = dim3(launch.grid.x / cluster.x, launch.grid.y / cluster.y, "
              "launch.grid.z / cluster.z);\n"
            : R"(  if (cluster.x * cluster.y * cluster.z > 8) cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  if (cluster.x * cluster.y * cluster.z > 1) {
    attributes[0].id = cudaLaunchAttributeClusterDimension;
    attributes[config.numAttrs++].val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }
)",
        mode.cooperative ? R"(  attributes[config.numAttrs].id = cudaLaunchAttributeCooperative;
  attributes[config.numAttrs++].val.cooperative = 1;
)"
                         : "");
  }

  /// The statements that bind_grid has for clusters and for waves.
  [[nodiscard]] std::string grid_changes() const {
    std::string text;
    for (std::size_t axis = 0;
         mode_ && first_.spec->launch.counts_threads && axis < first_.spec->launch.extent.size();
         ++axis)
      text += fmt::format(
          "  grid.{0} = (grid.{0} + with.cluster.{0} - 1) / with.cluster.{0} * with.cluster.{0};\n",
          "xyz"[axis]);
    if (!has_waves_) return text;
    return text + fmt::format(
                      R"(  if (with.blocks_per_sm > 0) {{
    const long long along_x = with.blocks_per_sm * device_attribute(cudaDevAttrMultiProcessorCount) / grid.y / grid.z / {0};
    grid.x = static_cast<unsigned>(along_x > 1 ? along_x : 1) * {0};
  }}
)",
                      mode_ ? "with.cluster.x" : "1");
  }

  std::string by_build(Pick Shipped::*which, const char* basis) {
    std::string text;
    for (const Shipped* kernel : shipped_) {
      text += fmt::format("\n    {} == {} ? {} :", what_.arch_macro(), kernel->subject->arch,
                          config_of(kernel->*which, basis));
    }
    return text + " baseline";
  }

  [[nodiscard]] std::string is_built(const Shipped& kernel) const {
    std::vector<std::string> tests;
    for (const int arch : what_.shipment.built_alike(kernel.subject->arch))
      tests.push_back(fmt::format("{} == {}", what_.arch_macro(), arch));
    return join(tests, " || ");
  }

  /// The problem's names as a function's parameters or, without types, as a call's arguments.
  std::vector<std::string> problem(bool typed, std::vector<std::string> in_front = {}) {
    for (const auto& setting : first_.sizes[0]->problem) {
      const std::string type =
          typed ? fmt::format("[[maybe_unused]] {} ", types_[setting.first].name()) : "";
      in_front.push_back(type + "problem_" + setting.first);
    }
    return in_front;
  }

  /// The statement that gives a launch for its size, or for a range along one name of it.
  std::string lookup_line(const Shipped& kernel, const Pick& pick, const SizeRange* range) {
    std::string condition = fmt::format("arch == {}", kernel.subject->arch);
    for (const auto& [name, datum] : pick.sweep->problem) {
      condition += range != nullptr && name == kernel.by_range->axis
                       ? fmt::format(" && problem_{0} >= {1} && problem_{0} <= {2}", name,
                                     range->from, range->to)
                       : fmt::format(" && problem_{} == {}", name, types_[name].literal(datum));
    }
    return fmt::format("  if ({}) return {};", condition,
                       config_of(pick, range != nullptr ? "fallback" : "measured"));
  }

  std::string range_lookup(const Shipped& kernel) {
    if (!kernel.by_range) return "";
    std::string text;
    for (const SizeRange& range : kernel.by_range->ranges)
      text += lookup_line(kernel, {range.launch.sweep, range.launch.row}, &range) + "\n";
    return text;
  }

  std::string lookup() {
    std::string text = fmt::format("constexpr Config config({}) {{\n",
                                   join(problem(true, {"[[maybe_unused]] int arch"}), ", "));
    for (const Shipped* kernel : shipped_) {
      text += fmt::format("#if {}\n", is_built(*kernel));
      for (const Pick& pick : kernel->picks) {
        text += fmt::format("{}  // {}\n", lookup_line(*kernel, pick, nullptr),
                            describe_time(pick.us()));
      }
      text += range_lookup(*kernel) + "#endif\n";
    }
    return text + "  return fallback;\n}\n\n";
  }

  [[nodiscard]] std::vector<std::string> cpp_names() const {
    std::vector<std::string> names(first_.spec->scope.size());
    names[kSlotSms] = "device_attribute(cudaDevAttrMultiProcessorCount)";
    names[kSlotArch] = "(1LL * current_arch())";
    names[kSlotThreadsPerSm] = "device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor)";
    names[kSlotSharedPerSm] = "device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor)";
    names[kSlotSharedPerBlock] = "device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)";
    names[kSlotWarpSize] = "32LL";
    names[kSlotBlockThreads] = "(1LL * with.block.x * with.block.y * with.block.z)";
    for (std::size_t axis = 0; axis < 3; ++axis) {
      names[kSlotBlock + axis] = fmt::format("(1LL * with.block.{})", "xyz"[axis]);
      names[kSlotGrid + axis] = fmt::format("(1LL * grid.{})", "xyz"[axis]);
    }
    for (const Name& name : first_.spec->scope.names()) {
      if (name.slot >= kFirstOwnSlot)
        names[name.slot] = (name.source == kFromProblem ? "problem_" : "with.param_") + name.text;
    }
    return names;
  }

  /// A ladder's step has a carve-out and padded bytes. A swept carve-out has no padding, and serves
  /// at other sizes too.
  [[nodiscard]] const char* shared_bytes_to_launch() const {
    if (!sweeps_carveout_) return "with.carveout_percent < 0 ? shared_bytes : with.shared_bytes";
    const auto has_step = [](const Shipped* kernel) {
      return std::ranges::any_of(kernel->picks,
                                 [](const Pick& pick) { return pick.step.has_value(); });
    };
    if (std::ranges::none_of(shipped_, has_step)) return "shared_bytes";
    return "with.carveout_percent < 0 || with.shared_bytes < shared_bytes ? shared_bytes : "
           "with.shared_bytes";
  }

  std::string launch() {
    const LaunchSpec& spec = first_.spec->launch;
    const std::vector<std::string> names = cpp_names();
    std::vector<std::string> sizes;
    sizes.reserve(spec.extent.size());
    for (const Expression& size : spec.extent)
      sizes.push_back(fmt::format("static_cast<{}>({})",
                                  spec.counts_threads ? "long long" : "unsigned",
                                  size.to_cpp(names)));
    const std::string plain =
        fmt::format("{{grid, with.block, {}, with.carveout_percent}}", shared_bytes_to_launch());
    return fmt::format(
        R"(inline Launch launch({}) {{
  {}dim3 grid = {}({});
{}  const std::size_t shared_bytes = static_cast<std::size_t>({});
  return {};
}}

// For the current GPU.
inline Launch launch({}) {{
  return launch({});
}}

)",
        join(problem(true, {"const Config& with"}), ", "), grid_changes().empty() ? "const " : "",
        spec.counts_threads ? "with.grid_for" : "dim3", join(sizes, ", "), grid_changes(),
        spec.shared_bytes ? spec.shared_bytes->to_cpp(names) : "0",
        mode_ ? "{" + plain + ", with.cluster}" : plain, join(problem(true), ", "),
        join(problem(false,
                     {fmt::format("config({})", join(problem(false, {"current_arch()"}), ", "))}),
             ", "));
  }

  static std::string without_launch() {
    return "// There is no launch(), because the registration works out the grid or the shared "
           "bytes. Work them out from a\n"
           "// Config in the same way; grid_for() rounds up.\n\n";
  }

  [[nodiscard]] std::string marks() const {
    std::string text = fmt::format(
        "// For `launchtune export --check`.\n[[gnu::used]] static const char marks[] = \"{}\"\n",
        kernel_mark(first_));
    for (const Shipped* kernel : shipped_) {
      text += fmt::format("#if {}\n", is_built(*kernel));
      for (const Pick& pick : kernel->picks)
        text += fmt::format("    \"{}\"\n", launch_mark(*kernel->subject, pick));
      text += "#endif\n";
    }
    return text + "    ;\n";
  }

  const Export& what_;
  const Subject& first_;
  std::vector<const Shipped*> shipped_;
  std::map<std::string, ValueType> types_;
  bool has_formulas_ = true;
  bool sweeps_carveout_ = false;
  bool has_waves_ = false;
  std::optional<LaunchMode> mode_;  ///< Of any row that is no ordinary launch.
};

}  // namespace

std::string Export::arch_macro() const {
  std::string upper = name;
  for (char& c : upper) c = static_cast<char>(std::toupper(c));
  return fmt::format("LAUNCHTUNE_{}_FOR", upper);
}

std::string kernel_mark(const Subject& subject) {
  return fmt::format("launchtune:{}:", Hasher().add(subject.name()).finish().substr(0, 12));
}

std::string launch_mark(const Subject& subject, const Pick& pick) {
  Hasher hasher;
  hasher.add(subject.arch).add(to_text(pick.sweep->problem)).add(describe_row(*pick.row));
  return kernel_mark(subject) + hasher.add(pick.shared_bytes())
                                    .add(pick.carveout_percent().value_or(-1))
                                    .finish()
                                    .substr(0, 12);
}

std::string to_header(const Export& what) {
  std::string text =
      fmt::format(R"({0}; a later export replaces it. It needs C++17.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <string_view>
#include <type_traits>

// The architecture whose flags the build has, or 0 for none. {2}.cmake sets it.
#ifndef {1}
#define {1} {3}
#endif

namespace {2} {{

{4}{5})",
                  kGeneratedMark, what.arch_macro(), what.name,
                  what.shipment.builds.empty() ? 0 : what.shipment.builds.rbegin()->first,
                  kPreludeTemplate, kExpressionHelpers);
  std::map<std::string, std::string> kernel_of_namespace;
  for (auto first = what.subjects.begin(); first != what.subjects.end();) {
    const auto last = std::find_if(first, what.subjects.end(), [&](const Subject& each) {
      return each.name() != first->name();
    });
    const auto [place, is_new] =
        kernel_of_namespace.try_emplace(namespace_for(first->name()), first->name());
    if (!is_new) {
      throw InputError({},
                       fmt::format("the kernels {} and {} would both be {} in C++",
                                   quote(place->second), quote(first->name()), place->first),
                       "Export them separately, with --kernel and --name.");
    }
    text += fmt::format("\nnamespace {0} {{\n\n{1}\n}}  // namespace {0}\n", place->first,
                        KernelWriter(what, {first, last}).write());
    first = last;
  }
  return text + fmt::format("\n}}  // namespace {}\n", what.name);
}

}  // namespace launchtune
