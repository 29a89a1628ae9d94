#pragma once

#include <functional>
#include <map>
#include <set>

#include "base/feedback.h"
#include "project/capture/host/launch_times.h"
#include "project/capture/host/snapshot.h"
#include "project/capture/host/watched_program.h"

namespace launchtune {

struct LaunchChoice {
  std::string pattern;
  std::size_t number = 1;
  std::uint64_t most_bytes = 0;
  /// Is told the chosen kernel's symbol before anything is saved, and may throw.
  std::function<void(const std::string&)> announce;
  Feedback feedback;
};

/// Counts the launches that a pattern names, and saves the chosen one into a folder.
class LaunchRecorder : public Observer {
 public:
  LaunchRecorder(LaunchChoice choice, fs::path folder)
      : choice_(std::move(choice)), snapshot_{std::move(folder)} {}

  /// Throws Refusal.
  bool hear(Link& link, const nlohmann::json& message) override;
  void part(const Link& link) override;
  /// Throws Refusal if the launch never came.
  Snapshot take();
  /// That a later launch cost far more than the chosen one, or "".
  [[nodiscard]] std::string warning() const;

 private:
  void note_times(const Link& link, const nlohmann::json& message);
  void keep_module(const Link& link, std::int64_t id, const std::vector<std::uint8_t>& image);
  const std::string& cubin_of(const Link& link, const SeenLaunch& launch);
  void save_ptx();
  void save_linked_ptx(int architecture);
  void before(Link& link, SeenLaunch launch);
  void after(Link& link, const SeenEnd& end);

  LaunchChoice choice_;
  Snapshot snapshot_;
  std::map<const Link*, std::map<std::int64_t, std::string>>
      cubins_;  ///< Those with a kernel that the pattern names.
  std::vector<std::uint8_t> image_;
  std::vector<std::uint8_t> objects_;
  std::set<std::string> launched_;
  LaunchTimes times_;
  std::size_t launches_ = 0;
  const Link* chosen_ = nullptr;
  bool complete_ = false;
};

}  // namespace launchtune
