// `launchtune capture`, with a scripted program and the scripted worker.
#pragma once

#include "plan/compile/binary.h"
#include "plan/compile/build_queue.h"
#include "plan/compile/toolkit.h"
#include "plan/space/launches.h"
#include "support/pretence.h"
#include "support/scripted_cli.h"

namespace launchtune::test {

constexpr std::uint64_t kOut = 0x7f0000000000;
constexpr std::uint64_t kIn = 0x7f0000200000;
constexpr std::uint64_t kFar = 0x7f0000400000;

template <class T>
std::vector<std::uint8_t> octets(const std::vector<T>& values) {
  const std::string bytes = bytes_of(values);
  return {bytes.begin(), bytes.end()};
}

inline std::vector<std::uint8_t> pointer_to(std::uint64_t address) {
  return octets<std::uint64_t>({address});
}

inline std::string cubin_of(const fs::path& source, const std::vector<std::string>& flags = {}) {
  Unit unit{.source = source, .compiler = CompilerChoice::nvcc, .arch = "sm_90"};
  unit.flags = flags;
  unit.scan = std::make_shared<const SourceScan>(scan_source(source, {}, {}));
  BuildQueue queue(find_toolchain(find_toolkit()), LAUNCHTUNE_TEST_CACHE, 1);
  return queue.request(unit).get().cubin;
}

inline std::vector<std::uint8_t> fatbin_of(const std::string& code,
                                           std::vector<std::string> flags) {
  const TempDir folder;
  write_file(folder.path() / "k.cu", code);
  flags.insert(flags.begin(), {find_toolkit().nvcc, "-fatbin", "k.cu"});
  run_to_end({flags, folder.path()});
  const std::string bytes = read_file(folder.path() / "k.fatbin");
  return {bytes.begin(), bytes.end()};
}

class Capture : public ScriptedCli {
 protected:
  Capture() {
    pretence.launch = {.gpu = "Scripted GPU",
                       .architecture = 90,
                       .module = 1,
                       .grid = {4, 1, 1},
                       .block = {256, 1, 1}};
    pretence.launch.parameters = {pointer_to(kOut), pointer_to(kIn), octets<int>({1000})};
    pretence.memory = {
        {kOut, octets(std::vector<float>(1000)), octets(std::vector<float>(1000, 2))},
        {kIn, octets(std::vector<float>(1000, 1))}};
    use_source(kScaleSource);
    project.environment.emplace_back("SCRIPT_RIGHT_IF=grid.x * block.x >= last");
  }

  void use_source(const std::string& code, const std::vector<std::string>& flags = {}) {
    const std::string cubin = cubin_of(project.write("k.cu", code), flags);
    pretence.cubin = {cubin.begin(), cubin.end()};
    pretence.launch.symbol = kernel_symbols(Elf(cubin)).at(0);
  }

  Result capture(std::vector<std::string> options, int status = 0,
                 const std::vector<std::string>& settings = {}) {
    project.write("pretence", bytes_of(nlohmann::json::to_cbor(pretence)));
    options.insert(options.begin(), "capture");
    options.insert(options.end(), {"--", LAUNCHTUNE_SCRIPTED_CUDA_PROGRAM, "--force", "$HOME;"});
    Result result = call(options, settings);
    EXPECT_EQ(result.status, status) << result.err;
    return result;
  }

  std::string config_from(std::vector<std::string> options = {},
                          const std::vector<std::string>& settings = {}) {
    options.insert(options.end(), {"--kernel", "*", "--out", "c.yaml", "--force"});
    capture(options, 0, settings);
    return read_file(project.path("c.yaml"));
  }

  /// Also holds it to the rule that a refusal leaves the program alone, and nothing behind.
  std::string refusal(const std::vector<std::string>& options = {"--kernel", "scale"},
                      int status = 2, const std::vector<std::string>& settings = {}) {
    const Result result = capture(options, status, settings);
    EXPECT_EQ(result.out, "--force\n$HOME;\n");
    for (const fs::directory_entry& entry : fs::directory_iterator(project.path()))
      EXPECT_TRUE(entry.is_regular_file() && entry.path().stem() != "scale") << entry.path();
    return result.err;
  }

  /// The bytes of each argument, as the config gives them to the baseline.
  std::vector<std::vector<std::uint8_t>> replayed_arguments() {
    const Spec spec = load_spec({project.path("c.yaml")});
    std::vector<std::vector<std::uint8_t>> all;
    for (const ValueSpec& argument : spec.kernels[0].arguments) {
      all.emplace_back(argument.size);
      for (const ValueSpec::Number& number : argument.numbers) {
        const std::uint64_t bits = evaluate_bits(number.value, {}, number.scalar);
        std::memcpy(&all.back()[number.offset], &bits, size_of(number.scalar));
      }
      for (const ValueSpec::Address& gap : argument.addresses)
        std::memcpy(&all.back()[gap.offset], &spec.kernels[0].buffers[gap.buffer].address, 8);
    }
    return all;
  }

  Pretence pretence;
};

}  // namespace launchtune::test
