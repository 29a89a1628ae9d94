#pragma once

#include <functional>
#include <map>
#include <set>

#include "base/feedback.h"
#include "project/capture/host/launch_saver.h"
#include "project/capture/host/launch_times.h"
#include "project/capture/host/watched_program.h"

namespace launchtune {

struct LaunchChoice {
  std::string pattern;
  bool is_symbol = false;  ///< The pattern is one kernel's symbol, and names no other.
  std::size_t number = 1;
  fs::path folder;
  /// Is shown the launch before anything is saved, and may throw. It returns the most bytes of GPU
  /// memory to save.
  std::function<std::uint64_t(const SeenLaunch&)> admit;
};

/// Counts the launches that each choice names, and saves the chosen ones.
class LaunchRecorder : public Observer {
 public:
  /// A lone choice that fails throws from `hear`. With `goes_on`, its failure waits for `take`.
  LaunchRecorder(std::vector<LaunchChoice> choices, bool goes_on, Feedback feedback);

  bool hear(Link& link, const nlohmann::json& message) override;
  void part(const Link& link) override;
  /// Whether the program was paused at this choice's launch.
  [[nodiscard]] bool has_met(std::size_t choice) const { return wanted_.at(choice).was_met; }
  [[nodiscard]] bool has_met_any() const { return std::ranges::any_of(wanted_, &Wanted::was_met); }
  /// Throws Refusal if the launch never came, or could not be saved.
  Snapshot take(std::size_t choice);
  /// That a later launch cost far more than the first choice's, or "".
  [[nodiscard]] std::string warning() const;

 private:
  struct Wanted {
    LaunchChoice choice;
    Snapshot snapshot;
    std::size_t launches = 0;
    bool was_met = false;
    bool is_saved = false;
    std::exception_ptr failure;
  };

  [[nodiscard]] bool is_wanted(const std::string& symbol) const;
  void overhear(const Link& link, const nlohmann::json& message);
  void keep_module(const Link& link, std::int64_t id, const std::vector<std::uint8_t>& image);
  bool count_launch(const Link& link, const std::string& symbol);
  void on_pause(Link& link, const nlohmann::json& message);

  std::vector<Wanted> wanted_;
  bool goes_on_;
  Feedback feedback_;
  std::map<const Link*, ShownCode> code_;
  std::map<const Link*, Wanted*> paused_;
  std::vector<SeenLaunch> sightings_;
  std::set<std::string> launched_;
  LaunchTimes times_;
};

}  // namespace launchtune
