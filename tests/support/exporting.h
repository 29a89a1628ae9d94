#pragma once

#include "plan/compile/toolkit.h"
#include "results/json/run_json.h"
#include "support/scripted_sweep.h"

namespace launchtune::test {

/// Scripted runs of real code, and the commands that ship them.
class Exporting : public ScriptedSweep {
 protected:
  /// Stores a run as the folder `name`.
  StoredRun store(const std::string& config, const std::string& name = "run") {
    StoredRun stored = run(config, CounterMode::off);
    project.write(name + "/run.json", to_json(stored));
    return stored;
  }

  /// Modules are numbered in the order of their first rows.
  void make_fastest(std::size_t module, std::int64_t block) {
    script.time_us = [=](const Launch& launch) {
      return 100.0 + (launch.module != module ? 20 : 0) + (launch.block[0] != block ? 10 : 0);
    };
  }

  Result export_runs(std::vector<std::string> arguments = {"run"}) {
    arguments.insert(arguments.begin(), "export");
    return project.launchtune(arguments);
  }

  std::string exported(const std::string& file) { return read_file(project.path("tuned/" + file)); }

  /// Compiles `text` beside the project's files and the export, and returns the compiler's
  /// complaints. nvcc cannot work in the project's own folder, whose name it would pass to a shell.
  std::string build(const std::string& text, std::vector<std::string> flags,
                    const std::string& output = "app") {
    const TempDir folder;
    fs::create_directory_symlink(project.path(), folder.path() / "project");
    write_file(folder.path() / "main.cu", text);
    flags.insert(flags.begin(), {find_toolkit().nvcc, "-Wno-deprecated-gpu-targets", "main.cu",
                                 "-Iproject", "-Iproject/tuned", "-o", "out"});
    const Finished finished = run_to_end({flags, folder.path()});
    if (finished.status == 0)
      fs::copy_file(folder.path() / "out", project.path(output),
                    fs::copy_options::overwrite_existing);
    return finished.output;
  }

  /// What a host program prints that includes the header and has these statements as its main.
  std::string print_with_header(const std::string& statements,
                                std::vector<std::string> flags = {}) {
    flags.insert(flags.end(),
                 {"-x", "c++", "-std=c++17", "-Xcompiler=-Wall,-Wextra,-Wshadow,-Werror"});
    const std::string complaints =
        build("#include <cstdio>\n#include \"tuned.h\"\nint main() {" + statements + "}", flags);
    return complaints.empty() ? run_to_end({{project.path("app")}}).output : complaints;
  }
};

}  // namespace launchtune::test
