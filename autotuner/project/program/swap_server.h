#pragma once

#include "project/capture/host/listing.h"
#include "project/capture/injected/swap_wire.h"
#include "results/tuning.h"

namespace launchtune {

/// The changes that one run of the program is to have.
struct Lineup {
  struct Entrant {
    KernelSwap swap;
    std::uint64_t first_turn = 0;
  };

  std::vector<Entrant> entrants;
  /// The program's own launch takes turns with each kernel's changes, as contestant 0. Otherwise a
  /// kernel has one change, which is contestant 0.
  bool races = false;
  std::size_t round = 0;  ///< A graph keeps its contestant, so those take turns run by run.
};

/// What became of a kernel's launches in one run.
struct KernelRecord {
  static constexpr int kNobody = -1;
  struct Launch {
    double ms = 0;
    int contestant = kNobody;  ///< Only if its activity record shows what that was to launch.
  };

  std::vector<Launch> launches;
  std::uint64_t turns = 0;  ///< Without those in graphs.
  bool has_other_code = false;
  std::size_t calls = 0;  ///< The different shapes that were asked about.
  std::size_t uncovered_calls = 0;
  std::set<int> missed;  ///< The contestants that had a turn which the records do not show.
  std::string why_missed;

  [[nodiscard]] double ms() const;
};

/// Tells the library in the program what to launch, and hears what was launched.
class SwapServer : public Observer {
 public:
  /// The changes' files lie in `folder`, and have code for `architecture`.
  SwapServer(Lineup lineup, const fs::path& folder, int architecture);

  /// With an empty lineup, the program is only timed.
  [[nodiscard]] CaptureSettings settings() const;
  bool hear(Link& link, const nlohmann::json& message) override;
  void part(const Link& link) override;

  [[nodiscard]] const Listing& listing() const { return listing_; }
  /// By the program's own symbols.
  [[nodiscard]] std::map<std::string, KernelRecord> records() const;

 private:
  struct Call {
    std::size_t entrant = 0;
    SeenCall seen;
    std::vector<Replacement> replacements;
  };
  /// A process, and CUPTI's number for a call of its.
  using CallId = std::pair<std::size_t, std::uint32_t>;

  [[nodiscard]] std::size_t entrant_of(const std::string& symbol) const;
  [[nodiscard]] bool has_tuned_code(const Link& link, const KernelSwap& swap);
  KernelOrders orders_for(const Link& link, const std::string& symbol);
  CallOrders orders_for(const std::string& symbol, const SeenCall& seen);
  void note_turn(const Link& link, const Turn& turn);
  [[nodiscard]] bool shows(const TimedLaunch& launch, const Turn& turn) const;
  [[nodiscard]] KernelRecord record_of(std::size_t entrant) const;

  Lineup lineup_;
  fs::path folder_;
  int architecture_;
  Listing listing_;
  std::map<const Link*, std::map<std::int64_t, std::string>> cubins_;
  std::vector<Call> calls_;
  std::map<CallId, Turn> turns_;
  std::vector<std::map<std::size_t, Turn>> in_graphs_;  ///< For each entrant, by call.
  std::vector<KernelRecord> notes_;                     ///< For each entrant, with no launches.
};

}  // namespace launchtune
