#pragma once

#include <benchmark/benchmark.h>

#include <memory>
#include <string_view>
#include <vector>

namespace launchtune {

/// Hands one of Google Benchmark's own reporters the results in the config's order, however they
/// were interleaved. It also corrects two things: a counter of 0 has no coefficient of variation,
/// which would be NaN and so no JSON; and the CSV reporter aborts unless a failed result has the
/// counters too.
class TidyReporter : public benchmark::BenchmarkReporter {
 public:
  explicit TidyReporter(benchmark::BenchmarkReporter& inner) : inner_(inner) {}

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  benchmark::BenchmarkReporter& inner_;
  std::vector<std::vector<Run>> groups_;
};

/// For a value of --benchmark_out_format.
std::unique_ptr<benchmark::BenchmarkReporter> make_file_reporter(std::string_view format);

}  // namespace launchtune
