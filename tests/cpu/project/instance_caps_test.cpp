// The patch gives each instance of a template its own cap, where it can.

#include "base/text.h"
#include "support/patching.h"

namespace launchtune::test {
namespace {

using InstanceCaps = Patching;

TEST_F(InstanceCaps, EachInstanceOfATemplateGetsItsOwnCap) {
  const std::string plain = chain_template("template <class T, int N>");
  const std::string launches =
      "\nvoid launch() { chain<float, 1><<<1, 1>>>(0, 0, 0, 0); chain<int, 2><<<1, 1>>>(0, 0, 0, "
      "0); "
      "chain<int, 3><<<1, 1>>>(0, 0, 0, 0); }";
  for (const std::string line_end : {"\n", "\r\n"}) {
    const std::string original = replace_all(plain + launches, "\n", line_end);
    project.write("k.cu", original);
    const auto store_with = [&](std::size_t module, const std::string& run,
                                const std::string& entry) {
      make_fastest(module, 256);
      store(config(run.substr(0, 1), "entry: '" + entry + "'"), run);
    };
    store_with(1, "a", "chain<float, 1>");
    store_with(2, "b", "chain<int, 2>");
    store_with(0, "a-uncapped", "chain<float, 1>");
    store_with(0, "b-uncapped", "chain<int, 2>");
    store_with(1, "b-tighter", "chain<int, 2>");

    EXPECT_THAT(export_runs({"a", "b"}).out, Not(HasSubstr("also reaches")));
    apply_patch();
    EXPECT_THAT(source(), AllOf(HasSubstr("__maxnreg__(48) decltype(::chain<float, 1>) chain<"),
                                HasSubstr("__maxnreg__(64) decltype(::chain<int, 2>) chain<"),
                                HasSubstr("void chain(")));
    ASSERT_EQ(build("#include \"k.cu\"\n", {"-c", "-arch=sm_90"}), "");
    EXPECT_EQ(export_runs({"a", "b", "--check", "app"}).status, 0);
    EXPECT_EQ(export_runs({"a", "b-tighter", "--check", "app"}).status, 1);
    export_runs({"a", "b"});
    EXPECT_FALSE(fs::exists(project.path("tuned/tuned.patch")));

    export_runs({"a", "b-tighter"});
    apply_patch();
    EXPECT_THAT(source(), Not(HasSubstr("(64)")));
    export_runs({"a-uncapped", "b-uncapped"});
    apply_patch();
    EXPECT_EQ(source(), original);
  }
}

class AssertingTemplates : public Patching {
 protected:
  /// Tunes `early<1>` and `late<1>`, which the source launches in this order, and applies the
  /// patch.
  void patch_with_launches_of(const std::string& first, const std::string& second) {
    const std::string launch = "<1><<<1, 1>>>(0, 0, 0, 0); ";
    project.write("k.cu", "#include <cassert>\n" + kernel("early") + kernel("late") +
                              "void f() { " + first + launch + second + launch + "}\n");
    store_both();
    export_runs({"early", "late"});
    apply_patch();
    ASSERT_EQ(build("#include \"k.cu\"\n", {"-c", "-arch=sm_90"}), "");
  }

  void store_from_ptx(const std::string& name, int cap) {
    ASSERT_EQ(build("#include \"k.cu\"\n", {"-ptx", "-arch=sm_90"}, "k.ptx"), "");
    script.time_us = [](const Launch& launch) { return launch.block[0] == 256 ? 100.0 : 200.0; };
    store(scale_config({"name: " + name, "entry: " + name + "<1>", "source: k.ptx",
                        "defined_in: k.cu", kChainArguments, "baseline: {block: 128}",
                        "sweep: {block: [256], maxnreg: [" + std::to_string(cap) + "]}"}),
          name);
  }

  void store_both() {
    store_from_ptx("early", 48);
    store_from_ptx("late", 48);
  }

  Result check() { return export_runs({"early", "late", "--check", "app"}); }

 private:
  static std::string kernel(const std::string& name) {
    return replace_all(chain_template("template <int N>", name), "out[i] = sum;\n}",
                       "assert(sum > 0); out[i] = sum;\n}  // end");
  }
};

TEST_F(AssertingTemplates, AnInstancesCapMovesNoLineAndSurvivesAFormatter) {
  patch_with_launches_of("early", "late");
  const Result result = check();
  EXPECT_EQ(result.status, 0) << result.out;

  project.write("k.cu", replace_all(source(), "} template", "}\ntemplate"));
  store_from_ptx("early", 64);
  export_runs({"early"});
  apply_patch();
  EXPECT_THAT(source(),
              AllOf(HasSubstr("(64) decltype(::early"), Not(HasSubstr("(48) decltype(::early"))));
}

TEST_F(AssertingTemplates, WhereTheCapsMoveTheStringsTheCheckSaysSoAndItsRemedyHolds) {
  patch_with_launches_of("late", "early");
  const Result result = check();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("with this build's PTX"));
  store_both();
  EXPECT_EQ(check().status, 0) << check().out;
}

TEST_F(InstanceCaps, InstancesThatCannotBeNamedAfterTheirTemplateMustAgree) {
  project.write("k.cu", chain_template("template <class T>") + "\nstruct Later {};\n");
  make_fastest(1, 256);
  store(config("a", "entry: chain<float>"), "a");
  make_fastest(2, 256);
  store(config("b", "entry: chain<Later>"), "b");
  const Result result = export_runs({"a", "b"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out + result.err, HasSubstr("one definition, and so one cap"));
}

TEST_F(InstanceCaps, ThePatchOfATemplateCompilesWhateverElseHasItsName) {
  const auto kernel = [](const std::string& head) { return chain_template(head, "reverse"); };
  const auto expect_cap = [&](const std::string& templates, const std::string& cap,
                              const std::string& entry = "reverse<float>") {
    project.write("k.cu", templates + "void f() { reverse<float><<<1, 1>>>(0, 0, 0, 0); }\n");
    ASSERT_EQ(build("#include \"k.cu\"\n", {"-ptx", "-arch=sm_90"}, "k.ptx"), "");
    make_fastest(1, 256);
    store(scale_config({"entry: '" + entry + "'", "source: k.ptx", "defined_in: k.cu",
                        kChainArguments, "sweep: {block: [256], maxnreg: [none, 48]}"}));
    ASSERT_EQ(export_runs().status, 0);
    apply_patch();
    EXPECT_THAT(source(), HasSubstr(cap));
    expect_check_passes();
  };
  const std::string plain = kernel("template <class T>");
  expect_cap("#include <algorithm>\nusing namespace std;\n" + plain, "(48) decltype(");
  expect_cap("template <class T> void reverse(T* on_the_host);\n" + plain, "(48) reverse(");
  expect_cap("#include <type_traits>\n" +
                 kernel("template <class T, std::enable_if_t<sizeof(T) == 8, int> = 0>") +
                 kernel("template <class T, std::enable_if_t<sizeof(T) != 8, int> = 0>"),
             "(48) reverse(", "reverse<float, 0>");
}

}  // namespace
}  // namespace launchtune::test
