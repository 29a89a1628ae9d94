// Taking a kernel's flags from the project's compile_commands.json.

#include <fmt/core.h>

#include <random>

#include "base/text.h"
#include "plan/spec/spec.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

class Database : public ::testing::Test {
 protected:
  /// One entry for k.cu for each command, run in build/.
  void write_commands(const std::vector<std::string>& commands) {
    std::vector<std::string> entries;
    entries.reserve(commands.size());
    for (const std::string& command : commands) {
      entries.push_back(fmt::format(R"({{"directory": ".", "file": "../k.cu", "command": "{}"}})",
                                    replace_all(replace_all(command, "\\", "\\\\"), "\"", "\\\"")));
    }
    project.write("build/compile_commands.json", "[" + join(entries, ",\n") + "]");
  }

  KernelSpec load(const std::string& compile = "{database: build}",
                  std::vector<std::string> keys = {}) {
    keys.push_back("compile: " + compile);
    return load_spec({project.write("k.yaml", scale_config(keys))}).kernels.at(0);
  }

  ProjectFlags flags_of(const std::string& command) {
    write_commands({command});
    return load().compile.project.value().flags;
  }

  std::string error(const std::string& command) {
    return input_error_of([&] { flags_of(command); });
  }

  Project project;
};

TEST(Commands, SplittingUndoesQuoting) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<std::string> words(random() % 5);
    std::string command;
    for (std::string& word : words) {
      for (auto length = random() % 6; length > 0; --length) word += "a $\"'\\`,\t"[random() % 9];
      std::string escaped = word;
      for (const char* special : {"\\", "\"", "$", "`"})
        escaped = replace_all(escaped, special, std::string("\\") + special);
      command += random() % 2 == 0 ? " \"" + escaped + "\""
                                   : "\n'" + replace_all(word, "'", "'\\''") + "'";
    }
    EXPECT_EQ(split_command(command, {}), words) << command;
  }
}

TEST_F(Database, KeepsOnlyWhatDecidesTheCode) {
  project.write("inc dir/a.h", "");
  project.write("build/includes.rsp", "-I\"../inc dir\" -I../gone\n@more.rsp");
  project.write("build/more.rsp", "-isystem . -DA=1,B");
  const ProjectFlags flags = flags_of(
      "ccache /opt/cuda/bin/nvcc -forward-unknown-to-host-compiler --options-file includes.rsp "
      "-DA=2 -DGONE -UGONE "
      R"(-DPAIR=1\\,2 -DTEXT=\"a,b\" -O3 "--generate-code=arch=compute_90a,code=[compute_90a,sm_90a]" -arch sm_80 )"
      "-Xcompiler=-fPIC,-Wall,-Wpedantic -Xptxas -O2,-dlcm=cg -Werror all-warnings -Wextra "
      "-maxrregcount 64 -std=c++17 '-ffile-prefix-map=/a b=.' -rdc=false -MD -MT k.o -MF k.d -x cu "
      "-c ../k.cu -o CMakeFiles/app.dir/k.cu.o");
  EXPECT_THAT(flags.flags,
              ElementsAre("-forward-unknown-to-host-compiler", "-O3", "-Xcompiler=-fPIC",
                          "-Xptxas=-O2", "-Xptxas=-dlcm=cg", "-std=c++17", "-rdc=false"));
  EXPECT_THAT(flags.defines, ElementsAre(std::pair("B", "1"), std::pair("A", "2"),
                                         std::pair("PAIR", "1,2"), std::pair("TEXT", "\"a,b\"")));
  EXPECT_THAT(flags.includes, ElementsAre(fs::canonical(project.path("inc dir"))));
  EXPECT_THAT(flags.system_includes, ElementsAre(fs::canonical(project.path("build"))));
  EXPECT_EQ(flags.target_for(90), (CodeTarget{90, 'a'}));
  EXPECT_EQ(flags.cap, "64");
  EXPECT_EQ(flags.nvcc, "/opt/cuda/bin/nvcc");
}

TEST_F(Database, TakesOptionsForOtherToolsAsNvccPassesThem) {
  const auto kept = [&](const std::string& flags) {
    return join(flags_of("nvcc " + flags).flags, " ");
  };
  EXPECT_EQ(kept(R"(--compiler-options "'-fPIC'")"), "-Xcompiler=-fPIC");
  EXPECT_EQ(kept(R"(-Xcompiler ',"-fPIC","-O3"')"), "-Xcompiler=-fPIC -Xcompiler=-O3");
  EXPECT_EQ(kept(R"('-Xcompiler=-fsanitize=address\,undefined')"),
            "-Xcompiler=-fsanitize=address -Xcompiler=-fsanitize=undefined");
  EXPECT_EQ(kept(R"('-Xcompiler=-Wp\,-DQ=1,-Wl\,-z\,now')"), "-Xcompiler=-DQ=1");
  EXPECT_EQ(kept("-Xcudafe '--diag_suppress=177 --display_error_number'"),
            "-Xcudafe=--diag_suppress=177 -Xcudafe=--display_error_number");
  EXPECT_EQ(kept(R"(-Xptxas '"-O2" -dlcm=cg' -rdc false)"),
            "-Xptxas=-O2 -Xptxas=-dlcm=cg -rdc=false");
  EXPECT_THAT(error("nvcc -Xcompiler '$(touch hacked)'"), HasSubstr("pass to a shell"));
}

TEST_F(Database, FindsFoldersThatAreGivenToTheHostCompiler) {
  const fs::path folder = fs::canonical(project.write("build/inc/n.h", "")).parent_path();
  EXPECT_THAT(flags_of("nvcc -Xcompiler -Iinc").includes, ElementsAre(folder));
  for (const char* flags : {"-isysteminc", "-Xcompiler -isystem -Xcompiler inc"})
    EXPECT_THAT(flags_of(std::string("nvcc ") + flags).system_includes, ElementsAre(folder));
}

TEST_F(Database, ACapMeansWhatItDoesToTheCompiler) {
  EXPECT_EQ(flags_of("nvcc -maxrregcount=0").cap, std::nullopt);
  EXPECT_EQ(flags_of("nvcc -maxrregcount=256").cap, std::nullopt);
  EXPECT_EQ(flags_of("nvcc -maxrregcount=16").cap, "24");
}

TEST_F(Database, AMacroMayHoldAGlobButNoOpenComment) {
  const std::string config = scale_config({"compile: {database: build}"});
  write_commands({R"(nvcc '-DGLOB="data/*.bin"')"});
  EXPECT_THAT(project.plan(config).rows[0].flags, Contains(R"(-DGLOB="data/*.bin")"));
  for (const char* command : {"nvcc '-DGLOB=data/*.bin'", "nvcc '-DRAW=R\"(open'"}) {
    write_commands({command});
    EXPECT_THAT(project.try_plan(config).err, HasSubstr("an open comment")) << command;
  }
}

TEST_F(Database, InitSaysWhyItLeavesOneOut) {
  project.write(".git/HEAD", "");
  write_commands({"nvcc --options-file gone.rsp"});
  EXPECT_THAT(project.launchtune({"init", "k.cu", "--out", "-"}).err,
              AllOf(HasSubstr("left out the flags of build/compile_commands.json"),
                    HasSubstr("gone.rsp is missing")));
  project.write("build/compile_commands.json", "[{");
  EXPECT_THAT(project.launchtune({"init", "k.cu", "--out", "-"}).err, HasSubstr("not valid JSON"));
}

TEST_F(Database, PassesOverWhatAnExportAdded) {
  EXPECT_EQ(flags_of("nvcc -O3 -DLAUNCHTUNE_EXPORT_BEGIN=1 -maxrregcount=80 --pre-include=m.h "
                     "-DLAUNCHTUNE_EXPORT_END"),
            flags_of("nvcc -O3"));
}

TEST_F(Database, APlanIsBuiltAsTheProjectBuildsIt) {
  project.write("inc/factor.h", "#define FACTOR TWICE(FIRST)\n");
  project.write("system/s.h", "");
  project.write("build/first.h", "#define FIRST 1\n");
  project.write("k.cu", "#include <s.h>\n#include <factor.h>\n" +
                            replace_all(kScaleSource, "2 *", "FACTOR * TILE *"));
  write_commands(
      {"nvcc -I../inc -isystem=../system -include first.h '-DTWICE(x)=(2*x)' -DTILE=3 "
       "'-DODD={$(touch hacked)}' -arch=sm_90a -maxrregcount=64 -c ../k.cu"});
  const Sweep sweep = project.plan(
      scale_config({"compile: {database: build/compile_commands.json}",
                    "sweep: {block: 256, maxrregcount: none, parameters: {TILE: [5, 7]}}"}));
  const Row& baseline = sweep.rows.at(sweep.baseline);
  EXPECT_EQ(baseline.configuration.maxrregcount, 64);
  EXPECT_EQ(to_text(baseline.configuration.parameters), "TILE=3");
  EXPECT_EQ(baseline.resources->compiler, "nvcc");
  EXPECT_THAT(sweep.rows.at(1).flags,
              AllOf(Contains("-arch=sm_90a"), Contains("-DTILE=5"), Not(Contains("-DTILE=3")),
                    Not(Contains("-maxrregcount=64"))));
  EXPECT_THAT(sweep.origin->files,
              ElementsAre(::testing::Key("inc/factor.h"), ::testing::Key("k.cu")));
  EXPECT_THAT(sweep.warnings, IsEmpty());
  EXPECT_FALSE(fs::exists(project.path("hacked")));
}

TEST_F(Database, TheConfigsNoCapWinsOverTheBuildsCap) {
  write_commands({"nvcc -arch=sm_90 -maxrregcount=64 -c ../k.cu"});
  const Sweep sweep = project.plan(
      scale_config({"compile: {database: build/compile_commands.json, flags: [-maxrregcount=0]}"}));
  EXPECT_EQ(sweep.rows.at(sweep.baseline).configuration.maxrregcount, std::nullopt);
}

TEST_F(Database, ASourceThatIsBuiltInTwoWaysNeedsATarget) {
  write_commands(
      {"nvcc -DA -o CMakeFiles/app.dir/k.o", "nvcc -DA -Wall -o CMakeFiles/copy.dir/k.o"});
  EXPECT_EQ(load().compile.defines.size(), 1);
  write_commands(
      {"nvcc -DA -o CMakeFiles/app.dir/k.o", "nvcc -DTESTING -o CMakeFiles/tests.dir/k.o"});
  EXPECT_THAT(
      input_error_of([&] { load(); }),
      AllOf(HasSubstr("k.yaml:9: the build compiles k.cu in 2 ways"), HasSubstr("app, tests")));
  EXPECT_EQ(load("{database: build, target: tests}").compile.defines.at(0).first, "TESTING");
  EXPECT_THAT(input_error_of([&] { load("{database: build, target: test}"); }),
              HasSubstr("Did you mean \"tests\""));
}

TEST_F(Database, RefusesWhatItCannotBuildAlike) {
  EXPECT_THAT(error("nvcc -dlto"),
              AllOf(HasSubstr("k.yaml:9: -dlto leaves"), HasSubstr("without link-time")));
  EXPECT_THAT(error("clang++ -x cuda"), HasSubstr("not with nvcc"));
  EXPECT_THAT(error("nvcc '--x-flag=$(id)'"), HasSubstr("pass to a shell"));
  EXPECT_THAT(error("nvcc -Xptxas --maxrregcount=32"), HasSubstr("ptxas alone"));
  EXPECT_THAT(error("nvcc @gone.rsp"), HasSubstr("gone.rsp is missing"));
  EXPECT_THAT(error("nvcc 'open"), HasSubstr("not closed"));
  EXPECT_THAT(error("nvcc -I"), HasSubstr("has no value"));
  project.write("build/loop.rsp", "@loop.rsp @loop.rsp");
  EXPECT_THAT(error("nvcc @loop.rsp"), HasSubstr("in a loop"));
  EXPECT_THAT(flags_of("nvcc -G -ccbin /gone/g++").warnings,
              ElementsAre(HasSubstr("debug code"), HasSubstr("/gone/g++")));
}

TEST_F(Database, AFileInAUnityBuildGetsThatBuildsFlags) {
  const fs::path unity = project.write(
      "build/app.dir/Unity/unity_0_cu.cu",
      fmt::format("/* generated by CMake */\n\n#include \"{}\"\n\n#include \"{}\"\n",
                  project.write("other.cu", "").string(), project.path("k.cu").string()));
  project.write("build/compile_commands.json",
                R"([{"directory": ".", "file": "app.dir/Unity/unity_0_cu.cu",
                     "command": "nvcc --use_fast_math -c app.dir/Unity/unity_0_cu.cu"}])");
  EXPECT_THAT(load().compile.project.value().flags.flags, ElementsAre("--use_fast_math"));

  CompileDatabases databases;
  const fs::path build = project.path("build");
  EXPECT_TRUE(databases.has_command_for(build, project.path("k.cu"), {}));
  EXPECT_TRUE(databases.has_command_for(build, unity, {}));
  EXPECT_THAT(databases.sources_in(build, {}),
              ElementsAre(project.path("k.cu"), project.path("other.cu")));
}

TEST_F(Database, SaysWhatIsWrongWithTheFile) {
  const auto error_for = [&](const std::string& text) {
    project.write("build/compile_commands.json", text);
    return input_error_of([&] { load(); });
  };
  EXPECT_THAT(input_error_of([&] { load(); }),
              AllOf(HasSubstr("does not exist"), HasSubstr("CMAKE_EXPORT_COMPILE_COMMANDS")));
  EXPECT_THAT(error_for("[\n{]"), HasSubstr("compile_commands.json:2: this is not valid JSON"));
  for (const char* text : {"{}", "[1]", R"([{"file": "k.cu"}])"})
    EXPECT_THAT(error_for(text), HasSubstr("not a compile database"));
  EXPECT_THAT(error_for("[]"), HasSubstr("has no command for"));
  EXPECT_THAT(error_for(R"([{"directory": "/old", "file": "k.cu", "arguments": ["nvcc"]}])"),
              HasSubstr("It has /old/k.cu"));
}

}  // namespace
}  // namespace launchtune::test
