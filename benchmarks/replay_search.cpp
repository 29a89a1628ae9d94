// Scores a search strategy on exhaustively measured spaces, through the interface that a real sweep
// uses.
//
// A space is a Kernel Tuner cache, gzipped or not. The score is the optimum's time over the best
// time in the first N evaluations, failures included.

#include <fmt/core.h>
#include <zlib.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/files.h"
#include "base/statistics.h"
#include "base/stopwatch.h"
#include "tune/search/search.h"

namespace launchtune {
namespace {

struct Recording {
  SearchSpace space;
  std::vector<std::optional<double>> times;
  double optimum = HUGE_VAL;
};

std::string unzipped(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::string text;
  std::array<char, 1 << 16> piece{};
  for (int size = 1; size != 0; text.append(piece.data(), size)) {
    size = file ? gzread(file.get(), piece.data(), piece.size()) : -1;
    if (size < 0) throw std::runtime_error("it cannot be read");
  }
  return text;
}

Recording load_recording(const std::string& path) {
  const nlohmann::json cache = nlohmann::json::parse(unzipped(path));
  SearchSpaceBuilder builder;
  for (const std::string name : cache.at("tune_params_keys")) {
    const nlohmann::json& listed = cache.at("tune_params").at(name);
    const bool numeric = std::ranges::all_of(listed, &nlohmann::json::is_number);
    std::vector<double> values;
    for (const nlohmann::json& entry : cache.at("cache")) {
      values.push_back(
          numeric ? entry.at(name).get<double>()
                  : static_cast<double>(std::find(listed.begin(), listed.end(), entry.at(name)) -
                                        listed.begin()));
    }
    builder.add(values,
                numeric ? SearchSpaceBuilder::Kind::size : SearchSpaceBuilder::Kind::unordered);
  }
  Recording recording{builder.finish()};
  for (const nlohmann::json& entry : cache.at("cache")) {
    const nlohmann::json& time = entry.at("time");
    recording.times.push_back(time.is_number() && time > 0 && time < 1e19
                                  ? std::optional(time.get<double>())
                                  : std::nullopt);
    recording.optimum = std::min(recording.optimum, recording.times.back().value_or(HUGE_VAL));
  }
  if (recording.optimum == HUGE_VAL) throw std::runtime_error("no configuration has a time");
  return recording;
}

class Playback : public Evaluator {
 public:
  Playback(const Recording& recording, std::size_t budget, std::vector<double>& proposal_ms)
      : recording_(recording), budget_(budget), proposal_ms_(proposal_ms) {}

  bool has_budget() override {
    since_asked_ = {};
    return points_.size() < budget_;
  }
  Begun begin(std::size_t proposed) override {
    proposal_ms_.push_back(1e3 * since_asked_.seconds());
    points_.push_back(proposed);
    return {proposed, true};
  }
  std::optional<Finished> finish() override {
    const std::size_t point = points_[finished_++];
    return Finished{point, recording_.times[point]};
  }

  [[nodiscard]] double score(std::size_t evaluations) const {
    double best = HUGE_VAL;
    for (std::size_t i = 0; i < std::min(evaluations, points_.size()); ++i)
      best = std::min(best, recording_.times[points_[i]].value_or(HUGE_VAL));
    return recording_.optimum / best;
  }

 private:
  const Recording& recording_;
  std::size_t budget_;
  std::vector<double>& proposal_ms_;
  std::vector<std::size_t> points_;
  std::size_t finished_ = 0;
  Stopwatch since_asked_;
};

struct Options {
  std::vector<std::string> paths;
  std::vector<std::size_t> budgets{50, 100, 200};
  std::string strategy = "model";
  std::uint64_t first_seed = 1;
  std::size_t seeds = 20;
  std::size_t width = 1;
};

/// Prints a line, and returns the median score at each budget.
std::vector<double> replay(const std::string& path, const Options& options) {
  const Recording recording = load_recording(path);
  std::vector<std::vector<double>> scores(options.budgets.size());
  std::vector<double> proposal_ms;
  for (std::uint64_t seed = options.first_seed; seed < options.first_seed + options.seeds; ++seed) {
    Playback playback(recording, std::ranges::max(options.budgets), proposal_ms);
    search(*(options.strategy == "model" ? make_model_strategy(recording.space, seed)
                                         : std::make_unique<Strategy>(recording.space, seed)),
           playback, options.width);
    for (std::size_t i = 0; i < scores.size(); ++i)
      scores[i].push_back(playback.score(options.budgets[i]));
  }
  std::vector<double> medians;
  fmt::print("{:<34}{:>7}", fs::path(path).filename().string(), recording.space.size);
  for (const std::vector<double>& each : scores)
    fmt::print("{:>7.3f}", medians.emplace_back(median(each)));
  fmt::print("{:>7.1f}{:>7.1f}{:>7.1f}\n", median(proposal_ms), quantile(proposal_ms, 0.99),
             std::ranges::max(proposal_ms));
  return medians;
}

int replay_all(int argc, char** argv) {
  Options options;
  CLI::App app("Scores a search strategy on recorded spaces.");
  app.add_option("SPACE", options.paths, "Kernel Tuner caches")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--strategy", options.strategy)->check(CLI::IsMember({"model", "random"}));
  app.add_option("--budgets", options.budgets)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::PositiveNumber);
  app.add_option("--seeds", options.seeds)->check(CLI::PositiveNumber);
  app.add_option("--first-seed", options.first_seed);
  app.add_option("--width", options.width, "Points under way at once, as when that many compile")
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  fmt::print("{:<34}{:>7}", "median score after", "points");
  for (const std::size_t budget : options.budgets) fmt::print("{:>7}", budget);
  fmt::print("  proposal ms: median, 99%, most\n");
  std::vector<double> sums(options.budgets.size());
  for (const std::string& path : options.paths) {
    try {
      std::ranges::transform(sums, replay(path, options), sums.begin(), std::plus());
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}: {}\n  Give a Kernel Tuner cache, as .json or .json.gz.\n", path,
                 error.what());
      return 2;
    }
  }
  fmt::print("{:<41}", "mean");
  for (const double sum : sums)
    fmt::print("{:>7.3f}", sum / static_cast<double>(options.paths.size()));
  fmt::print("\n");
  return 0;
}

}  // namespace
}  // namespace launchtune

int main(int argc, char** argv) try {
  return launchtune::replay_all(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
