#include "plan/compile/compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/gpu_limits.h"
#include "base/process.h"
#include "base/text.h"
#include "plan/compile/binary.h"
#include "plan/compile/edited_copy.h"
#include "plan/compile/needed_objects.h"
#include "plan/compile/ptx.h"
#include "plan/compile/ptxas_log.h"
#include "plan/compile/wrapper.h"
#include "plan/spec/nvcc_flags.h"
#include "results/run.h"

namespace launchtune {
namespace {

constexpr const char* kWrapper = "launchtune_variant.cu";
constexpr const char* kPtxInput = "launchtune_variant.ptx";
constexpr const char* kCubin = "out.cubin";
constexpr const char* kDependencies = "out.d";
constexpr const char* kCopyFolder = "edited";

/// The prerequisites in a Makefile rule.
std::vector<std::string> parse_dependencies(std::string_view rule) {
  std::vector<std::string> files;
  for (std::string_view line : split(rule.substr(rule.find(':') + 1), '\n')) {
    if (line.ends_with('\\')) line.remove_suffix(1);
    if (!trim(line).empty()) files.push_back(replace_all(std::string(trim(line)), "\\ ", " "));
  }
  return files;
}

/// As launchtune-nvrtc lists them.
std::vector<std::string> parse_lines(std::string_view list) {
  const std::vector<std::string_view> lines = split(trim(list), '\n');
  return {lines.begin(), lines.end()};
}

/// A folder in which a unit is compiled under plain names.
///
/// nvcc runs its steps through a shell and splits option values at commas, so no path and no macro
/// value of the user's may reach its command line. The source and the macros go into a wrapper
/// file, and include folders behind links.
class Workspace {
 public:
  explicit Workspace(const Unit& unit)
      : unit_(unit.patched.empty() ? unit : edited_copy(unit, folder_.path() / kCopyFolder)),
        linked_(unit_.includes) {
    write_file(folder_.path() / kWrapper, wrapper_text(unit_));
    linked_.insert(linked_.end(), unit.system_includes.begin(), unit.system_includes.end());
    for (std::size_t i = 0; i < linked_.size(); ++i) {
      fs::create_directory_symlink(fs::absolute(linked_[i]), folder_.path() / link_name(i));
    }
  }

  Compiled with_nvrtc(const Toolchain& toolchain, const std::stop_token& stop) {
    std::vector<std::string> command{toolchain.nvrtc, kWrapper, kCubin, kDependencies};
    add_options(command, "-I");
    // -O sets the host compiler's level alone, and NVRTC does not know it.
    std::erase_if(command, [](const std::string& word) {
      return word.size() == 3 && word.starts_with("-O");
    });
    command.push_back("-I" + toolchain.toolkit.include.string());
    // CUDA 13 keeps libcu++, CUB and Thrust there, and nvcc adds it by itself.
    command.push_back("-I" + (toolchain.toolkit.include / "cccl").string());
    // Since 12.9 it has a cache of its own, and prints no resource use when that hits.
    if (toolchain.has_nvrtc(12, 9)) command.emplace_back("--no-cache");
    // A third faster. It leaves out textures and the runtime's types, and a file that needs them
    // goes to nvcc.
    if (unit_.compiler == CompilerChoice::automatic && toolchain.has_nvrtc(12, 4))
      command.emplace_back("--minimal");
    return with_headers(run("nvrtc", {command, {}, toolchain.toolkit.environment()}, stop),
                        parse_lines);
  }

  Compiled with_nvcc(const fs::path& nvcc, const std::stop_token& stop) {
    std::vector<std::string> command{
        nvcc,         unit_.ends_at_ptx ? "-ptx" : "-cubin", kWrapper, "-o", kCubin, "-MD", "-MF",
        kDependencies};
    add_options(command, "-isystem=");
    return with_headers(run("nvcc", {command}, stop), parse_dependencies);
  }

  /// nvcc knows which of the flags are for ptxas. With no `entries`, it compiles every kernel.
  Compiled with_ptxas(const fs::path& nvcc, const std::string& ptx,
                      const std::vector<std::string>& entries, const std::stop_token& stop) {
    write_file(folder_.path() / kPtxInput, ptx);
    std::vector<std::string> command{nvcc, "-cubin", kPtxInput, "-o", kCubin};
    add_options(command, "-isystem=");
    for (const std::string& entry : entries) command.push_back("-Xptxas=--entry=" + entry);
    return run("nvcc", {command}, stop);
  }

  Compiled with_nvlink(const fs::path& nvcc, const std::vector<std::string>& cubins,
                       const std::vector<fs::path>& files, const std::stop_token& stop) {
    std::vector<std::string> command{nvcc, "-dlink", "-cubin", "-arch=" + unit_.arch, "-o", kCubin};
    std::ranges::copy_if(unit_.flags, std::back_inserter(command),
                         [](const std::string& flag) { return flag.starts_with("-ccbin"); });
    for (const std::string& cubin : cubins) {
      command.push_back(fmt::format("object_{}.cubin", command.size()));
      write_file(folder_.path() / command.back(), cubin);
    }
    for (const fs::path& file : files) {
      command.push_back(
          fmt::format("object_{}{}", command.size(), file.extension() == ".a" ? ".a" : ".o"));
      fs::create_symlink(fs::absolute(file), folder_.path() / command.back());
    }
    return run("nvcc", {command}, stop);
  }

 private:
  static std::string link_name(std::size_t index) {
    return fmt::format("launchtune_include_{}", index);
  }

  void add_options(std::vector<std::string>& command, const char* system_option) const {
    command.insert(command.end(), {"-arch=" + unit_.arch, "-Xptxas=-v"});
    command.insert(command.end(), unit_.flags.begin(), unit_.flags.end());
    if (unit_.cap) command.push_back(fmt::format("-maxrregcount={}", *unit_.cap));
    for (std::size_t i = 0; i < linked_.size(); ++i)
      command.push_back((i < unit_.includes.size() ? "-I" : system_option) + link_name(i));
    for (const auto& [name, value] : unit_.defines) {
      if (belongs_on_command_line(name, value))
        command.push_back(fmt::format("-D{}={}", name, value));
    }
  }

  [[nodiscard]] std::string with_user_paths(std::string text) const {
    for (std::size_t i = 0; i < linked_.size(); ++i) {
      text = replace_all(std::move(text), link_name(i) + "/",
                         (fs::absolute(linked_[i]) / "").string());
    }
    return replace_all(std::move(text), (folder_.path() / kCopyFolder).string(), "");
  }

  [[nodiscard]] Compiled with_headers(Compiled compiled,
                                      std::vector<std::string> (*parse)(std::string_view)) const {
    if (compiled.cubin.empty()) return compiled;
    const std::string here = fs::canonical(folder_.path()) / "";
    for (std::string file : parse(read_file(folder_.path() / kDependencies))) {
      if (file.starts_with(here)) file.erase(0, here.size());  // as CUDA 13.5's NVRTC names them
      if (!file.empty() && !file.ends_with(kWrapper))
        compiled.headers.push_back(with_user_paths(file));
    }
    return compiled;
  }

  Compiled run(const std::string& compiler, Command command, const std::stop_token& stop) {
    command.folder = folder_.path();
    command.background = true;
    command.environment.emplace_back(
        "TMPDIR=.");  // so that a compiler that is killed leaves nothing behind
    const Finished finished = run_to_end(command, stop);
    Compiled compiled{.compiler = compiler, .log = with_user_paths(finished.output)};
    std::error_code ignored;
    if (finished.status == 0 && fs::exists(folder_.path() / kCubin, ignored))
      compiled.cubin = read_file(folder_.path() / kCubin);
    if (finished.status < 0)
      compiled.log +=
          fmt::format("error: {} ended with {}\n", compiler, describe_status(finished.status));
    return compiled;
  }

  TempDir folder_;
  Unit unit_;
  std::vector<fs::path> linked_;  ///< The include folders, and then the system's.
};

void throw_if_machine_at_fault(const Compiled& failed) {
  // On a full disk, nvcc's steps fail with messages about other things.
  constexpr std::uintmax_t kLeastRoomBytes = 1 << 20;
  std::error_code unknown;
  const fs::space_info disk = fs::space(TempDir::usual_parent(), unknown);
  if (contains(failed.log, "No space left on device") ||
      (disk.capacity > 0 && disk.available < kLeastRoomBytes)) {
    throw EnvironmentError(
        fmt::format("the compiler ran out of disk space in {}", TempDir::usual_parent().string()),
        "Free some space, or set TMPDIR to another disk.");
  }
  for (const std::string_view line : split(failed.log, '\n')) {
    if (contains(line, "host compiler properties") || contains(line, "unsupported GNU version")) {
      throw EnvironmentError(
          "nvcc has no usable host compiler: " + printable(line),
          "Install a g++ that this toolkit supports, or name one in NVCC_CCBIN.");
    }
  }
}

/// NVRTC may pass on what ptxas counted, and leave out the error that followed from it.
void explain_shared_refusal(const Unit& unit, Compiled& failed) {
  const bool allows_more = unit.arch.ends_with('a') || unit.arch.ends_with('f');
  if (allows_more || contains(failed.log, "error")) return;
  if (const auto bytes = first_shared_bytes_over(failed.log, kDefaultSharedPerBlock)) {
    failed.log +=
        fmt::format("ptxas error   : a kernel uses too much shared data ({} bytes, {} max)\n",
                    *bytes, kDefaultSharedPerBlock);
  }
}

/// Both compilers end in the same ptxas, so the other need not try.
bool ptxas_refused(const Compiled& failed) {
  return contains(failed.log, "ptxas error") && !contains(failed.log, "ptxas fatal   : Unresolved");
}

EnvironmentError missing_nvcc(const Unit& unit, const std::string& log) {
  if (const std::string named = environment_variable("CUDACXX"); !named.empty()) {
    return {fmt::format("{} needs nvcc, which was not found: CUDACXX is {}\n{}",
                        unit.source.string(), quote(named), trim(log)),
            "Set CUDACXX to nvcc's path alone. Its options go in NVCC_APPEND_FLAGS."};
  }
  return {fmt::format("{} needs nvcc, which was not found\n{}", unit.source.string(), trim(log)),
          "Install the CUDA Toolkit, or name its nvcc in CUDACXX."};
}

/// A redefinition may lie below the kernel and be harmless, so the unit is still built. Its log
/// keeps the finding.
Compiled compile_unguarded(Unit unit, const std::string& guarded_log, const Toolchain& toolchain,
                           const std::stop_token& stop) {
  const std::vector<std::string> swept = std::exchange(unit.swept, {});
  Compiled compiled = compile(unit, toolchain, stop);
  for (const std::string& name : swept) {
    const std::string mark = fmt::format("{}{};", kRedefinedMark, name);
    if (contains(guarded_log, mark) && !compiled.cubin.empty()) compiled.log += "\n" + mark;
  }
  return compiled;
}

}  // namespace

Compiled compile(const Unit& unit, const Toolchain& toolchain, const std::stop_token& stop) {
  if (is_compiled(unit.source)) return {std::string(kNoCompiler), read_input(unit.source, {})};
  const bool try_nvrtc = unit.compiler != CompilerChoice::nvcc && !toolchain.nvrtc.empty();
  const bool try_nvcc = unit.compiler != CompilerChoice::nvrtc && !toolchain.nvcc.empty();
  Workspace workspace(unit);
  Compiled compiled;
  if (try_nvrtc) {
    compiled = unit.scan->why_not_nvrtc.empty()
                   ? workspace.with_nvrtc(toolchain, stop)
                   : Compiled{.compiler = "nvrtc", .log = "error: " + unit.scan->why_not_nvrtc};
  }
  if (compiled.cubin.empty()) explain_shared_refusal(unit, compiled);
  if (ptxas_refused(compiled)) return compiled;
  if (compiled.cubin.empty() && try_nvcc) compiled = workspace.with_nvcc(toolchain.nvcc, stop);
  check_unchanged(*unit.scan);
  if (!compiled.cubin.empty()) return compiled;

  if (!unit.swept.empty() && contains(compiled.log, kRedefinedMark))
    return compile_unguarded(unit, compiled.log, toolchain, stop);
  throw_if_machine_at_fault(compiled);
  if (unit.compiler == CompilerChoice::nvrtc && !try_nvrtc) {
    throw EnvironmentError(
        "NVRTC cannot be loaded",
        fmt::format("Install the CUDA Toolkit {}, which launchtune was built for, or use nvcc.",
                    cuda_major_version()));
  }
  if (unit.compiler != CompilerChoice::nvrtc && !try_nvcc) throw missing_nvcc(unit, compiled.log);
  return compiled;
}

Compiled link(const Unit& unit, const std::vector<const Compiled*>& objects,
              const Toolchain& toolchain, const std::stop_token& stop) {
  std::vector<std::string> cubins;
  for (const Compiled* object : objects) {
    if (object->cubin.empty()) return *object;
    cubins.push_back(object->cubin);
  }
  // The order decides where constants lie, and so is part of the code.
  const auto own = std::ranges::find_if(
      unit.links, [&](const fs::path& file) { return is_same_file(file, unit.source); });
  if (own != unit.links.end())
    std::rotate(cubins.begin(), cubins.begin() + 1,
                cubins.begin() + 1 + std::count_if(unit.links.begin(), own, std::not_fn(is_built)));
  std::vector<fs::path> files = needed_objects(cubins, unit.project_objects);
  std::ranges::copy_if(unit.links, std::back_inserter(files), is_built);
  Compiled compiled = Workspace(unit).with_nvlink(toolchain.nvcc, cubins, files, stop);
  if (compiled.cubin.empty()) throw_if_machine_at_fault(compiled);
  compiled.log.insert(0, objects[0]->log);
  return compiled;
}

Compiled assemble(const Unit& unit, const Compiled& front_end, const Toolchain& toolchain,
                  const std::stop_token& stop) {
  if (front_end.cubin.empty()) return front_end;
  if (toolchain.nvcc.empty()) throw missing_nvcc(unit, "");
  const Assembly& assembly = unit.assembly.value();
  std::string ptx = front_end.cubin;
  const std::vector<std::string> all = ptx_entries(ptx);
  std::vector<std::string> entries = symbols_named(all, unit, assembly.entry);
  if (assembly.maxnreg && entries.size() == 1) {
    if (has_launch_bounds(ptx, entries[0])) {
      return {"nvcc", "",
              "error: CUDA allows no __maxnreg__ on a kernel that has __launch_bounds__; remove "
              "them, or sweep `min_blocks` in place of `maxnreg`"};
    }
    ptx = with_maxnreg(ptx, entries[0], *assembly.maxnreg);
  }

  const auto marker = std::ranges::find_if(all, is_instance_marker);
  std::string log = front_end.log;
  if (marker != all.end() && assembly.is_whole_file && entries.size() == 1 &&
      !has_debug_sections(ptx)) {
    ptx = without_entry(ptx, *marker);
    log += fmt::format("\n{}{};\n", kSymbolLogPrefix, entries[0]);
  }

  // Where the entry is not clear, the error that lists the file's kernels needs them all.
  if (assembly.is_whole_file || unit.ends_at_object || entries.size() != 1 ||
      !is_safe_flag(entries[0]))
    entries.clear();
  if (!entries.empty() && marker != all.end()) entries.push_back(*marker);
  Unit flavoured = unit;
  if (const std::string target = ptx_target(ptx);
      target == unit.arch + "a" || target == unit.arch + "f")
    flavoured.arch = target;
  Compiled compiled = Workspace(flavoured).with_ptxas(toolchain.nvcc, ptx, entries, stop);
  if (compiled.cubin.empty()) throw_if_machine_at_fault(compiled);
  compiled.log.insert(0, log);
  return compiled;
}

}  // namespace launchtune
