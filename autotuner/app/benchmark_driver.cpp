#include "app/benchmark_driver.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <numeric>

#include "app/benchmark_reporter.h"
#include "base/text.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

/// From version 1.8 on, a least time needs its unit, which earlier versions refuse.
template <class State>
constexpr bool kTimeHasUnit = requires(State state) {
  state.skipped();
};

constexpr std::string_view kMinTime = "--benchmark_min_time=";
constexpr std::string_view kOutFile = "--benchmark_out=";
constexpr std::string_view kOutFormat = "--benchmark_out_format=";
constexpr std::string_view kRepetitions = "--benchmark_repetitions=";

[[noreturn]] void refuse_flag(const std::string& flag, const std::string& problem) {
  throw InputError(Location::of_file(printable(flag)), problem,
                   "Write Google Benchmark's flags as --benchmark_NAME=VALUE; docs/nightly.md "
                   "lists the useful ones.");
}

/// The library would end the process for these, some with the status of success.
std::string vetted(std::string flag) {
  if (!flag.starts_with("--benchmark_")) refuse_flag(flag, "bench has no such option");
  const std::string value = flag.substr(std::min(flag.find('='), flag.size() - 1) + 1);
  if (flag.starts_with(kRepetitions) && parse_count(value).value_or(0) == 0)
    refuse_flag(flag, "give 1 or more");
  if (flag.starts_with(kOutFile)) {
    const fs::path file = fs::current_path() / value;
    std::error_code ignored;
    if (fs::is_directory(file, ignored) ||
        access((fs::exists(file, ignored) ? file : file.parent_path()).c_str(), W_OK) != 0)
      throw InputError(Location::of_file(printable(flag)), "this file cannot be written",
                       "Name one in a folder that exists.");
  }
  if (!flag.starts_with(kMinTime)) return flag;
  const bool counts = value.ends_with('x');
  const std::string number =
      counts || value.ends_with('s') ? value.substr(0, value.size() - 1) : value;
  char* end = nullptr;
  const double amount = std::strtod(number.c_str(), &end);
  if (number.empty() || *end != '\0' || !(amount >= 0 && amount < 1e9))
    refuse_flag(flag, "give seconds, such as 0.1s");
  if (counts && !kTimeHasUnit<benchmark::State>)
    refuse_flag(flag, "a count needs Google Benchmark 1.8; give seconds");
  return counts
             ? flag
             : fmt::format("{}{}{}", kMinTime, number, kTimeHasUnit<benchmark::State> ? "s" : "");
}

std::string benchmark_name(const Sweep& sweep) {
  // The apostrophe keeps a spreadsheet from running it, as in results.csv.
  std::string name = sweep.kernel.find_first_of("=+-@") == 0 ? "'" + sweep.kernel : sweep.kernel;
  for (const auto& [key, value] : sweep.problem) name += fmt::format("/{}:{}", key, to_text(value));
  return printable(name);
}

class Driver {
 public:
  explicit Driver(Benchmark& bench) : bench_(bench), last_asked_(bench.size()) {}

  void repetition(benchmark::State& state, std::size_t index) {
    // The first repetition is tried with ever more iterations until it lasts long enough. The
    // others repeat that count.
    const bool again =
        state.max_iterations > std::exchange(last_asked_[index], state.max_iterations);
    std::vector<double> samples;
    try {
      if (!failure)
        samples = bench_.visit(index, static_cast<std::size_t>(state.max_iterations), again);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    ran = true;
    // A failed repetition must also have as many iterations as the others.
    const auto count = static_cast<benchmark::IterationCount>(
        bench_.samples_for(index, static_cast<std::size_t>(state.max_iterations)));
    while (state.KeepRunningBatch(count))
      state.SetIterationTime(std::accumulate(samples.begin(), samples.end(), 0.0) / 1e6);
    describe(state, index, !samples.empty());
  }

  bool ran = false;
  std::exception_ptr failure;

 private:
  void describe(benchmark::State& state, std::size_t index, bool timed) const {
    const Sweep sweep = bench_.sweep(index);
    const Row& row = sweep.rows[sweep.shipped->row];
    state.SetLabel(describe_shipped(sweep));
    if (!timed) {
      const std::string why = row.status == Status::planned
                                  ? "the bench was stopped"
                                  : fmt::format("{}: {}", name_of(row.status), row.reason);
      state.SkipWithError(printable(why).c_str());
      return;
    }
    state.counters["registers"] = row.resources->registers;
    if (row.spill_stores()) {
      state.counters["spill_store_bytes"] = static_cast<double>(row.resources->spill_store_bytes);
      state.counters["spill_load_bytes"] = static_cast<double>(row.resources->spill_load_bytes);
    }
    state.counters["occupancy"] = row.residency->occupancy;
  }

  Benchmark& bench_;
  std::vector<benchmark::IterationCount> last_asked_;
};

}  // namespace

std::string configure_benchmarks(const std::vector<std::string>& flags, std::size_t workers,
                                 const fs::path& json_file) {
  // The library keeps a pointer to the first.
  static std::vector<std::string> words;
  words = {"launchtune", fmt::format("{}{}", kRepetitions, workers),
           vetted(fmt::format("{}0.01", kMinTime)), "--benchmark_time_unit=us",
           "--benchmark_out_format=json",
           // So that a slow moment does not fall on all of one kernel's workers.
           "--benchmark_enable_random_interleaving=true"};
  for (const std::string& flag : flags) words.push_back(vetted(flag));
  if (std::ranges::none_of(flags,
                           [](const std::string& flag) { return flag.starts_with(kOutFile); }))
    words.insert(words.end(), {fmt::format("{}{}", kOutFile, json_file.string()),
                               "--benchmark_out_format=json"});

  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  auto count = static_cast<int>(words.size());
  benchmark::Initialize(&count, pointers.data(), [] {
    refuse_flag("--benchmark_*",
                "a format, a colour or a time unit is not one that Google Benchmark has");
  });
  if (count > 1) refuse_flag(pointers[1], "Google Benchmark does not take this");
  const auto format = std::find_if(words.rbegin(), words.rend(),
                                   [](const auto& word) { return word.starts_with(kOutFormat); });
  return format->substr(kOutFormat.size());
}

bool run_benchmarks(Benchmark& bench, const std::string& file_format, const Feedback& feedback) {
  const Environment& machine = bench.environment();
  benchmark::AddCustomContext("gpu", machine.gpu);
  benchmark::AddCustomContext("gpu_driver", machine.driver);
  benchmark::AddCustomContext("cuda_toolkit", machine.toolkit);
  Driver driver(bench);
  for (std::size_t i = 0; i < bench.size(); ++i) {
    benchmark::RegisterBenchmark(benchmark_name(bench.sweep(i)).c_str(),
                                 [&, i](benchmark::State& state) {
                                   feedback.progress(label_of(bench.sweep(i)), "timing", 0, 0);
                                   driver.repetition(state, i);
                                   feedback.pause();
                                 })
        ->UseManualTime();
  }
  const std::unique_ptr<benchmark::BenchmarkReporter> file = make_file_reporter(file_format);
  // After version 1.9.5, this pointer owns the reporter.
  const auto& display = benchmark::CreateDefaultDisplayReporter();
  TidyReporter to_display(*display);
  TidyReporter to_file(*file);
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks(&to_display, &to_file);
  benchmark::ClearRegisteredBenchmarks();
  benchmark::Shutdown();
  std::cout.flush();
  if (driver.failure) std::rethrow_exception(driver.failure);
  if (matched > 0) return driver.ran;
  throw InputError(Location::of_file("--benchmark_filter"),
                   "it matches no benchmark, so nothing was timed",
                   "--benchmark_list_tests shows their names.");
}

}  // namespace launchtune
