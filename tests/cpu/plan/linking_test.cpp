// Relocatable device code, with the real compiler and linker.

#include "base/text.h"
#include "plan/compile/toolkit.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

class Linking : public ::testing::Test {
 protected:
  Linking() {
    project.write("k.cu", "__device__ float twice(float);\n" +
                              replace_all(kScaleSource, "2 * in[i]", "twice(in[i])"));
    write_other("2 * x");
  }

  fs::path write_other(const std::string& value) {
    return project.write("other.cu", "__device__ float twice(float x) { return " + value + "; }");
  }

  static std::string config(const std::string& compile) {
    return scale_config({"sweep: {block: 256, maxrregcount: [none, 32]}", "compile: " + compile});
  }

  /// nvcc cannot work in the project's own folder, whose name it would pass to a shell.
  void build_object(const std::string& name, const std::string& code) {
    const TempDir folder;
    write_file(folder.path() / "a.cu", code);
    ASSERT_EQ(
        run_to_end({{find_toolkit().nvcc, "-dc", "-arch=sm_90", "a.cu"}, folder.path()}).status, 0);
    project.write(name, read_file(folder.path() / "a.o"));
  }

  Project project;
};

TEST_F(Linking, TakesTheNamedSourcesAndNoticesTheirEdits) {
  const Sweep before = project.plan(config("{link: other.cu}"));
  EXPECT_EQ(row_with(before, 256, 32).status, Status::planned);
  write_other("sinf(x)");
  EXPECT_NE(project.plan(config("{link: other.cu}")).rows[0].resources->code_hash,
            before.rows[0].resources->code_hash);
}

TEST_F(Linking, NamesWhatIsMissing) {
  const Result result = project.try_plan(config("{flags: -rdc=true}"));
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, AllOf(HasSubstr("twice"), HasSubstr("compile.link")));
}

TEST_F(Linking, TakesOnlyTheNeededObjectsOfADatabase) {
  build_object("other.o", read_file(project.path("other.cu")));
  build_object("broken.o",
               "__device__ int nowhere(); __global__ void use(int* a) { *a = nowhere(); }");
  std::vector<std::string> entries;
  for (const std::string name : {"k", "broken", "other"}) {
    entries.push_back(replace_all(
        R"({"directory": ".", "file": "@.cu", "command": "nvcc -rdc=true -c @.cu -o @.o"})", "@",
        name));
  }
  project.write("compile_commands.json", "[" + join(entries, ",") + "]");
  EXPECT_EQ(row_with(project.plan(config("{database: .}")), 256, 32).status, Status::planned);
}

}  // namespace
}  // namespace launchtune::test
