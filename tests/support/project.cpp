#include "support/project.h"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "base/stopwatch.h"
#include "base/text.h"
#include "results/json/run_json.h"

namespace launchtune::test {

const std::string kScaleSource = R"(
__global__ void scale(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}
)";

const std::string kChainArguments =
    "args: [{name: out, type: float, count: n, access: write}, {name: in, type: float, count: n, "
    "access: read}, {name: n, type: int, value: n}, {name: rounds, type: int, value: 16}]";

std::string chain_source(const std::string& attribute) {
  return replace_all(read_file(LAUNCHTUNE_SOURCE_DIR "/kernels/chain.cu"), "void chain",
                     "void " + attribute + (attribute.empty() ? "" : " ") + "chain");
}

std::string case_file(const std::string& name) {
  return read_file(LAUNCHTUNE_SOURCE_DIR "/tests/gpu/cases/" + name);
}

std::string Project::config_of(const std::string& folder, const std::string& file) {
  write("k.cu", case_file(folder + "/k.cu"));
  return case_file(folder + "/" + file);
}

Project::Project() : folder_(temporary_.path() / "caf\u00e9, $(touch hacked) `x` 'y'") {
  fs::create_directory(folder_);
  write("k.cu", kScaleSource);
}

fs::path Project::write(const std::string& name, std::string_view text) {
  fs::create_directories(path(name).parent_path());
  write_file(path(name), text);
  return path(name);
}

Result Project::launchtune(const std::vector<std::string>& arguments,
                           const std::function<void(Process&)>& meanwhile) {
  const auto create = [&](const char* name) {
    return Descriptor(open(path(name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  };
  const Descriptor out = create("stdout");
  const Descriptor err = create("stderr");
  Command command{{program}, folder_, environment};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  Process process(command, {out.get(), err.get()});
  if (meanwhile) meanwhile(process);
  const int status = process.wait();
  return {status, read_file(path("stdout")), read_file(path("stderr"))};
}

Result Project::try_plan(std::string_view config) {
  write("k.yaml", config);
  return launchtune({"plan", "k.yaml", "--arch", "sm_90", "--json"});
}

Sweep Project::plan(std::string_view config) {
  const Result result = try_plan(config);
  if (result.status != 0) throw std::runtime_error(result.err);
  return parse_run(result.out, {}).sweeps.at(0);
}

StoredRun Project::run(std::string_view config, int status, std::vector<std::string> options) {
  write("k.yaml", config);
  options.insert(options.begin(), {"run", "k.yaml", "--out", "out", "--force"});
  const Result result = launchtune(options);
  if (result.status != status)
    throw std::runtime_error(describe_status(result.status) + "\n" + result.out + result.err);
  return load_run(path("out"));
}

std::string scale_config(const std::vector<std::string>& keys) {
  const std::string arguments =
      "args: [{name: out, type: float, count: n, access: write}, {name: in, type: float, count: n, "
      "access: read}, {name: n, type: int, value: n}]";
  std::vector<std::string> lines{"name: scale",
                                 "source: k.cu",
                                 "problem: {n: 100000}",
                                 "threads: [n]",
                                 "baseline: {block: 256}",
                                 "sweep: {block: [64, 128, 256], maxrregcount: none}",
                                 arguments};
  for (const std::string& key : keys) {
    const std::string name = key.substr(0, key.find(':') + 1);
    const auto same = std::ranges::find_if(
        lines, [&](const std::string& line) { return line.starts_with(name); });
    if (same != lines.end()) {
      *same = key;
    } else {
      lines.push_back(key);
    }
  }
  std::string config = "kernels:\n";
  for (const std::string& line : lines)
    config += (&line == lines.data() ? "  - " : "    ") + line + "\n";
  return config;
}

const Row& row_with(const Sweep& sweep, std::int64_t block_x, std::optional<int> cap) {
  for (const Row& row : sweep.rows) {
    if (row.configuration.block[0] == block_x && row.configuration.maxrregcount == cap) return row;
  }
  throw std::out_of_range("no row has block " + std::to_string(block_x));
}

std::string input_error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    EXPECT_NE(error.remedy(), "");
    return error.what() + ("\n" + error.remedy());
  }
  return "no error";
}

std::string npy_file(const std::string& type, const std::string& shape, std::string_view data,
                     bool fortran_order) {
  std::string header = "{'descr': '" + type +
                       "', 'fortran_order': " + (fortran_order ? "True" : "False") +
                       ", 'shape': " + shape + ", }";
  header.resize(117, ' ');
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + "\n" + std::string(data);
}

bool eventually(const std::function<bool()>& holds) {
  for (const Stopwatch watch; watch.seconds() < 60;
       std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (holds()) return true;
  }
  return false;
}

}  // namespace launchtune::test
