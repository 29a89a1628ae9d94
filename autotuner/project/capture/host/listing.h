#pragma once

#include <map>
#include <set>
#include <tuple>

#include "project/capture/host/launch_times.h"
#include "project/capture/host/watched_program.h"
#include "results/report/table.h"

namespace launchtune {

/// Adds up a program's launches.
class Listing : public Observer {
 public:
  bool hear(Link& link, const nlohmann::json& message) override;
  void part(const Link& link) override;

  /// A row for each kernel, the costliest first. Its block and grid are those that took the most
  /// time.
  [[nodiscard]] Table table(std::size_t most) const;
  /// What the table lacks, or what stands in the way of a capture.
  [[nodiscard]] std::vector<std::string> notes() const;
  /// What to give --launch for the costliest of the launches that this --kernel names.
  [[nodiscard]] std::size_t costliest_of(const std::string& pattern) const;
  [[nodiscard]] LaunchTimes& times() { return times_; }
  [[nodiscard]] const LaunchTimes& times() const { return times_; }

 private:
  using Shape = std::tuple<Dim3, Dim3, std::int64_t, int>;

  std::map<std::string, std::map<Shape, LaunchTally>> kernels_;
  LaunchTimes times_;
  std::set<const Link*> said_goodbye_;
  bool cut_short_ = false;
  std::uint64_t dropped_ = 0;
};

}  // namespace launchtune
