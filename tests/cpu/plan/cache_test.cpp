#include "plan/compile/cache.h"

#include <future>

#include "base/hash.h"
#include "results/json/run_json.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

class Cache : public ::testing::Test {
 protected:
  Cache() { project.environment = {"LAUNCHTUNE_CACHE_DIR=" + folder.string()}; }

  void write_kernel(const std::string& include) {
    project.write("k.cu", include +
                              "\n__global__ void scale(float* out, float*, int n) { __shared__ "
                              "float s[SIZE]; s[n] = n; __syncthreads(); *out = s[1]; }");
  }

  std::int64_t floats(const std::string& compile = "compile: {include: [first, second]}") {
    fs::create_directories(project.path("first"));
    fs::create_directories(project.path("second"));
    return project.plan(scale_config({compile})).rows[0].resources->static_shared_bytes / 4;
  }

  [[nodiscard]] std::vector<fs::path> entries() const {
    return {fs::directory_iterator(folder), fs::directory_iterator()};
  }
  static std::string key(int number) { return Hasher().add(number).finish(); }

  Project project;
  fs::path folder = project.path("cache");
};

TEST_F(Cache, AHitGivesWhatAMissGaveAndCompilesNothing) {
  project.write("k.cu", read_file(LAUNCHTUNE_SOURCE_DIR "/kernels/rows.cu") +
                            read_file(LAUNCHTUNE_SOURCE_DIR "/kernels/chain.cu"));
  const std::string config =
      scale_config({"name: chain", "sweep: {block: 256, maxrregcount: [none, 24]}",
                    "args: [{name: a, type: float, count: n}, {name: b, type: float, count: n}, "
                    "{name: n, type: int, value: n}, {name: r, type: int, value: 1}]"});
  const StoredRun miss{.sweeps = {project.plan(config)}};
  project.environment.emplace_back("TMPDIR=/no/such/folder");  // so any compilation would fail
  EXPECT_EQ(to_json({.sweeps = {project.plan(config)}}), to_json(miss));
  EXPECT_GT(miss.sweeps[0].rows[1].resources->spill_store_bytes, 0);
  EXPECT_EQ(project.launchtune({"plan", "k.yaml", "--arch", "sm_90", "--no-cache"}).status, 3);
  EXPECT_EQ(project.launchtune({"plan", "k.yaml", "--arch", "sm_80"}).status, 3);
}

TEST_F(Cache, FollowsNestedAndShadowingHeaders) {
  write_kernel("  # /* odd */ include <outer.h>");
  project.write("second/outer.h", "#include \"sub/inner.h\"");
  project.write("second/sub/inner.h", "#define SIZE 10");
  EXPECT_EQ(floats(), 10);
  project.write("second/sub/inner.h", "#define SIZE 20");
  EXPECT_EQ(floats(), 20);
  project.write("first/outer.h", "#define SIZE 30");
  EXPECT_EQ(floats(), 30);
}

TEST_F(Cache, FollowsAHeaderThatAMacroNames) {
  write_kernel("#define HEADER \"size.h\"\n#include HEADER");
  for (const char* compile : {"compile: {compiler: nvrtc}", "compile: {compiler: nvcc}"}) {
    project.write("size.h", "#define SIZE 10");
    EXPECT_EQ(floats(compile), 10);
    project.write("size.h", "#define SIZE 20");
    EXPECT_EQ(floats(compile), 20);
  }
}

TEST_F(Cache, FollowsASystemHeaderAndStillHitsUnderNvrtc) {
  write_kernel("#include <size.h>");
  const std::string compile = "compile: {compiler: nvrtc, flags: [-isystem=system]}";
  project.write("system/size.h", "#define SIZE 10");
  EXPECT_EQ(floats(compile), 10);
  project.write("system/size.h", "#define SIZE 20");
  EXPECT_EQ(floats(compile), 20);
  project.environment.emplace_back("TMPDIR=/no/such/folder");  // so any compilation would fail
  EXPECT_EQ(floats(compile), 20);
}

TEST_F(Cache, NoLiteralHidesAnInclude) {
  project.write("size.h", "");
  for (const char* code : {"R\"(\n data/*.bin \n)\"", "u8R\"x(\")\n/*)x\"", "'\\\"' + \"/*\"",
                           "1'000 + '\"' + \"/*\"", "'/*'", "0 // note\r"}) {
    const fs::path source = project.write("k.cu", std::string(code) + "#include \"size.h\"\n");
    EXPECT_EQ(scan_source(source, {}, {}).files.size(), 2) << code;
  }
}

TEST_F(Cache, AFileThatOnlyNvccReadsGoesToNvccOrIsNamed) {
  for (const auto& [header, cause] : {std::pair("\ufeff#define SIZE 10\n", "byte order mark"),
                                      std::pair("// old\r#define SIZE 10\r", "CR alone")}) {
    write_kernel("#include \"size.h\"");
    project.write("size.h", header);
    EXPECT_EQ(floats(), 10);
    EXPECT_THAT(project.try_plan(scale_config({"compile: {compiler: nvrtc}"})).err,
                AllOf(HasSubstr("size.h"), HasSubstr(cause)));
  }
}

TEST_F(Cache, HealsADamagedEntry) {
  write_kernel("#define SIZE 10");
  floats();
  ASSERT_EQ(entries().size(), 1);
  const std::string whole = read_file(entries()[0]);
  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() / 2),
                                     std::string(whole).replace(200, 1, "~")}) {
    write_file(entries()[0], damaged);
    EXPECT_EQ(floats(), 10);
    EXPECT_GT(fs::file_size(entries()[0]), whole.size() - 100);
    EXPECT_NE(read_file(entries()[0]), damaged);
  }
}

TEST_F(Cache, AnUnusableFolderCostsOnlyTime) {
  write_kernel("#define SIZE 10");
  project.write("cache", "a file");
  EXPECT_EQ(floats(), 10);
}

TEST_F(Cache, DropsTheLeastRecentlyUsedAndLeavesOtherFiles) {
  project.write("cache/notes.txt", std::string(9000, 'x'));
  {
    CompileCache cache(folder, 2500);
    for (int i = 0; i < 4; ++i) cache.store(key(i), {"nvrtc", std::string(1000, 'c'), "log"});
    for (const fs::path& entry : entries())
      fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
    EXPECT_TRUE(cache.find(key(0)) && cache.find(key(2)));
  }
  const CompileCache cache(folder);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(cache.find(key(i)).has_value(), i % 2 == 0) << i;
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

TEST_F(Cache, ConcurrentUsersSeeWholeEntriesOrNone) {
  const auto use = [&](char letter) {
    int torn = 0;
    for (int i = 0; i < 60; ++i) {
      CompileCache cache(folder, 50'000);
      cache.store(key(i % 5), {"nvcc", std::string(20'000, letter), std::string(1, letter)});
      const std::optional<Compiled> found = cache.find(key((i + 4) % 5));
      if (found && found->cubin != std::string(20'000, found->log.at(0))) ++torn;
    }
    return torn;
  };
  std::future<int> other = std::async(std::launch::async, use, 'a');
  EXPECT_EQ(use('b') + other.get(), 0);
}

TEST_F(Cache, ASourceEditedDuringTheRunIsAnError) {
  const SourceScan scan = scan_source(project.path("k.cu"), {}, {});
  project.write("k.cu", read_file(project.path("k.cu")));
  EXPECT_NO_THROW(check_unchanged(scan));
  project.write("k.cu", "// edited");
  EXPECT_THAT(input_error_of([&] { check_unchanged(scan); }), HasSubstr("changed while"));
}

}  // namespace
}  // namespace launchtune::test
