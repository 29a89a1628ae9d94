#include "compile/compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"

namespace launchtune {
namespace {

constexpr const char* kWrapper = "launchtune_variant.cu";
constexpr const char* kCubin = "out.cubin";
constexpr const char* kDependencies = "out.d";

/// Macros that the headers nvcc includes by itself must see. All others go into the wrapper.
bool belongs_on_command_line(const std::string& name, const std::string& value) {
  return (name == "NDEBUG" || name.starts_with('_') || name.starts_with("CUDA_")) &&
         std::ranges::all_of(value, is_word_character);
}

/// The prerequisites in a Makefile rule.
std::vector<std::string> parse_dependencies(std::string_view rule) {
  std::vector<std::string> files;
  for (std::string_view line : split(rule.substr(rule.find(':') + 1), '\n')) {
    if (line.ends_with('\\')) line.remove_suffix(1);
    if (!trim(line).empty()) files.push_back(replace_all(std::string(trim(line)), "\\ ", " "));
  }
  return files;
}

/// A folder in which a unit is compiled under plain names.
///
/// nvcc runs its steps through a shell and splits option values at commas, so no path and no macro value of the user's
/// may reach its command line. The source and the macros go into a wrapper file, and include folders behind links.
class Workspace {
 public:
  explicit Workspace(const Unit& unit) : unit_(unit) {
    write_file(folder_.path() / kWrapper, wrapper_text());
    for (std::size_t i = 0; i < unit.includes.size(); ++i) {
      fs::create_directory_symlink(fs::absolute(unit.includes[i]), folder_.path() / link_name(i));
    }
  }

  Compiled with_nvrtc(const fs::path& helper, const std::stop_token& stop) {
    std::vector<std::string> command{helper, kWrapper, kCubin, "--no-cache"};
    add_options(command);
    // -O sets the host compiler's level alone, and NVRTC does not know it.
    std::erase_if(command, [](const std::string& word) { return word.size() == 3 && word.starts_with("-O"); });
    command.push_back(fmt::format("-I{}", LAUNCHTUNE_CUDA_INCLUDE));
    // A third faster. It leaves out textures and the runtime's types, and a file that needs them goes to nvcc.
    if (unit_.compiler == CompilerChoice::automatic) command.emplace_back("--minimal");
    return run("nvrtc", command, stop);
  }

  Compiled with_nvcc(const fs::path& nvcc, const std::stop_token& stop) {
    std::vector<std::string> command{nvcc, "-cubin", kWrapper, "-o", kCubin, "-MD", "-MF", kDependencies};
    add_options(command);
    Compiled compiled = run("nvcc", command, stop);
    if (compiled.cubin.empty()) return compiled;
    for (const std::string& file : parse_dependencies(read_file(folder_.path() / kDependencies))) {
      if (!file.ends_with(kWrapper)) compiled.headers.push_back(with_user_paths(file));
    }
    return compiled;
  }

 private:
  static std::string link_name(std::size_t index) { return fmt::format("launchtune_include_{}", index); }

  [[nodiscard]] std::string wrapper_text() const {
    std::string text;
    for (const auto& [name, value] : unit_.defines) {
      if (!belongs_on_command_line(name, value)) text += fmt::format("#define {} {}\n", name, value);
    }
    const std::string path = fs::absolute(unit_.source);
    text += fmt::format(fmt::runtime(contains(path, "\"") ? "#include <{}>\n" : "#include \"{}\"\n"), path);
    if (unit_.instance.empty()) return text;
    // Taking the kernel's address in device code would also instantiate it, but changes the file's register counts.
    return text + fmt::format(
                      "#line 1 \"{0}\"\ntemplate <class launchtune_F, launchtune_F> __global__ void {1}() {{}} "
                      "template __global__ void {1}<decltype(&{2}), &{2}>();\n",
                      kInstanceFile, kInstanceMarker, unit_.instance);
  }

  void add_options(std::vector<std::string>& command) const {
    command.insert(command.end(), {"-arch=" + unit_.arch, "-Xptxas=-v"});
    command.insert(command.end(), unit_.flags.begin(), unit_.flags.end());
    if (unit_.cap) command.push_back(fmt::format("-maxrregcount={}", *unit_.cap));
    for (std::size_t i = 0; i < unit_.includes.size(); ++i) command.push_back("-I" + link_name(i));
    for (const auto& [name, value] : unit_.defines) {
      if (belongs_on_command_line(name, value)) command.push_back(fmt::format("-D{}={}", name, value));
    }
  }

  [[nodiscard]] std::string with_user_paths(std::string text) const {
    for (std::size_t i = 0; i < unit_.includes.size(); ++i) {
      text = replace_all(std::move(text), link_name(i) + "/", (fs::absolute(unit_.includes[i]) / "").string());
    }
    return text;
  }

  Compiled run(const std::string& compiler, const std::vector<std::string>& command, const std::stop_token& stop) {
    // With TMPDIR here, a compiler that is killed leaves nothing behind.
    const Finished finished = run_to_end({command, folder_.path(), {"TMPDIR=."}, true}, stop);
    Compiled compiled{.compiler = compiler, .log = with_user_paths(finished.output)};
    std::error_code ignored;
    if (finished.status == 0 && fs::exists(folder_.path() / kCubin, ignored))
      compiled.cubin = read_file(folder_.path() / kCubin);
    if (finished.status < 0)
      compiled.log += fmt::format("error: {} ended with {}\n", compiler, describe_status(finished.status));
    return compiled;
  }

  const Unit& unit_;
  TempDir folder_;
};

void throw_if_machine_at_fault(const Compiled& failed) {
  for (const std::string_view line : split(failed.log, '\n')) {
    if (contains(line, "No space left on device")) {
      throw EnvironmentError("the compiler ran out of disk space", "Free some space, or set TMPDIR to another disk.");
    }
    if (contains(line, "host compiler properties") || contains(line, "unsupported GNU version")) {
      throw EnvironmentError("nvcc has no usable host compiler: " + printable(line),
                             "Install a g++ that this toolkit supports, or name one in NVCC_CCBIN.");
    }
  }
}

}  // namespace

std::vector<std::string> Unit::user_flags() const {
  std::vector<std::string> all{"-arch=" + arch};
  all.insert(all.end(), flags.begin(), flags.end());
  for (const fs::path& folder : includes) all.push_back("-I" + folder.string());
  for (const auto& [name, value] : defines) all.push_back(fmt::format("-D{}={}", name, value));
  if (cap) all.push_back(fmt::format("-maxrregcount={}", *cap));
  return all;
}

std::string Unit::key() const {
  Hasher hasher;
  hasher.add(fs::absolute(source).string()).add(scan->hash).add(instance).add(static_cast<int>(compiler));
  for (const std::string& flag : user_flags()) hasher.add(flag);
  for (const fs::path& folder : includes) hasher.add(fs::absolute(folder).string());
  return hasher.finish();
}

Compiled compile(const Unit& unit, const Toolchain& toolchain, const std::stop_token& stop) {
  const bool try_nvrtc = unit.compiler != CompilerChoice::nvcc && !toolchain.nvrtc.empty();
  const bool try_nvcc = unit.compiler != CompilerChoice::nvrtc && !toolchain.nvcc.empty();
  Workspace workspace(unit);
  Compiled compiled;
  if (try_nvrtc) compiled = workspace.with_nvrtc(toolchain.nvrtc, stop);
  if (compiled.cubin.empty() && try_nvcc) compiled = workspace.with_nvcc(toolchain.nvcc, stop);
  check_unchanged(*unit.scan);
  if (!compiled.cubin.empty()) return compiled;

  throw_if_machine_at_fault(compiled);
  if (unit.compiler == CompilerChoice::nvrtc && !try_nvrtc) {
    throw EnvironmentError("NVRTC cannot be loaded",
                           "Install the CUDA Toolkit that launchtune was built with, or use nvcc.");
  }
  if (unit.compiler != CompilerChoice::nvrtc && !try_nvcc) {
    throw EnvironmentError(
        fmt::format("{} needs nvcc, which was not found\n{}", unit.source.string(), trim(compiled.log)),
        "Install the CUDA Toolkit, or name its nvcc in CUDACXX.");
  }
  return compiled;
}

}  // namespace launchtune
