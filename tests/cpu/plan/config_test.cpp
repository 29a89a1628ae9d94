#include <cstring>
#include <random>

#include "base/text.h"
#include "plan/space/architecture.h"
#include "plan/space/buffer_set.h"
#include "plan/space/fills.h"
#include "plan/space/launches.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

/// Takes a config as far as it goes without a compiler.
class Config : public ::testing::Test {
 protected:
  void load(const std::string& text) {
    spec = load_spec({project.write("k.yaml", text)});
    GpuLimits gpu = limits_of_architecture("sm_90", {});
    gpu.sms = 132;
    gpu.memory_bytes = std::uint64_t{80} << 30;
    spaces = enumerate_spaces(spec, gpu);
    for (const Space& space : spaces) {
      std::vector<CountRange> counts(space.kernel->buffers.size(), {~std::uint64_t{0}, 0});
      for (const Candidate& candidate : space.candidates) {
        launch = make_launch(space, candidate, space.kernel->launch);
        for (std::size_t i = 0; i < counts.size(); ++i) {
          counts[i] = {std::min(counts[i].least, launch.counts[i]),
                       std::max(counts[i].most, launch.counts[i])};
        }
      }
      buffer_set = make_buffer_set(space, counts, gpu);
    }
  }

  /// Each candidate as "x,y,z/cap parameters".
  std::vector<std::string> candidates(const std::string& text) {
    load(text);
    std::vector<std::string> all;
    for (const Candidate& each : spaces[0].candidates) {
      std::string line = std::to_string(each.block[0]) + "," + std::to_string(each.block[1]) + "," +
                         std::to_string(each.block[2]);
      if (each.maxrregcount) line += "/" + std::to_string(*each.maxrregcount);
      all.emplace_back(trim(line + " " + to_text(spaces[0].configuration(each).parameters)));
    }
    return all;
  }

  std::string error(const std::string& text) {
    return input_error_of([&] { load(text); });
  }

  Project project;
  Spec spec;
  std::vector<Space> spaces;
  Launch launch;         ///< The last.
  BufferSet buffer_set;  ///< The last.
};

std::string utf16(const std::string& ascii, bool big_endian) {
  std::string bytes;
  for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

TEST_F(Config, ReadsTheSameHoweverItWasSaved) {
  const std::string clean = scale_config();
  const std::vector<std::string> expected = candidates(clean);
  for (const std::string& saved :
       {"\xef\xbb\xbf" + clean, replace_all(clean, "\n", "\r\n"), replace_all(clean, "\n", "\r"),
        "\xff\xfe" + utf16(clean, false), "\xfe\xff" + utf16(clean, true), utf16(clean, false),
        "---\n" + clean + "...\n", clean + "---\n", "# caf\xe9\n" + clean,
        replace_all(clean, ": ", ":\t"), replace_all(clean, "64, 128", "064, \"128\""),
        replace_all(clean, "100000", "1e5"), replace_all(clean, "100000", "100_000"),
        replace_all(clean, "none", "None"), replace_all(clean, "none", "[null]"),
        replace_all(clean, "none", "~"), replace_all(clean, "[n]", "n"),
        clean + "    shared_bytes: None\n    expected: null\n"}) {
    EXPECT_EQ(candidates(saved), expected) << saved;
    EXPECT_EQ(to_text(spaces[0].problem), "n=100000");
  }
}

TEST_F(Config, NamesTheSameMistakesInUtf16) {
  const auto error_in_utf16 = [&](const std::string& text) {
    return error("\xff\xfe" + utf16(text, false));
  };
  EXPECT_THAT(error_in_utf16(scale_config({"problem: {n: 1,024}"})),
              HasSubstr("k.yaml:4: YAML splits a number"));
  EXPECT_THAT(error_in_utf16(scale_config({"threads: n\xa0* 2"})),
              HasSubstr("k.yaml:5: this line holds a non-breaking"));
  EXPECT_THAT(error_in_utf16("kernels:\n\t- name: a\n"),
              AllOf(HasSubstr("k.yaml:2:"), HasSubstr("tabs")));
}

TEST_F(Config, ExpandsAnchorsAndMergeKeys) {
  load(
      "x-common: &common {source: k.cu, threads: 64, baseline: {block: 32}, shared_bytes: 1}\n"
      "x-more: &more {shared_bytes: 2, entry: scale}\n"
      "kernels:\n  - {<<: [*common, *more], name: a}\n  - {shared_bytes: 48KiB, <<: *common, name: "
      "b}\n");
  EXPECT_EQ(make_launch(spaces[0], {}, spec.kernels[0].launch).shared_bytes, 1);
  EXPECT_EQ(spec.kernels[0].launch.entry.render({}), "scale");
  EXPECT_EQ(launch.shared_bytes, 49152);
}

TEST_F(Config, AKernelReplacesOneDefaultKeyWhole) {
  const std::string defaults =
      "sweep: {block: [32, 64], maxrregcount: [40]}\nmeasure: {cache: warm, timeout: 500ms}\n";
  EXPECT_THAT(
      candidates(defaults + scale_config({"sweep: {block: 256}", "measure: {knee_tolerance: 5%}"})),
      ElementsAre("256,1,1", "256,1,1/40"));
  EXPECT_EQ(buffer_set.cache, CacheState::warm);
  EXPECT_EQ(buffer_set.timeout_s, 0.5);
  EXPECT_EQ(spec.kernels[0].measure.knee_tolerance, 0.05);
}

TEST_F(Config, TakesBlocksInEveryForm) {
  EXPECT_THAT(
      candidates(
          scale_config({"sweep: {maxrregcount: none, block: [256, {from: 32, to: 96, step: 32}, "
                        "32, 8x4, [4, 4, 2], {x: {from: 1, to: 5, times: 4}, z: 2}]}"})),
      ElementsAre("256,1,1", "32,1,1", "64,1,1", "96,1,1", "8,4,1", "4,4,2", "1,1,2", "4,1,2"));
}

TEST_F(Config, AutoFollowsTheDimensionsAndTheGpu) {
  EXPECT_EQ(candidates(scale_config({"sweep: {}"})).size(), 32 * 12);
  EXPECT_THAT(candidates(scale_config({"threads: [n, 8]", "sweep: {maxrregcount: none}"})),
              Contains("32,4,1"));
  EXPECT_THAT(candidates(scale_config({"threads: [n, 8, 8]", "sweep: {maxrregcount: none}"})),
              Contains("8,8,8"));
}

TEST_F(Config, AppliesConditionsButAlwaysKeepsTheBaseline) {
  EXPECT_THAT(candidates(scale_config(
                  {"baseline: {block: 256, parameters: {T: half}}",
                   "sweep: {block: [32, 64], maxrregcount: none, parameters: {U: [1, 02], T: "
                   "[float, half]}, where: ['U * block.x == 64', T != 'half']}"})),
              ElementsAre("256,1,1 T=half", "64,1,1 U=1 T=float", "32,1,1 U=2 T=float"));
  EXPECT_EQ(spaces[0].baseline, 0);
}

TEST_F(Config, KeepsTheSpellingOfMacroValues) {
  EXPECT_THAT(
      candidates(scale_config({"baseline: {block: 32, parameters: {A: 2.0}}",
                               "sweep: {block: 32, maxrregcount: none, parameters: {A: [2.0, 0.5f, "
                               "True, unsigned int]}}"})),
      ElementsAre("32,1,1 A=2.0", "32,1,1 A=0.5f", "32,1,1 A=true", "32,1,1 A=unsigned int"));
}

TEST_F(Config, MakesASweepForEachProblemSize) {
  const auto sizes = [&](const std::string& problems) {
    load(scale_config({"problem: " + problems}));
    std::vector<std::string> all;
    all.reserve(spaces.size());
    for (const Space& space : spaces) all.push_back(to_text(space.problem));
    return all;
  };
  EXPECT_THAT(sizes("{m: [1, 2], n: [10, m * device.sms]}"),
              ElementsAre("m=1 n=10", "m=1 n=132", "m=2 n=10", "m=2 n=264"));
  EXPECT_THAT(sizes("[{m: 1, n: 10}, {n: 20, m: 2}]"), ElementsAre("m=1 n=10", "m=2 n=20"));
}

TEST_F(Config, MovesACapInTheFlagsToTheBaseline) {
  EXPECT_THAT(candidates(scale_config({"compile: {flags: '-O3 --maxrregcount 40 -DA=1'}"})),
              ElementsAre("256,1,1/40", "64,1,1", "128,1,1", "256,1,1"));
  EXPECT_THAT(spec.kernels[0].compile.flags, ElementsAre("-O3"));
}

TEST_F(Config, LaysStructsOutAsTheCompilerDoes) {
  load(
      scale_config({"args: [{name: p, fields: [{name: c, type: char, value: 1}, {name: d, type: "
                    "double, value: 2}, {name: t, type: short, length: 3, value: [3, 4, grid.x]}, "
                    "{name: data, type: 'const float*', count: n}, {name: inner, fields: {name: v, "
                    "type: float4, value: 5}}, {name: b, type: bool, value: true}]}]"}));
  struct alignas(16) Expected {
    char c;
    double d;
    std::array<short, 3> t;
    std::uint64_t data;
    std::array<float, 4> v;
    bool b;
  } value{};
  const Bytes& bytes = launch.arguments.at(0);
  ASSERT_EQ(bytes.data.size(), sizeof value);
  std::memcpy(&value, bytes.data.data(), sizeof value);
  EXPECT_EQ(std::tie(value.c, value.d, value.b), std::make_tuple(1, 2.0, true));
  EXPECT_THAT(value.t, ElementsAre(3, 4, 391));
  EXPECT_THAT(value.v, Each(5));
  EXPECT_EQ(bytes.addresses.at(0).offset, offsetof(Expected, data));
}

TEST_F(Config, AKernelsToleranceSparesIntegersBesideFloats) {
  load(scale_config(
      {"tolerance: {relative: 0.1}",
       "args: [{name: f, type: float, count: n}, {name: i, type: int, count: n, access: write}, "
       "{name: g, type: double, count: n, tolerance: {relative: 0}}]"}));
  EXPECT_EQ(buffer_set.buffers[0].tolerance.relative, 0.1);
  EXPECT_EQ(buffer_set.buffers[0].tolerance.absolute, 1e-6);
  EXPECT_EQ(buffer_set.buffers[1].tolerance.relative, 0);
  EXPECT_EQ(buffer_set.buffers[2].tolerance.relative, 0);
}

TEST_F(Config, EvaluatesAFillOfTheIndex) {
  load(scale_config({"args: {name: a, type: short, count: 5, fill: (i * i + n) % 7}"}));
  write_host_fills(spaces[0], project.path("fill"), buffer_set);
  EXPECT_EQ(read_file(buffer_set.buffers[0].fill.file.path), bytes_of<short>({5, 6, 2, 0, 0}));
}

TEST_F(Config, ChecksDataFiles) {
  const std::string six = bytes_of<float>({1, 2, 3, 4, 5, 6});
  const auto with_file = [&](const std::string& name, const std::string& bytes) {
    project.write(name, bytes);
    return error(scale_config({"args: {name: a, type: float2, count: 3, fill: " + name + "}"}));
  };
  EXPECT_EQ(with_file("a.npy", npy_file("<f4", "(3, 2)", six)), "no error");
  EXPECT_EQ(buffer_set.buffers[0].fill.file.offset, 128);
  EXPECT_EQ(with_file("a.npy", npy_file("<c8", "(3,)", six)), "no error");
  EXPECT_EQ(with_file("a.bin", six), "no error");
  EXPECT_THAT(with_file("a.npy", npy_file("<f8", "(3,)", six)),
              AllOf(HasSubstr("k.yaml:8:"), HasSubstr("Save it as '<f4'")));
  EXPECT_THAT(with_file("a.npy", npy_file(">f4", "(6,)", six)), HasSubstr("Save it as '<f4'"));
  EXPECT_THAT(with_file("a.npy", npy_file("<f4", "(3, 2)", six, true)), HasSubstr("Fortran order"));
  EXPECT_THAT(with_file("a.npy", npy_file("<f4", "(5,)", six)),
              HasSubstr("holds 5 values of float, but a needs 6"));
  EXPECT_THAT(with_file("a.bin", six + "x"), HasSubstr("not a whole number of float"));
  const std::string whole = npy_file("<f4", "(6,)", six);
  for (std::size_t size = 0; size < whole.size(); size += 5)
    EXPECT_THAT(with_file("a.npy", whole.substr(0, size)), HasSubstr("not a whole .npy"));
}

TEST_F(Config, EveryMistakeNamesItsLineAndItsRemedy) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"treads: [n]", 9, "Did you mean \"threads\"?"},
      {"sweep: {blok: 32}", 7, "Did you mean \"block\"?"},
      {"problem: {n: 1, n: 2}", 4, "duplicate key \"n\", first given on line 4"},
      {"problem: {n:1024}", 4, "Put a space after the colon"},
      {"problem: {n: 1,500}", 4, "Write 1_000"},
      {"problem: {n: [1,024]}", 4, "Write 1_000"},
      {"sweep: {parameters: {A: [1, None]}}", 7, "cannot be null or None"},
      {"source: nope.cu", 3, "nope.cu: No such file"},
      {"source: .", 3, "not a file"},
      {"source: [a, b]", 3, "must be a single value"},
      {"baseline:", 6, "\"baseline\" is missing"},
      {"baseline: 256", 6, "must be a map"},
      {"grid: 4", 9, "both `threads` and `grid`"},
      {"threads: [1, 1, 1, 1]", 5, "4 dimensions"},
      {"threads: n - n", 5, "threads is out of range: 0"},
      {"threads: n // (block.x - 128)", 5, "threads is out of range"},
      {"shared_bytes: 128 // (128 - block.x)", 9, "division by zero"},
      {"sweep: {maxrregcount: [0]}", 7, "maxrregcount cannot be 0"},
      {"sweep: {maxrregcount: 23}", 7, "Give 24 to 255, or `none`"},
      {"sweep: {maxrregcount: 256}", 7, "cannot be 256"},
      {"sweep: {block: []}", 7, "has no values"},
      {"sweep: {block: 0}", 7, "a block size cannot be 0"},
      {"sweep: {block: {from: 64, to: 32}}", 7, "is empty"},
      {"sweep: {block: {from: 1, to: 32, step: 0}}", 7, "`step` is out of range"},
      {"sweep: {where: [min(block.x, 2) < 4]}", 7, "quote it"},
      {"sweep: {where: block.x < 0}", 7, "leave no candidate"},
      {"sweep: {parameters: {n: [1]}}", 7, "both a problem name and a parameter"},
      {"sweep: {min_blocks: [2, 33]}", 7, "Give 1 to 32"},
      {"measure: {cache: hot}", 9, "Choose from: cold, warm, dirty"},
      {"measure: {knee_tolerance: 2}", 9, "0.02 or 2%"},
      {"measure: {timeout: 0}", 9, "out of range"},
      {"compile: {define: {B: {block.x}}}", 9, "quote it"},
      {"compile: {flags: ['-arch=sm_80']}", 9, "compile.arch"},
      {"compile: {flags: -dlto}", 9, "device link"},
      {"compile: {flags: '--foo=$(id)'}", 9, "pass to a shell"},
      {"compile: {include: nowhere}", 9, "does not exist"},
      {"tolerance: {relative: -1}", 9, "negative"},
      {"expected: {in: a.npy}", 9, "Choose from: kernel, out"},
      {"args: {name: a, type: flaot, value: 1}", 8, "Did you mean \"float\"?"},
      {"args: {name: a, type: int, value: n * n}", 8, "10000000000 does not fit in int"},
      {"args: {name: a, type: int, value: 1.5}", 8, "the fraction 1.5"},
      {"args: {name: a, type: int}", 8, "neither `value` nor `count`"},
      {"args: {name: a, type: float3, value: [1, 2]}", 8, "holds 3 numbers, but 2 are given"},
      {"args: {name: a, type: int, count: n, access: read}", 8, "needs an explicit `fill`"},
      {"args: {name: a, type: float, count: n, access: write, fill: 0}", 8, "For an accumulator"},
      {"args: {name: a, type: float, count: n, fill: [1, 2]}", 8, "uniform"},
      {"args: {name: a, type: uint8, count: n, fill: {uniform: [0, 257]}}", 8, "does not fit"},
      {"args: {name: a, type: float, count: n, fill: {uniform: [2, 1]}}", 8, "low < high"},
      {"args: {name: a, type: float, count: n, fill: 1 / i}", 8, "division by zero"},
      {"args: {name: a, type: float, count: n, restore: maybe}", 8, "Choose from: false, true"},
      {"args: {name: a, type: float, count: grid.x, access: write}", 8, "`check: sum`"},
      {"args: {name: a, type: float, count: n * n}", 8, "but the GPU has 80 GiB"},
      {"args: [{name: a, type: int, value: 1}, {name: a, type: int, value: 1}]", 8, "used twice"},
  };
  for (const auto& [key, line, expected] : cases) {
    EXPECT_THAT(error(scale_config({key})),
                AllOf(HasSubstr("k.yaml:" + std::to_string(line) + ": "), HasSubstr(expected)))
        << key;
  }
}

TEST_F(Config, NamesTheCauseWhenAFileIsNotAConfig) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "the config is empty"},
      {"kernels: []", "no kernels"},
      {"```yaml\n" + scale_config() + "```\n", "k.yaml:1: this line is a Markdown code fence"},
      {"version: 2\nkernels: []", "config version 1"},
      {"kernels:\n\t- name: a\n", "k.yaml:2: this line is indented with a tab"},
      {"kernels:\n\xc2\xa0 - name: a\n", "k.yaml:2: this line holds a non-breaking space"},
      {"kernels: caf\xe9\n", "not valid UTF-8"},
      {std::string("\177ELF\2\1\0\0", 8), "not a text file"},
      {"kernels: [a\n", "k.yaml:1: this is not valid YAML"},
      {",", "not valid YAML"},
      {scale_config() + "---\nversion: 1\n", "k.yaml:10: the file holds a second YAML document"},
      {"kernels: &loop [*loop]", "refers to a value that contains it"},
      {scale_config() + scale_config().substr(9),
       "k.yaml:9: the kernel name \"scale\" is already used"},
      {"sweep: {blok: 1}\n" + scale_config(), "k.yaml:1: unknown key"}};
  for (const auto& [text, expected] : cases) EXPECT_THAT(error(text), HasSubstr(expected)) << text;
}

TEST_F(Config, RefusesWhatIsPastItsLimits) {
  std::string bomb = "x-0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1]\n";
  for (int i = 1; i < 20; ++i) {
    bomb += "x-" + std::to_string(i) + ": &a" + std::to_string(i) + " [" +
            join(std::vector(9, "*a" + std::to_string(i - 1)), ", ") + "]\n";
  }
  EXPECT_THAT(error(bomb), HasSubstr("more than 100000 values"));
  EXPECT_THAT(error("kernels: " + std::string(5000, '[')), HasSubstr("nested more than 32 deep"));
  EXPECT_THAT(error(std::string(300'000, '#')), HasSubstr("larger than 256 KiB"));
  EXPECT_THAT(error(scale_config({"sweep: {block: {from: 1, to: 1e15}}"})),
              HasSubstr("more than 1000000 candidates"));
  EXPECT_THAT(
      error(scale_config({"sweep: {parameters: {A: &r {from: 1, to: 1000}, B: *r, C: *r}}"})),
      HasSubstr("more than 1000000 candidates"));
  EXPECT_THAT(error(scale_config({"problem: {n: {from: 1, to: 2000}}"})),
              HasSubstr("more than 1000 sweeps"));
}

TEST_F(Config, ADamagedFileLoadsOrIsAnInputError) {
  const std::string clean =
      scale_config({"measure: &m {cache: warm}", "compile: {define: {A: '{n}'}}"});
  const std::string characters = "{}[]:,-&*!|>'\"#%? \n\t0n\xff";
  std::mt19937 random(3);
  int refused = 0;
  for (int i = 0; i < 600; ++i) {
    std::string text = clean;
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3, random() % 2,
                   characters[random() % characters.size()]);
    }
    const std::string message = error(text);
    if (message == "no error") continue;
    ++refused;
    ASSERT_THAT(message, HasSubstr("k.yaml")) << text;
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace launchtune::test
