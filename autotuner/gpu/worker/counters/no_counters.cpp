// The counters of a launchtune that was built without CUPTI.

#include "base/error.h"
#include "gpu/worker/counters/counters.h"

namespace launchtune {
namespace {

class NoCounters : public Counters {
 public:
  void load() override {}
  void prepare(const std::string&, const std::vector<std::string>&) override {}
  void wake(CUcontext, const std::vector<std::string>&) override {}
  void stop() override {}
  std::vector<double> occupancy(CUcontext, std::size_t, const Runner&) override { throw missing(); }
  std::vector<std::map<std::string, double>> read(CUcontext, const std::vector<std::string>&,
                                                  const std::vector<std::size_t>&,
                                                  const Runner&) override {
    throw missing();
  }
  std::vector<MetricFault> vet(const std::vector<std::string>&) override { throw missing(); }
  std::string prepare_sampling() override { throw missing(); }
  void start_sampling() override { throw missing(); }
  void stop_sampling() override { throw missing(); }
  std::vector<double> read_samples(const std::vector<Span>&) override { throw missing(); }
  void start_trace(std::int64_t) override { throw missing(); }
  std::vector<TraceSample> finish_trace(const std::vector<Span>&) override { throw missing(); }

 private:
  static Error missing() {
    return {"this launchtune was built without CUPTI",
            "Build it with a toolkit that has CUPTI, 12.6 or newer."};
  }
};

}  // namespace

std::unique_ptr<Counters> make_counters() { return std::make_unique<NoCounters>(); }

}  // namespace launchtune
