// What `launchtune capture` lists, saves and refuses.

#include <fmt/core.h>

#include <cmath>
#include <csignal>
#include <random>

#include "base/elements.h"
#include "base/text.h"
#include "project/capture/host/changes.h"
#include "project/capture/host/kernel_pattern.h"
#include "project/capture/host/launch_times.h"
#include "support/scripted_capture.h"

namespace launchtune::test {
namespace {

std::string wave_source() {
  return replace_all(kScaleSource, "2 * in[i]", "expf(in[i]) / sinf(in[i])");
}

TEST_F(Capture, ListsKernelsByTheirTotalTime) {
  const std::vector<LaunchTally> first{
      {"_Z4fluxPf", 90, {40, 1, 1}, {256, 1, 1}, 80, 0, 0, 3, 3000},
      {"tiny", 90, {2, 2, 1}, {8, 4, 1}, 16, 0, 0, 900, 4000}};
  const std::vector<LaunchTally> second{
      {"_Z4fluxPf", 90, {1, 1, 1}, {32, 1, 1}, 80, 0, 0, 2, 1500},
      {"_Z4fluxPf", 90, {40, 1, 1}, {256, 1, 1}, 80, 0, 0, 1, 1500}};
  pretence.news = {{"kernels", first}, {"kernels", second}};
  pretence.status = 5;
  const Result result = capture({}, 5);
  EXPECT_THAT(
      result.out,
      ::testing::ContainsRegex(
          " 60.0% +6 +1 +256 +40 +1 +80 +38% +flux\n.* 40.0% +900 +1 +8x4 +2x2 +16 +50% +tiny\n"));
  EXPECT_THAT(result.err, HasSubstr("ended abruptly"));
}

TEST_F(Capture, WritesAConfigThatRunsUnedited) {
  pretence.launches = 3;
  const Result result = capture({"--kernel", "scale", "--launch", "3", "--source", "k.cu"});
  EXPECT_EQ(result.out, "--force\n$HOME;\n");
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("next: launchtune run scale.yaml"), Not(HasSubstr("warning"))));
  EXPECT_THAT(
      read_file(project.path("scale.yaml")),
      AllOf(HasSubstr("threads: [n]"), HasSubstr("problem: {n: 1000}"),
            HasSubstr("{name: n, type: int, value: n}"),
            HasSubstr(
                "{name: out, type: float, count: 1000, access: write, address: 0x7f0000000000}")));
  EXPECT_EQ(read_file(project.path("scale.capture/1-after.bin")),
            bytes_of(std::vector<float>(1000, 2)));
  EXPECT_EQ(fs::status(project.path("scale.capture")).permissions(), fs::perms::owner_all);
  errors_of(0, {"run", "scale.yaml", "-o", "out"});
  EXPECT_EQ(row_with(stored("out").sweeps[0], 32, 64).status, Status::ok);
  EXPECT_THAT(capture({"--kernel", "scale"}, 2).err, HasSubstr("--force"));
}

TEST_F(Capture, SweepsCapsFromTheProgramsPtxWithItsFlags) {
  use_source(wave_source(), {"--use_fast_math"});
  const std::string captured =
      kernel_facts(Elf(bytes_of(pretence.cubin)), pretence.launch.symbol).kernel_hash;
  pretence.image = fatbin_of(wave_source(), {"-arch=sm_90", "--use_fast_math"});
  EXPECT_THAT(config_from(), AllOf(HasSubstr("module.ptx"), HasSubstr("maxnreg: auto")));
  EXPECT_THAT(config_from({"--source", "k.cu"}),
              AllOf(HasSubstr("module.ptx"), HasSubstr("defined_in: k.cu")));
  errors_of(0, {"run", "c.yaml", "-o", "out", "--budget", "8"});
  const Sweep sweep = stored("out").sweeps.at(0);
  EXPECT_EQ(sweep.origin->kernel_hashes.at(sweep.rows[sweep.baseline].resources->code_hash),
            captured);
  EXPECT_THAT(sweep.warnings, Not(Contains(HasSubstr("not quite"))));
}

TEST_F(Capture, WithoutPtxItNamesTheFlagAndTakesTheBuildsOwn) {
  use_source(wave_source(), {"--use_fast_math"});
  pretence.image = fatbin_of(wave_source(), {"-gencode=arch=compute_90,code=sm_90"});
  EXPECT_THAT(capture({"--kernel", "scale"}).err,
              HasSubstr("build with -gencode=arch=compute_90,code=compute_90"));

  project.write("k.cu", replace_all(wave_source(), "expf", "RISE"));
  project.write("my config.h", "#define RISE expf\n");
  EXPECT_THAT(
      config_from({"--source", "k.cu", "--nvcc-flags", "--use_fast_math -include 'my config.h'"}),
      AllOf(HasSubstr("source: k.cu"), HasSubstr("use_fast_math"), HasSubstr("my config.h"),
            Not(HasSubstr("not quite"))));
  errors_of(0, {"plan", "c.yaml", "--arch", "sm_90", "--budget", "1"});
}

TEST_F(Capture, ASourceOfAnotherSpeedIsLeftOut) {
  use_source(wave_source(), {"--use_fast_math"});
  const Result result =
      capture({"--kernel", "scale", "--source", "k.cu"}, 0, {"SCRIPT_FAST_MODULE=0"});
  EXPECT_THAT(result.err, ::testing::ContainsRegex("could not use .*k.cu: its code takes"));
  EXPECT_THAT(read_file(project.path("scale.yaml")), HasSubstr("module.cubin"));
}

TEST_F(Capture, KeepsOnlyWhatTheLaunchNeedsOfAPool) {
  constexpr std::size_t kPool = 160 << 20;
  pretence.launch.parameters[1] = pointer_to(kOut + (1 << 30));
  pretence.memory[1].address = kOut + (1 << 30);
  pretence.memory[1].zeros_behind = kPool;
  EXPECT_THAT(capture({"--kernel", "scale"}).err, HasSubstr("so the rest is left out"));
  EXPECT_EQ(load_spec({project.path("scale.yaml")}).kernels[0].buffers.size(), 2);
  std::uintmax_t bytes = 0;
  for (const auto& file : fs::directory_iterator(project.path("scale.capture")))
    bytes += file.file_size();
  EXPECT_LT(bytes, kPool / 4);
}

TEST_F(Capture, WarnsOfACostlierLaunchAndTakesItWhenAsked) {
  LaunchTally tally{pretence.launch.symbol, 90, {4, 1, 1}, {256, 1, 1}, 16, 0, 0, 4, 1'603'000};
  tally.calls = {{30, 800'000}, {10, 2'000}, {40, 801'000}, {20, 1'000}};
  pretence.news = {{"kernels", std::vector{tally}}};
  pretence.launches = 4;
  EXPECT_THAT(capture({}).out, ::testing::ContainsRegex("launches +costliest.*\n.* 4 +3 +256 "));
  EXPECT_THAT(capture({"--kernel", "scale"}).err,
              AllOf(HasSubstr("capturing launch 1 "), HasSubstr("launch 3 of 4 took 800 us"),
                    HasSubstr("--launch costliest")));
  EXPECT_THAT(capture({"--kernel", "scale", "--launch", "costliest", "--force"}).err,
              AllOf(HasSubstr("capturing launch 3 "), Not(HasSubstr("--launch costliest"))));
  EXPECT_THAT(capture({"--kernel", "scale", "--launch", "slowest"}, 2).err, HasSubstr("costliest"));
}

TEST_F(Capture, ItsSecondRunOfAProgramIgnoresNoMoreSignalsThanItsFirst) {
  project.write("pretence", bytes_of(nlohmann::json::to_cbor(pretence)));
  const Result result =
      call({"capture", "--kernel", "scale", "--launch", "costliest", "--", "sh", "-c",
            "grep SigIgn /proc/$$/status; \"$0\"", LAUNCHTUNE_SCRIPTED_CUDA_PROGRAM});
  const std::vector<std::string_view> lines = split(trim(result.out), '\n');
  ASSERT_EQ(lines.size(), 2) << result.err;
  EXPECT_EQ(lines[0], lines[1]);
}

TEST_F(Capture, SweepsBlocksOnTheBinaryWithoutASource) {
  EXPECT_THAT(capture({"--kernel", "scale", "--out", "new {1}/a: b.yaml"}).err,
              HasSubstr("caps need the source"));
  errors_of(0, {"run", "new {1}/a: b.yaml", "-o", "out"});
  const Sweep sweep = stored("out").sweeps[0];
  EXPECT_EQ(sweep.rows.size(), 32);
  EXPECT_THAT(sweep.warnings, Contains(HasSubstr("caps need the source")));
  errors_of(0, {"bench", "out", "-o", "benched"});
  EXPECT_THAT(call({"export", "out"}).out, HasSubstr("block 32 with no register cap"));
}

TEST_F(Capture, FindsTheSourceAndItsFlagsInADatabase) {
  project.write("other.cu", "__global__ void other() {}");
  project.write("k.cu", "#ifndef NEEDED\n#error no flags\n#endif\n" + kScaleSource);
  nlohmann::json entries;
  for (const char* file : {"other.cu", "k.cu"})
    entries.push_back({{"directory", project.path()},
                       {"file", file},
                       {"arguments", {"nvcc", "-DNEEDED", "-c", file}}});
  EXPECT_THAT(config_from({"--source", "k.cu"}), HasSubstr("module.cubin"));
  EXPECT_THAT(read_file(project.path("c.capture/capture.json")), HasSubstr("no flags"));
  project.write("compile_commands.json", entries.dump());
  EXPECT_THAT(config_from(),
              AllOf(HasSubstr("source: k.cu"), HasSubstr("database: compile_commands.json")));
}

TEST_F(Capture, FollowsPointersThroughStructsBuffersAndVariables) {
  use_source(R"(
    struct Inner { double scale; short2 size; };
    struct Job { char tag; float** rows; Inner inner; };
    __constant__ const int* table;
    __global__ void work(Job job) { job.rows[0][*table] = job.inner.scale; })");
  pretence.launch.parameters = {
      octets<std::uint64_t>({7, kIn, same_bits<std::uint64_t>(0.1), 0xffff0002})};
  pretence.memory[1].before = octets<std::uint64_t>({0, kOut + 40});
  pretence.memory.push_back({kFar, octets<int>({1, 2})});
  pretence.memory.push_back({kFar + (1 << 21), octets<int>({3})});
  pretence.memory.push_back(
      {kFar + (1 << 22), pointer_to(kFar + 8), {}, Place::Kind::device, "table"});
  const std::string config = config_from({"--source", "k.cu"});
  EXPECT_THAT(config, AllOf(HasSubstr("{name: inner.scale, type: double, value: 0.1}"),
                            HasSubstr("value: [2, -1]"),
                            HasSubstr("{name: job.rows_1, type: float, count: 1000, access: write"),
                            HasSubstr("{name: table_1, type: int, count: 2, access: read"),
                            Not(HasSubstr("0x7f0000600000"))));
  EXPECT_EQ(replayed_arguments(), pretence.launch.parameters);
  config_from();
  EXPECT_EQ(replayed_arguments(), pretence.launch.parameters);
}

TEST_F(Capture, GivesBackEveryBitOfEveryArgument) {
  use_source(
      "__global__ void k(float* out, float4 f, double2 d, long2 l, ulong2 u, bool b, char3 c, "
      "float* alias) {}");
  std::mt19937_64 random(7);
  const std::vector<std::uint64_t> odd{
      0, 1, ~0ULL, 1ULL << 63, 0x7ff0000000000000, 0x7fc000017f7fffff, 0x15ae43fd15ae43fd};
  for (std::size_t round = 0; round < 2 * odd.size(); ++round) {
    const auto pair =
        octets<std::uint64_t>({round < odd.size() ? odd[round] : random(), random() | 1ULL << 60});
    pretence.launch.parameters = {pointer_to(kOut),
                                  pair,
                                  pair,
                                  pair,
                                  pair,
                                  {pair[0]},
                                  {pair[0], pair[7], pair[8]},
                                  pointer_to(round % 2 == 0 ? kOut : 0)};
    const std::string config = config_from();
    EXPECT_EQ(replayed_arguments(), pretence.launch.parameters) << config;
  }
}

TEST_F(Capture, JoinsNeighboursWhenThereAreVeryMany) {
  std::vector<std::uint64_t> pointers;
  for (std::uint8_t i = 0; pointers.size() < 700; ++i) {
    pointers.push_back(kFar + 512 * pointers.size());
    pretence.memory.push_back({pointers.back(), std::vector<std::uint8_t>(500, i)});
  }
  pretence.memory[1].before = octets(pointers);
  config_from();
  const std::string joined = read_file(project.path("c.capture/3-before.bin"));
  EXPECT_EQ(joined.size(), 699 * 512 + 500);
  EXPECT_EQ(joined.substr(1023, 2), std::string("\0\2", 2));
}

TEST_F(Capture, WritesOnlyAToleranceThatWasAskedForAndScalesItToTheResults) {
  pretence.memory[0].after = octets(std::vector<float>(1000, 3e-9F));
  EXPECT_THAT(config_from(), Not(HasSubstr("tolerance")));
  EXPECT_THAT(config_from({"--tolerance", "0.01"}),
              HasSubstr("tolerance: {absolute: 1e-11, relative: 0.01}"));
}

TEST_F(Capture, RefusesWhatItCannotReplay) {
  EXPECT_THAT(refusal({"--kernel", "scal"}), HasSubstr("Did you mean \"scale\""));
  EXPECT_THAT(refusal({"--kernel", "scale", "--launch", "2"}),
              HasSubstr("launched 1 time, so it has no launch 2"));
  EXPECT_THAT(refusal({"--kernel", "scale", "--max-size", "7KiB"}),
              HasSubstr("the limit is 7 KiB"));
  EXPECT_THAT(refusal({"--kernel", "scale"}, 2, {"SCRIPT_WRONG=256"}),
              HasSubstr("does not reproduce the launch: out[3]"));
  EXPECT_THAT(refusal({"--kernel", "scale", "--ignore", "argument1"}),
              HasSubstr("writes nothing that can be checked"));
  pretence.memory[1].kind = Place::Kind::managed;
  EXPECT_THAT(refusal(), HasSubstr("parameter 2 points into managed memory"));
  pretence.launch.obstacle = SeenLaunch::Obstacle::undivided_graph;
  pretence.status = 9;
  EXPECT_THAT(refusal({"--kernel", "scale"}, 9), HasSubstr("graph"));
  pretence.status = pretence.launches = 0;
  pretence.news = {{"problem", "another profiler is attached"}};
  EXPECT_THAT(refusal({}, 3), HasSubstr("another profiler is attached"));
  EXPECT_THAT(capture({}, 3, {"CUDA_INJECTION64_PATH=x.so"}).err, HasSubstr("another profiler"));
}

TEST_F(Capture, SaysWhatWentWrongWithTheProgram) {
  EXPECT_THAT(errors_of(2, {"capture"}), HasSubstr("no program is given"));
  EXPECT_THAT(errors_of(2, {"capture", "true"}), HasSubstr("put -- in front"));
  EXPECT_THAT(errors_of(2, {"capture", "--", "k.cu"}), HasSubstr("is not a program"));
  EXPECT_THAT(errors_of(2, {"capture", "--", "true"}), HasSubstr("never started CUDA"));
  EXPECT_EQ(capture({"--kernel", "scale", "--source", "none.cu"}, 2).out, "");
  pretence.dies_in_launch = true;
  EXPECT_THAT(capture({"--kernel", "scale"}, 128 + SIGABRT).err,
              HasSubstr("ended during the launch"));
}

TEST_F(Capture, PassesAStopSignalOnAndCopesWithALongTemporaryFolder) {
  const Result result = project.launchtune({"capture", "--", "sleep", "60"}, [](Process& process) {
    ASSERT_TRUE(eventually([&] {
      const std::string status = read_file(fmt::format("/proc/{}/status", process.id()));
      return (std::stoull(status.substr(status.find("SigCgt:") + 7), nullptr, 16) &
              1U << (SIGTERM - 1)) != 0;
    }));
    kill(process.id(), SIGTERM);
  });
  EXPECT_EQ(result.status, 128 + SIGTERM);
  const TempDir folder;
  fs::create_directory(folder.path() / std::string(150, 'x'));
  capture({"--kernel", "scale"}, 0, {"TMPDIR=" + (folder.path() / std::string(150, 'x')).string()});
}

TEST_F(Capture, ADamagedOneIsAClearError) {
  config_from();
  const std::string whole = read_file(project.path("c.capture/2-before.bin"));
  project.write("c.capture/2-before.bin", whole.substr(0, 10));
  EXPECT_THAT(errors_of(2, {"run", "c.yaml"}),
              AllOf(HasSubstr("c.yaml:"), HasSubstr("cut short at 10 bytes, of 4000")));
  project.write("c.capture/2-before.bin", "x" + whole.substr(1));
  EXPECT_THAT(errors_of(2, {"run", "c.yaml"}), HasSubstr("does not match its checksum"));
  project.write("c.capture/capture.json", "{\"format\": 2}");
  EXPECT_THAT(errors_of(2, {"run", "c.yaml"}), HasSubstr("newer launchtune"));
  project.write("c.capture/capture.json", "{\"form");
  EXPECT_THAT(errors_of(2, {"run", "c.yaml"}), HasSubstr("cut short or edited"));
}

TEST_F(Capture, SaysWhenOnlyTheBaselinePasses) {
  project.write("c.yaml", replace_all(config_from(), "block: auto", "block: [512]"));
  EXPECT_THAT(replace_all(call({"run", "c.yaml"}, {"SCRIPT_WRONG=512"}).out, "\n", " "),
              ::testing::ContainsRegex("assume +its +block +size"));
  EXPECT_THAT(call({"run", "c.yaml"}, {"SCRIPT_WRONG=256"}).out, HasSubstr("does not reproduce"));
}

TEST(CaptureParts, OnlyAFarCostlierLaterLaunchIsWorthAWarning) {
  EXPECT_EQ(costliest_launch({}), 1);
  EXPECT_EQ(costliest_launch({50'000, 99'000, 100'000}), 2);
  EXPECT_THAT(costlier_launch_warning({50'000, 100'000}, 1), HasSubstr("launch 2 of 2"));
  EXPECT_EQ(costlier_launch_warning({60'000, 100'000}, 1), "");
  EXPECT_EQ(costlier_launch_warning({2'000, 8'000}, 1), "");
  EXPECT_EQ(costlier_launch_warning({900'000, 50'000}, 2), "");
  EXPECT_EQ(costlier_launch_warning({50'000}, 7), "");
}

TEST(CaptureParts, KernelPatterns) {
  const char* symbol = "_ZN2at6native4fluxIfLi4EEEvPT_";  // at::native::flux<float, 4>
  for (const char* pattern : {"flux", "native::flux", "at::native::flux<float,4>", "flux<float, 4>",
                              "fl*", "*float*", symbol})
    EXPECT_TRUE(names_kernel(pattern, symbol)) << pattern;
  for (const char* pattern : {"flu", "lux", "native", "flux<double, 4>", "f*f*f*", "float"})
    EXPECT_FALSE(names_kernel(pattern, symbol)) << pattern;
}

TEST_F(Capture, Format1StillRuns) {
  errors_of(0, {"run", LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/capture-format-1/follow.yaml", "-o",
                "out"});
  const Sweep sweep = stored("out").sweeps.at(0);
  EXPECT_EQ(sweep.rows.size(), 32);
  EXPECT_EQ(sweep.rows[sweep.baseline].grid[0], 4);
  EXPECT_EQ(sweep.rows[sweep.baseline].status, Status::ok);
}

TEST(CaptureParts, OnlyUnchangedValuesMayStayPoisoned) {
  Project project;
  const auto poison = same_bits<float>(static_cast<std::uint32_t>(kPoison));
  const Region output{
      .range = {kOut, 12}, .before = "before", .after = "after", .scalar = Scalar::f32};
  project.write("before", bytes_of<float>({7, 1, 5}));
  project.write("after", bytes_of<float>({7, 2, 5}));
  const auto merges = [&](const std::vector<float>& replayed) {
    return merge_unwritten(project.path(), output, project.write("replayed", bytes_of(replayed)),
                           project.path("merged"));
  };
  EXPECT_FALSE(merges({7, poison, 5}));
  EXPECT_FALSE(merges({poison, NAN, 5}));
  EXPECT_TRUE(merges({poison, 2.00001F, 5}));
  EXPECT_EQ(read_file(project.path("merged")), bytes_of<float>({poison, 2, 5}));
  EXPECT_EQ(visible_changes(project.path(), output), 1);
}

TEST(CaptureParts, FindsTextureAndSurfaceInstructions) {
  Project project;
  const std::string image = cubin_of(project.write("k.cu", R"(
    extern "C" {
    __global__ void fetch(float* x, cudaTextureObject_t t) { *x = tex1Dfetch<float>(t, 1); }
    __global__ void sample(float* x, cudaTextureObject_t t) { *x = tex2D<float>(t, x[1], x[2]); }
    __global__ void load(float* x, cudaSurfaceObject_t s) { *x = surf2Dread<float>(s, 4, 4); }
    __global__ void store(float* x, cudaSurfaceObject_t s) { surf2Dwrite(*x, s, 4, 4); }
    __global__ void plain(float* x) { __syncthreads(); atomicAdd(x, __shfl_xor_sync(~0U, sinf(__ldg(x + 1)), 1)); }
    })"));
  for (const char* kernel : {"fetch", "sample", "load", "store"})
    EXPECT_TRUE(uses_textures(Elf(image), kernel)) << kernel;
  EXPECT_FALSE(uses_textures(Elf(image), "plain"));
}

}  // namespace
}  // namespace launchtune::test
