#pragma once

#include <sstream>

#include "results/json/run_json.h"
#include "support/project.h"

namespace launchtune::test {

/// A line of the scripted worker's log.
struct Logged {
  enum Call { adopt, check, time, count, profile };

  int call = 0;
  int block = 0;
  int card = 0;
  int process = 0;
};

/// The program as a user meets it, with the scripted worker in place of a GPU.
class ScriptedCli : public ::testing::Test {
 protected:
  ScriptedCli() {
    project.program = LAUNCHTUNE_SCRIPTED_PROGRAM;
    project.environment.emplace_back("SCRIPT_LOG=launches");
    project.write("k.yaml", scale_config());
  }

  /// `settings` are environment variables for this one command.
  Result call(const std::vector<std::string>& arguments,
              const std::vector<std::string>& settings = {}) {
    fs::remove(project.path("launches"));
    const std::size_t usual = project.environment.size();
    project.environment.insert(project.environment.end(), settings.begin(), settings.end());
    Result result = project.launchtune(arguments);
    project.environment.resize(usual);
    return result;
  }

  /// What a command that must exit with `status` prints to standard error.
  std::string errors_of(int status, const std::vector<std::string>& arguments,
                        const std::vector<std::string>& settings = {}) {
    const Result result = call(arguments, settings);
    EXPECT_EQ(result.status, status) << result.out << result.err;
    return result.err;
  }

  StoredRun stored(const std::string& folder) { return load_run(project.path(folder)); }

  /// Those of the last command.
  std::vector<Logged> launches() {
    std::istringstream lines(read_file(project.path("launches")));
    std::vector<Logged> all;
    for (Logged each; lines >> each.call >> each.block >> each.card >> each.process;)
      all.push_back(each);
    return all;
  }

  Project project;
};

/// A further kernel for a config from scale_config.
inline std::string another_kernel(const std::string& name, std::vector<std::string> keys = {}) {
  keys.insert(keys.end(), {"name: " + name, "entry: scale"});
  return scale_config(keys).substr(std::string_view("kernels:\n").size());
}

}  // namespace launchtune::test
