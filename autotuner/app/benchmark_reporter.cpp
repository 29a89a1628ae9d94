#include "app/benchmark_reporter.h"

#include <algorithm>
#include <cmath>

namespace launchtune {

bool TidyReporter::ReportContext(const Context& context) {
  inner_.SetOutputStream(&GetOutputStream());
  inner_.SetErrorStream(&GetErrorStream());
  return inner_.ReportContext(context);
}

void TidyReporter::ReportRuns(const std::vector<Run>& runs) {
  if (!runs.empty()) groups_.push_back(runs);
}

void TidyReporter::Finalize() {
  std::ranges::stable_sort(groups_, {},
                           [](const std::vector<Run>& runs) { return runs[0].family_index; });
  benchmark::UserCounters zeros;
  for (const std::vector<Run>& runs : groups_) {
    for (const auto& counter : runs[0].counters) zeros[counter.first] = 0;
  }
  for (std::vector<Run>& runs : groups_) {
    for (Run& run : runs) {
      run.counters.insert(zeros.begin(), zeros.end());
      for (auto& counter : run.counters)
        counter.second.value = std::isnan(counter.second.value) ? 0 : counter.second.value;
    }
    inner_.ReportRuns(runs);
  }
  inner_.Finalize();
}

std::unique_ptr<benchmark::BenchmarkReporter> make_file_reporter(std::string_view format) {
  if (format == "console")
    return std::make_unique<benchmark::ConsoleReporter>(benchmark::ConsoleReporter::OO_None);
  if (format == "json") return std::make_unique<benchmark::JSONReporter>();
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // the library still offers the format
  return std::unique_ptr<benchmark::BenchmarkReporter>(new benchmark::CSVReporter);
#pragma GCC diagnostic pop
}

}  // namespace launchtune
