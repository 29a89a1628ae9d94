// In a paired bench, the earlier benches' code, which takes turns with the shipped configuration.
#pragma once

#include "measure/engine.h"
#include "tune/stored_code.h"

namespace launchtune {

/// A run that a bench is held against.
struct BaseRun {
  Run run;
  fs::path folder;
};

/// One sweep's rivals, through all its visits.
class Rivals {
 public:
  Rivals() = default;
  /// A base that lacks the sweep, or has no time for it, brings none.
  Rivals(const std::vector<BaseRun>& bases, const SweepPlan& plan, const StoredCode& own);

  /// Loads them into a new worker's runner, and warms them up. One that fails is left out from then
  /// on.
  void set_up(KernelRunner& runner, Engine& engine);
  /// A trial of each, with no samples. They last until the next call.
  std::vector<Trial*> begin_rounds(double rough_us);
  /// Whether these rounds, with the worker's earlier ones, leave any ratio too vague.
  [[nodiscard]] bool want_more(const Trial& shipped, std::size_t worker) const;
  void end_rounds(const Trial& shipped, std::size_t worker);
  /// Leaves them all out from now on. Returns false if none was left.
  bool give_up(const DeviceLost& lost);

  [[nodiscard]] bool any() const;
  [[nodiscard]] std::vector<Pairing> pairings() const;

 private:
  struct Rival {
    Pairing pairing;
    std::optional<StoredCode> code;  ///< While it takes part.
    Trial trial;
    std::map<std::size_t, std::vector<double>> log_ratios;  ///< Of each round, by worker.

    void leave(const DeviceLost& lost);
    [[nodiscard]] std::vector<double> with_rounds(const Trial& shipped, std::size_t worker) const;
  };

  std::vector<Rival> rivals_;
};

}  // namespace launchtune
