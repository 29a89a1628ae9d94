#include "project/init/t1.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/json_text.h"
#include "base/text.h"
#include "plan/spec/spec.h"
#include "project/init/t1_space.h"

namespace launchtune {
namespace {

class Converter {
  using Json = T1File::Json;

 public:
  Converter(const fs::path& path, const fs::path& config)
      : file_(path),
        kernel_(file_.take(file_.top(), "KernelSpecification")),
        name_(file_.required_text(kernel_, "KernelName")),
        space_(file_, kernel_),
        path_(path),
        config_(config) {}

  Conversion convert(ConfigHead head) {
    if (const std::string language = file_.text(kernel_, "Language"); language != "CUDA")
      file_.lose(fmt::format("the language {}: launchtune compiles only CUDA", quote(language)));
    const std::string source = file_.required_text(kernel_, "KernelFile");
    const std::string name = is_identifier(function_name(name_)) ? function_name(name_) : "kernel";
    std::string text = fmt::format("kernels:\n  - name: {}\n    source: {}\n", yaml_text(name),
                                   yaml_text(from_config(source)));
    if (name != name_)
      text += fmt::format("    entry: {}\n", yaml_text(without_expressions(name_)));
    text += launch();
    text += compile(std::exchange(head.defines, {}));
    text += space_.text();
    text += budget();
    text += arguments();
    text += references();

    const std::vector<std::string> losses = file_.losses();
    std::string top =
        fmt::format("# Converted from {}. Review each line whose comment says \"check\".\n",
                    printable(path_.filename().string()));
    for (const std::string& loss : losses)
      top += fmt::format("# Not carried over: {}\n", printable(loss));
    return {top + "\n" + compile_section(head, config_) + text, losses, space_.size(),
            path_.parent_path() / source};
  }

 private:
  [[nodiscard]] std::string from_config(const std::string& file) const {
    return path_from_config(path_.parent_path() / file, config_);
  }

  /// Kernel Tuner goes by the problem's size and its divisors where a file has them, and passes
  /// over GlobalSize.
  std::string launch() {
    const Json& global = file_.take(kernel_, "GlobalSize");
    const std::vector<std::string>& sizes = space_.problem_sizes();
    const bool by_divisors = !sizes.empty() && (kernel_.contains("GridDivX") || global.is_null());
    const bool by_threads = file_.text(kernel_, "GlobalSizeType") == "OpenCL" && !by_divisors;
    std::vector<std::string> extent;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::string letter(1, "XYZ"[axis]);
      const std::string given = file_.text(global, letter);
      std::vector<std::string> divisors;
      for (const Json& each : file_.list(kernel_, "GridDiv" + letter)) {
        const std::string divisor = each.is_string() ? each.get<std::string>() : json_text(each);
        divisors.push_back(space_.expression(is_identifier(divisor) ? divisor : "(" + divisor + ")",
                                             "the divisor"));
      }
      if (!kernel_.contains("GridDiv" + letter)) divisors = {"block." + lower_case(letter)};
      if (!by_divisors) {
        extent.push_back(given.empty() && axis > 0 ? "1"
                                                   : space_.expression(given, "the global size"));
      } else if (axis < sizes.size()) {
        extent.push_back(fmt::format("ceil_div({}, {})", sizes[axis],
                                     divisors.empty() ? "1" : join(divisors, " * ")));
      }
    }
    if (by_divisors && !global.is_null())
      file_.lose("GlobalSize, since ProblemSize and GridDiv give the grid");
    while (extent.size() > 1 && extent.back() == "1") extent.pop_back();
    return fmt::format("    {}: {}\n", by_threads ? "threads" : "grid", yaml_list(extent));
  }

  std::string compile(std::vector<std::string> defines) {
    for (std::string& define : defines) define = without_expressions(define);
    std::ranges::copy(space_.block_macros(), std::back_inserter(defines));
    std::vector<std::string> flags;
    for (const Json& option : file_.list(kernel_, "CompilerOptions")) {
      if (!option.is_string()) file_.fail("CompilerOptions should be texts");
      flags.push_back(option.get<std::string>());
    }
    std::string text = defines.empty() ? "" : fmt::format("      define: {}\n", yaml_list(defines));
    if (!flags.empty()) text += fmt::format("      flags: {}\n", yaml_list(flags));
    return text.empty() ? "" : "    compile:\n" + text;
  }

  std::string budget() {
    std::string text;
    for (const Json& each : file_.list(file_.top(), "Budget")) {
      const std::string type = file_.text(each, "Type");
      const double value = std::strtod(file_.text(each, "BudgetValue").c_str(), nullptr);
      const double count = type == "ConfigurationCount" ? value
                           : type == "ConfigurationFraction"
                               ? value * static_cast<double>(space_.size().value_or(0))
                               : 0;
      if (text.empty() && type == "TuningDuration" && value > 0) {
        text = fmt::format("      budget: {}s\n", value);
      } else if (text.empty() && count > 0) {
        text = fmt::format("      budget: {:.0f}\n", std::ceil(count));
      } else {
        file_.lose(fmt::format("the budget {} of {}", quote(type), value));
      }
    }
    return text;
  }

  /// Sets `lanes` to how many of the config's elements make one of the file's.
  std::string type_of(const Json& argument, std::size_t& lanes) {
    std::string type = file_.required_text(argument, "Type");
    const std::optional<std::size_t> bytes = parse_count(file_.text(argument, "TypeSize"));
    for (const std::string_view stem : {"half", "float", "double"}) {
      const std::size_t width =
          type.starts_with(stem) ? parse_count(type.substr(stem.size())).value_or(1) : 1;
      if (width <= (stem == "half" ? 2 : 4)) continue;
      lanes = width;
      return std::string(stem);
    }
    if (type != "custom") return type;
    if (!bytes) file_.fail("a custom type has no TypeSize");
    lanes = *bytes;
    return "uint8";
  }

  std::string fill_of(const Json& argument, const std::string& name, std::size_t place) {
    const std::string kind = file_.text(argument, "FillType");
    const std::string value = file_.text(argument, "FillValue");
    if (kind == "Constant") return yaml_text(value.empty() ? "0" : value);
    if (kind == "BinaryRaw")
      return fmt::format(
          "{{file: {}}}",
          yaml_text(without_expressions(from_config(file_.required_text(argument, "DataSource")))));
    if (kind == "Random") {
      const std::string seed = file_.text(argument, "RandomSeed");
      const bool has_bound = std::strtod(value.c_str(), nullptr) > 0;
      if (!has_bound && !value.empty()) {
        file_.lose(fmt::format("the FillValue {} of {}, which is no upper bound for random values",
                               quote(value), name));
      }
      return fmt::format("{{uniform: [0, {}], seed: {}}}", has_bound ? yaml_text(value) : "1",
                         seed.empty() ? std::to_string(place) : yaml_text(seed));
    }
    if (kind.empty()) return "";
    file_.lose(fmt::format("the {} fill of {}", quote(kind), name));
    return std::string(kPlaceholder);
  }

  void add_argument(const Json& argument, std::size_t place) {
    std::string name = file_.text(argument, "Name");
    if (name.empty()) name = fmt::format("argument{}", place);
    std::size_t lanes = 1;
    const std::string type = type_of(argument, lanes);
    const std::string memory = file_.required_text(argument, "MemoryType");
    const std::string access = file_.text(argument, "AccessType");
    const std::string fill = fill_of(argument, name, place);
    const std::string start =
        fmt::format("      - {{name: {}, type: {}", yaml_text(name), yaml_text(type));
    file_.take(argument, "Output");  // whatever is not read-only is checked
    if (memory == "Scalar") {
      const std::string value = file_.text(argument, "FillValue");
      if (value.empty() || fill.starts_with('{')) file_.lose("the value of " + name);
      args_ += fmt::format(
          "{}{}, value: {}}}\n", start, lanes > 1 ? fmt::format(", length: {}", lanes) : "",
          value.empty() || fill.starts_with('{') ? std::string(kPlaceholder) : yaml_text(value));
      return;
    }
    const std::string size = file_.text(argument, "Size");
    std::string count =
        space_.expression(size.empty() && memory == "Symbol" ? "1" : size, "the size of " + name);
    if (lanes > 1) count = fmt::format("{} * ({})", lanes, count);
    if (memory == "Local")
      return shared_.push_back(fmt::format(
          "{} * ({})", parse_element_type(type, Location::of_file(path_)).size(), count));
    // Kernels add to what such files call WriteOnly, so one that has a fill keeps it.
    const char* role = access == "ReadOnly"                    ? "read"
                       : access == "WriteOnly" && fill.empty() ? "write"
                                                               : "read_write";
    const std::string line = fmt::format("{}, count: {}, access: {}{}}}\n", start, yaml_text(count),
                                         role, fill.empty() ? "" : ", fill: " + fill);
    if (memory != "Symbol") args_ += line;
    if (file_.text(argument, "MemType") == "Constant" || memory == "Symbol") symbols_ += line;
  }

  std::string arguments() {
    if (const std::string bytes = file_.text(kernel_, "SharedMemory");
        !bytes.empty() && bytes != "0")
      shared_.push_back(space_.expression(bytes, "the shared memory"));
    std::size_t place = 0;
    for (const Json& argument : file_.list(kernel_, "Arguments")) add_argument(argument, ++place);
    std::string text = shared_.empty()
                           ? ""
                           : fmt::format("    shared_bytes: {}\n", yaml_text(join(shared_, " + ")));
    text += args_.empty() ? yaml_line("    args: []", "check: the file lists none")
                          : "    args:\n" + args_;
    return symbols_.empty() ? text : text + "    symbols:\n" + symbols_;
  }

  std::string references() {
    std::string text;
    for (const Json& reference : file_.list(kernel_, "ReferenceArguments")) {
      file_.take(reference, "Name");
      const std::string target = file_.required_text(reference, "TargetName");
      if (file_.text(reference, "FillType") == "BinaryRaw") {
        text += fmt::format("      {}: {}\n", yaml_text(target),
                            yaml_text(without_expressions(
                                from_config(file_.required_text(reference, "DataSource")))));
      } else {
        file_.lose(fmt::format(
            "the reference for {}, which is compared with the baseline's instead", target));
      }
    }
    return text.empty() ? "" : "    expected:\n" + text;
  }

  T1File file_;
  const Json& kernel_;
  std::string name_;
  T1Space space_;
  fs::path path_;
  fs::path config_;
  std::string args_;
  std::string symbols_;
  std::vector<std::string> shared_;
};

}  // namespace

Conversion convert_t1(const fs::path& file, const fs::path& config, ConfigHead head) {
  return Converter(file, config).convert(std::move(head));
}

}  // namespace launchtune
